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

void Dispatcher::fire(const Occurrence& event, ComponentRef ref) {
    Occurrence with_value = event;
    if (event.value == nullptr) {
        const TypeInfo& type = storage_.types[event.type];
        ref = ref ? ref : storage_.require(event.entity, event.type, type);
        if (type.fields.empty() && !type.is_tag) {
            with_value.value = ref.archetype->cell(ref.archetype->columns()[ref.column], ref.row);
        } else {
            whole_value_.clear();
            std::byte* const whole = whole_value_.allocate(type.size, type.alignment);
            take_value(ref, type, whole);
            with_value.value = whole;
        }
    }
    notify(with_value);
}

QueuedBuffer Dispatcher::take_commands() noexcept {
    const QueuedBuffer taken = block_.commands->queued();
    open_buffer(buffers_[taken.buffer == buffers_.data() ? 1 : 0]);
    return taken;
}

std::exception_ptr Dispatcher::reset() noexcept {
    std::ranges::for_each(buffers_, [this](CommandBuffer& buffer) { open_buffer(buffer); });
    return std::exchange(first_error_, nullptr);
}

} // namespace shoal::detail
