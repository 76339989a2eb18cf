#pragma once

#include <shoal/kernel/detail/command_buffer.hpp>

#include <concepts>

namespace shoal::detail {

/// Consecutive commands of one buffer.
struct CommandRun {
    CommandBuffer* buffer;
    std::span<const Command> commands;
};

[[nodiscard]] inline std::vector<CommandRun> whole_runs(std::span<CommandBuffer* const> buffers) {
    std::vector<CommandRun> runs;
    runs.reserve(buffers.size());
    for (CommandBuffer* buffer : buffers) {
        runs.push_back({buffer, buffer->commands()});
    }
    return runs;
}

/// Cuts a batch into pieces of `size` commands, for a task each.
template <class Piece>
    requires std::same_as<decltype(Piece::runs), std::vector<CommandRun>>
[[nodiscard]] Buffer<Piece> cut_into_pieces(std::span<CommandBuffer* const> buffers, std::size_t size) {
    Buffer<Piece> pieces;
    std::size_t room = 0;
    for (CommandBuffer* buffer : buffers) {
        for (std::span<const Command> rest = buffer->commands(); !rest.empty();) {
            if (room == 0) {
                pieces.emplace_back().runs.reserve(std::min(size, buffers.size()));
                room = size;
            }
            const std::size_t taken = std::min(room, rest.size());
            pieces.back().runs.push_back({buffer, rest.first(taken)});
            rest = rest.subspan(taken);
            room -= taken;
        }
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
