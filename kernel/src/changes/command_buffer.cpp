#include <shoal/kernel/detail/changes/command_buffer.hpp>

#include <algorithm>
#include <atomic>

namespace shoal::detail {
namespace {

constexpr std::size_t smallest_page = 256;
constexpr std::size_t largest_doubled_page = std::size_t{1} << 20U;

/// Room for this many commands is kept however few are queued.
constexpr std::size_t always_kept = 64;

} // namespace

CommandBuffer::~CommandBuffer() { clear(); }

void CommandBuffer::open(std::uint64_t number) noexcept {
    placeholder_generation_ = first_placeholder_generation | static_cast<std::uint32_t>(number);
    // One burst must not hold its memory for the rest of the run.
    if (commands_.empty() && commands_.capacity() > std::max(always_kept, 8 * std::exchange(last_size_, 0))) {
        commands_ = Buffer<Command>();
        pages_.clear();
        page_size_ = 0;
    }
}

inline std::byte* CommandBuffer::allocate_values(const Bundle& bundle) {
    if (!pages_.empty()) {
        const auto page = reinterpret_cast<std::uintptr_t>(pages_.back().get());
        const std::size_t start = round_up(page + page_used_, bundle.alignment) - page;
        if (start + bundle.size <= page_size_) [[likely]] {
            page_used_ = start + bundle.size;
            return pages_.back().get() + start;
        }
    }
    return start_page(bundle);
}

[[gnu::noinline]] std::byte* CommandBuffer::start_page(const Bundle& bundle) {
    const std::size_t size = std::max(bundle.size, std::clamp(2 * page_size_, smallest_page, largest_doubled_page));
    pages_.push_back(allocate_owned(size, bundle.alignment));
    page_size_ = size;
    page_used_ = bundle.size;
    return pages_.back().get();
}

Command CommandBuffer::push_spawn(const Bundle& bundle) {
    push_with_values(CommandKind::spawn, {spawn_count_, placeholder_generation_}, bundle);
    ++spawn_count_;
    return commands_.back();
}

std::byte* CommandBuffer::push_with_values(CommandKind kind, Entity target, const Bundle& bundle, Entity other) {
    commands_.push_back({kind, target, other, &bundle, allocate_values(bundle)});
    needs_destructors_ = needs_destructors_ || !bundle.is_trivial;
    return commands_.back().values;
}

void CommandBuffer::push(CommandKind kind, Entity target, const Bundle* bundle, Entity other) {
    commands_.push_back({kind, target, other, bundle, nullptr});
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
    if (pages_.size() > 1) {
        pages_.erase(pages_.begin(), pages_.end() - 1);
    }
    last_size_ = commands_.size();
    commands_.clear();
    kept_.clear();
    page_used_ = 0;
    spawn_count_ = 0;
    needs_destructors_ = false;
}

void clear_buffers(QueuedBuffers buffers, const LoopRunner& runner) {
    constexpr std::size_t buffers_per_task = 256;
    std::atomic<bool> are_any_left = buffers.size() <= buffers_per_task;
    if (!are_any_left) {
        run_in_pieces(runner, buffers.size(), buffers_per_task, [&](std::size_t first, std::size_t last) {
            for (const auto& [buffer, size] : buffers.subspan(first, last - first)) {
                buffer->needs_destructors() ? are_any_left.store(true, std::memory_order_relaxed) : buffer->clear();
            }
        });
    }
    for (const auto& [buffer, size] : buffers.first(are_any_left ? buffers.size() : 0)) {
        if (!buffer->commands().empty()) {
            buffer->clear();
        }
    }
}

} // namespace shoal::detail
