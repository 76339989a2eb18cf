#include "command_buffer.hpp"
#include "storage/rows.hpp"

#include <shoal/kernel/detail/support/isa.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <atomic>

namespace shoal::detail {
namespace {

/// Room for this many commands is kept however few are queued.
constexpr std::size_t always_kept = 64;

constexpr bool has_values(CommandKind kind) noexcept { return kind < CommandKind::despawn; }

} // namespace

void CommandBuffer::open(std::uint64_t number) noexcept {
    placeholder_generation_ = first_placeholder_generation | static_cast<std::uint32_t>(number);
    // One burst must not hold its memory for the rest of the run.
    if (commands_.empty() && commands_.capacity() > std::max(always_kept, 8 * std::exchange(last_size_, 0))) {
        commands_ = Buffer<Command>();
        values_ = {};
    }
}

[[gnu::noinline]] void CommandBuffer::grow() {
    if (commands_.size() >= not_found / 2) {
        throw Error("one block of a system has queued two billion commands, which is its limit");
    }
    commands_.reserve(std::max<std::size_t>(8, 2 * commands_.size()));
}

std::byte* CommandBuffer::push(CommandKind kind, Entity target, Entity other, const Bundle* bundle) {
    if (commands_.size() == commands_.capacity()) [[unlikely]] {
        grow();
    }
    std::byte* const values = has_values(kind) ? values_.allocate(bundle->size, bundle->alignment) : nullptr;
    if (commands_.size() == commands_.capacity()) {
        __builtin_unreachable(); // So that `push_back` needs no code to grow.
    }
    commands_.push_back({kind, target, other, bundle, values});
    spawn_count_ += kind == CommandKind::spawn ? 1 : 0;
    needs_destructors_ = needs_destructors_ || (values != nullptr && !bundle->is_trivial);
    return values;
}

SHOAL_DETAIL_FLATTEN std::byte* push_command(CommandBuffer& buffer, CommandKind kind, Entity target, Entity other,
                                             const Bundle* bundle) {
    return buffer.push(kind, target, other, bundle);
}

SHOAL_DETAIL_FLATTEN QueuedSpawn push_spawn(CommandBuffer& buffer, const Bundle& bundle) {
    const Entity placeholder = buffer.next_placeholder();
    return {placeholder, buffer.push(CommandKind::spawn, placeholder, {}, &bundle)};
}

void CommandBuffer::push_value(CommandKind kind, Entity target, Entity other, const TypeInfo& type, void* value) {
    move_value(type, push(kind, target, other, &type.bundle(type)), value);
}

const Bundle& CommandBuffer::keep(std::shared_ptr<const Bundle> bundle) {
    if (kept_.empty() || kept_.back() != bundle) {
        kept_.push_back(std::move(bundle));
    }
    return *kept_.back();
}

void CommandBuffer::clear() noexcept {
    if (needs_destructors_) {
        for (const Command& command : commands_) {
            for (std::size_t i = 0; command.values != nullptr && i < command.bundle->types.size(); ++i) {
                command.bundle->types[i]->destroy(command.values + command.bundle->offsets[i]);
            }
        }
    }
    values_.clear();
    last_size_ = commands_.size();
    commands_.clear();
    kept_.clear();
    spawn_count_ = 0;
    needs_destructors_ = false;
}

void clear_buffers(QueuedBuffers buffers, const LoopRunner& runner) {
    constexpr std::size_t buffers_per_task = 256;
    std::atomic<bool> are_any_left = buffers.size() <= buffers_per_task;
    if (!are_any_left) {
        run_in_pieces(runner, buffers.size(), buffers_per_task, [&](std::size_t first, std::size_t last) {
            for (const auto& [buffer, size, spawns] : buffers.subspan(first, last - first)) {
                buffer->needs_destructors() ? are_any_left.store(true, std::memory_order_relaxed) : buffer->clear();
            }
        });
    }
    for (const auto& [buffer, size, spawns] : buffers.first(are_any_left ? buffers.size() : 0)) {
        if (!buffer->commands().empty()) {
            buffer->clear();
        }
    }
}

} // namespace shoal::detail
