#include "dispatcher.hpp"

#include "death_order.hpp"

#include <shoal/kernel/world.hpp>

namespace shoal::detail {

void Dispatcher::call(const Listener& listener, const Occurrence& event) noexcept {
    if (!queued_) {
        queued_.emplace().open(storage_.buffers_opened++);
    }
    try {
        BlockState block;
        block.commands = &*queued_;
        Commands commands = Parameter<Commands>::open(BlockContext(block));
        World world = borrow_world(storage_);
        listener(event, world, commands);
    } catch (...) {
        first_error_ = first_error_ ? first_error_ : std::current_exception();
    }
}

void Dispatcher::fire(Occurrence event) {
    // A split value or a tag lies nowhere as a whole, so it is put together here.
    alignas(cache_line) std::array<std::byte, 4 * cache_line> small;
    Allocation large;
    if (event.value == nullptr) {
        const TypeInfo& type = storage_.types[event.type];
        const ComponentRef ref = storage_.require(event.entity, event.type, type);
        if (type.fields.empty() && !type.is_tag) {
            event.value = ref.archetype->cell(ref.archetype->columns()[ref.column], ref.row);
        } else {
            if (type.size > small.size() || type.alignment > cache_line) {
                large = allocate_owned(type.size, type.alignment);
            }
            std::byte* whole = large ? large.get() : small.data();
            ref.archetype->take(event.type, type, ref.row, whole);
            event.value = whole;
        }
    }
    notify(event);
}

void Dispatcher::notify(const Occurrence& event) noexcept {
    if (const Listener* hook = storage_.listeners.hook(event)) {
        call(*hook, event);
    }
    if (calls_observers_) {
        storage_.listeners.for_each_observer(event, [&](const Listener& observer) { call(observer, event); });
    }
}

void Dispatcher::fire_unlinks(TypeId relation, const LinkTable& table, Entity entity) {
    for (const LinkEnd end : {as_source, as_target}) {
        for (LinkId link = table.list_of(entity, end).first; link != not_found; link = table.next(link, end)) {
            if (fired_links_.emplace(relation, link).second) {
                fire({EventKind::unrelate, relation, table.entity(link, as_source), table.entity(link, as_target),
                      table.payload(link), nullptr});
            }
        }
    }
}

void Dispatcher::fire_death(Entity entity) {
    for (const TypeId type : storage_.listeners.types()) {
        if (storage_.find(entity, type)) {
            fire({EventKind::remove, type, entity, {}, nullptr, nullptr});
        }
        if (const LinkTable* table = storage_.relations.find(type)) {
            fire_unlinks(type, *table, entity);
        }
    }
}

void Dispatcher::fire_deaths(std::vector<Entity>& dying) {
    if (dying.size() > 1) {
        put_children_first(storage_, dying);
    }
    for (const Entity entity : dying) {
        fire_death(entity);
    }
    dying.clear();
}

CommandBuffer Dispatcher::take_commands() noexcept {
    CommandBuffer taken(queued_ ? std::move(*queued_) : CommandBuffer());
    queued_.reset();
    fired_links_.clear();
    return taken;
}

void run_last_hooks(Storage& storage) noexcept {
    if (!storage.listeners.any()) {
        return;
    }
    const Storage::Freeze freeze(storage);
    const auto report = [&storage](const char* cause) noexcept {
        try {
            storage.warn(std::string("a hook threw while its world was being destroyed: ") + cause);
        } catch (...) { // NOLINT(bugprone-empty-catch): a destructor has nobody left to tell.
        }
    };
    try {
        Dispatcher dispatcher(storage, false);
        std::vector<Entity> all;
        for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
            for (std::size_t row = 0; row < archetype->size(); ++row) {
                all.push_back(archetype->entity(row));
            }
        }
        dispatcher.fire_deaths(all);
        if (dispatcher.first_error()) {
            std::rethrow_exception(dispatcher.first_error());
        }
    } catch (const std::exception& error) {
        report(error.what());
    } catch (...) {
        report("not a std::exception");
    }
}

} // namespace shoal::detail
