#pragma once

#include "support/value_arena.hpp"

#include <shoal/kernel/commands.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace shoal::detail {

class CommandBuffer;

struct QueuedBuffer {
    CommandBuffer* buffer;
    /// How many commands and spawns it has. The serial part of a step would wait long to ask thousands of buffers.
    std::uint32_t size;
    std::uint32_t spawns;
};
using QueuedBuffers = std::span<const QueuedBuffer>;

/// The commands of one block of one system. On cache lines of its own, since neighbours fill on other threads.
class alignas(cache_line) CommandBuffer {
public:
    CommandBuffer() = default;
    CommandBuffer(CommandBuffer&&) noexcept = default;
    CommandBuffer& operator=(CommandBuffer&&) = delete;
    ~CommandBuffer() { clear(); }

    /// `number` tells this buffer's placeholders from those of others, and from stale ones.
    void open(std::uint64_t number) noexcept;
    [[nodiscard]] std::uint32_t placeholder_generation() const noexcept { return placeholder_generation_; }
    [[nodiscard]] Entity next_placeholder() const noexcept { return {spawn_count_, placeholder_generation_}; }

    /// For a kind that has values, it returns room that the caller must fill with the bundle's at once.
    std::byte* push(CommandKind kind, Entity target, Entity other, const Bundle* bundle);
    /// For a command that brings one value, which it moves from.
    void push_value(CommandKind kind, Entity target, Entity other, const TypeInfo& type, void* value);
    /// Returns the placeholder of an entity with no components.
    Entity push_bare_spawn() { return push_spawn(*this, BundleOf<>::bundle).placeholder; }
    /// It must not be a spawn.
    void cancel(std::size_t command) noexcept { commands_[command].kind = CommandKind::cancelled; }

    /// Keeps a bundle that was made at run time alive until `clear`.
    const Bundle& keep(std::shared_ptr<const Bundle> bundle);

    [[nodiscard]] std::span<const Command> commands() const noexcept { return {commands_.data(), commands_.size()}; }
    /// For a reader that watches it grow.
    [[nodiscard]] const Buffer<Command>& list() const noexcept { return commands_; }
    [[nodiscard]] QueuedBuffer queued() noexcept {
        return {this, static_cast<std::uint32_t>(commands_.size()), spawn_count_};
    }

    [[nodiscard]] bool needs_destructors() const noexcept { return needs_destructors_; }
    /// Destroys the values, and keeps the memory for the next step.
    void clear() noexcept;

private:
    void grow();

    Buffer<Command> commands_;
    ValueArena values_;
    std::uint32_t spawn_count_ = 0;
    std::uint32_t placeholder_generation_ = first_placeholder_generation;
    bool needs_destructors_ = false;
    /// How many commands the last batch held.
    std::size_t last_size_ = 0;
    std::vector<std::shared_ptr<const Bundle>> kept_;
};

/// Applies the buffers in order as one batch, all or nothing, and then whatever its hooks and observers queue. The
/// caller clears the buffers either way.
void apply_commands(Storage& storage, QueuedBuffers buffers, const LoopRunner& runner);

/// In parallel, but for those whose values have destructors, which need not be thread-safe.
void clear_buffers(QueuedBuffers buffers, const LoopRunner& runner);

} // namespace shoal::detail
