#pragma once

#include <shoal/kernel/detail/changes/command_buffer.hpp>

#include <concepts>

namespace shoal::detail {

/// Consecutive commands of one buffer.
using CommandRun = std::span<const Command>;

[[nodiscard]] inline std::vector<CommandRun> whole_runs(QueuedBuffers buffers) {
    std::vector<CommandRun> runs;
    runs.reserve(buffers.size());
    for (const auto& [buffer, size] : buffers) {
        runs.push_back(buffer->commands());
    }
    return runs;
}

/// Consecutive commands of a batch. The task that takes them finds their runs, so that this is no serial work.
struct CommandStretch {
    [[nodiscard]] std::vector<CommandRun> runs() const {
        std::vector<CommandRun> found;
        found.reserve(buffers.size());
        std::size_t left = most;
        for (const auto& [buffer, size] : buffers) {
            const CommandRun rest = buffer->commands().subspan(found.empty() ? skipped : 0);
            found.push_back(rest.first(std::min(left, rest.size())));
            left -= found.back().size();
        }
        return found;
    }

    QueuedBuffers buffers;
    /// In the first buffer.
    std::size_t skipped = 0;
    std::size_t most = 0;
};

/// Cuts a batch into pieces of `size` commands, for a task each.
template <class Piece>
    requires std::same_as<decltype(Piece::commands), CommandStretch>
[[nodiscard]] Buffer<Piece> cut_into_pieces(QueuedBuffers buffers, std::size_t command_count, std::size_t size) {
    Buffer<Piece> pieces(divide_up(command_count, size));
    std::size_t buffer = 0;
    std::size_t before_buffer = 0;
    for (std::size_t index = 0; index < pieces.size(); ++index) {
        const std::size_t first_buffer = buffer;
        const std::size_t skipped = (index * size) - before_buffer;
        const std::size_t end = std::min(command_count, (index + 1) * size);
        while (before_buffer + buffers[buffer].size < end) {
            before_buffer += buffers[buffer++].size;
        }
        pieces[index].commands = {buffers.subspan(first_buffer, buffer + 1 - first_buffer), skipped, size};
    }
    return pieces;
}

/// A parallel way through a batch has fixed costs, among them a bit for each slot of the world.
constexpr bool is_large_batch(std::size_t command_count, std::size_t slot_count) noexcept {
    constexpr std::size_t fewest_commands = 64;
    constexpr std::size_t most_slots_per_command = 4096;
    return command_count >= fewest_commands && command_count >= slot_count / most_slots_per_command;
}

} // namespace shoal::detail
