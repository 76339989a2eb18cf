#include "dispatcher.hpp"

#include "storage/rows.hpp"

namespace shoal::detail {

Dispatcher::Dispatcher(Storage& storage, bool calls_observers)
    : storage_(storage), calls_observers_(calls_observers), world_(World::borrow(storage)),
      commands_(Parameter<Commands>::open(BlockContext(block_))) {
    open_buffer(buffers_[0]);
    // Taken now, so that an event needs no memory unless its value is large.
    static_cast<void>(whole_value_.allocate(1, 1));
}

void Dispatcher::open_buffer(CommandBuffer& buffer) noexcept {
    buffer.clear();
    buffer.open(storage_.buffers_opened++);
    block_.commands = &buffer;
}

[[gnu::noinline]] void Dispatcher::note_error() noexcept {
    first_error_ = first_error_ ? first_error_ : std::current_exception();
}

[[gnu::noinline]] const void* Dispatcher::assemble(ComponentRef ref, const TypeInfo& type) {
    whole_value_.clear();
    std::byte* const whole = whole_value_.allocate(type.size, type.alignment);
    take_value(ref, type, whole);
    return whole;
}

[[gnu::noinline]] bool Dispatcher::note_in_copy(const Occurrence& event) noexcept {
    if (!calls_observers_) {
        return storage_.ownership.owns(event);
    }
    try {
        if (storage_.listeners.has_last_hook(event.type)) {
            storage_.ownership.note(event);
        }
    } catch (...) {
        note_error();
    }
    return true;
}

void Dispatcher::queue_clones() noexcept {
    clones.queue(storage_, *block_.commands, [this] { note_error(); });
}

QueuedBuffer Dispatcher::take_commands() noexcept {
    const QueuedBuffer taken = block_.commands->queued();
    open_buffer(buffers_[taken.buffer == buffers_.data() ? 1 : 0]);
    return taken;
}

std::exception_ptr Dispatcher::reset() noexcept {
    std::ranges::for_each(buffers_, [this](CommandBuffer& buffer) { open_buffer(buffer); });
    clones.clear();
    return std::exchange(first_error_, nullptr);
}

} // namespace shoal::detail
