#pragma once

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace shoal::detail {

class Storage;

enum class CommandKind : std::uint8_t {
    spawn,
    despawn,
    insert,
    remove,
    insert_resource,
    remove_resource,
    relate,
    unrelate,
    emit,
    clear
};

struct Command {
    CommandKind kind;
    Entity target;
    /// The far end of a link.
    Entity other;
    const Bundle* bundle;
    /// The bundle's packed values, for the kinds that carry any.
    std::byte* values;
};

/// The commands of one block of one system. On cache lines of its own, since neighbours fill on other threads.
class alignas(cache_line) CommandBuffer {
public:
    CommandBuffer() = default;
    CommandBuffer(CommandBuffer&&) noexcept = default;
    CommandBuffer& operator=(CommandBuffer&&) = delete;
    ~CommandBuffer();

    /// `number` tells this buffer's placeholders from those of others, and from stale ones.
    void open(std::uint64_t number) noexcept;

    /// Returns the placeholder, and room that the caller must fill with the bundle's values at once.
    Command push_spawn(const Bundle& bundle);
    /// Returns room that the caller must fill with the bundle's values at once.
    std::byte* push_with_values(CommandKind kind, Entity target, const Bundle& bundle, Entity other = {});
    void push(CommandKind kind, Entity target, const Bundle* bundle, Entity other = {});
    /// Keeps a bundle that was made at run time alive until `clear`.
    const Bundle& keep(std::shared_ptr<const Bundle> bundle);

    [[nodiscard]] std::span<const Command> commands() const noexcept { return {commands_.data(), commands_.size()}; }

    [[nodiscard]] bool needs_destructors() const noexcept { return needs_destructors_; }
    /// Destroys the values. Keeps the newest page for the next step.
    void clear() noexcept;

private:
    std::byte* allocate_values(const Bundle& bundle);
    std::byte* start_page(const Bundle& bundle);

    Buffer<Command> commands_;
    /// How many the last batch held.
    std::size_t last_size_ = 0;
    /// Values never move once queued, since they need not be movable as bytes.
    std::vector<Allocation> pages_;
    std::vector<std::shared_ptr<const Bundle>> kept_;
    std::size_t page_size_ = 0;
    std::size_t page_used_ = 0;
    std::uint32_t spawn_count_ = 0;
    std::uint32_t placeholder_generation_ = first_placeholder_generation;
    bool needs_destructors_ = false;
};

struct QueuedBuffer {
    CommandBuffer* buffer;
    /// How many commands it has. The serial part of a step would wait long to ask thousands of buffers.
    std::size_t size;
};
using QueuedBuffers = std::span<const QueuedBuffer>;

/// Applies the buffers in order as one batch, all or nothing, and then whatever its hooks and observers queue. The
/// caller clears the buffers either way.
void apply_commands(Storage& storage, QueuedBuffers buffers, const LoopRunner& runner);

/// In parallel, but for those whose values have destructors, which need not be thread-safe.
void clear_buffers(QueuedBuffers buffers, const LoopRunner& runner);

/// A batch of one, for a direct call that kills other entities or concerns a resource. It moves from `values`, one per
/// type.
void apply_command(Storage& storage, const Command& command, std::span<void* const> values = {});

} // namespace shoal::detail
