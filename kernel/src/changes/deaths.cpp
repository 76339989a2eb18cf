#include "deaths.hpp"
#include "tiles/logged_links.hpp"

#include <shoal/kernel/detail/support/isa.hpp>

#include <ranges>

namespace shoal::detail {
namespace {

bool takes_sources_along(const LinkTable& table) noexcept {
    return table.rules().on_target_death == OnTargetDeath::despawn_source;
}

} // namespace

void Deaths::add_dependants() {
    for (std::size_t next = list_.size() - 1; next < list_.size(); ++next) {
        const Death death = list_[next];
        for (const TypeId relation : storage_.relations.types()) {
            const LinkTable& table = storage_.relations[relation];
            LinkId link = takes_sources_along(table) ? table.list_of(death.entity, as_target).first : not_found;
            for (; link != not_found; link = table.next(link, as_target)) {
                if (!contains(table.entity(link, as_source))) {
                    add(table.entity(link, as_source), death.command);
                }
            }
        }
    }
}

void Deaths::add_all(bool with_resources) {
    const std::span<Archetype* const> archetypes = storage_.archetypes.in_storage_order();
    std::size_t count = storage_.entities.alive_count();
    for (const std::uint32_t rank : storage_.archetypes.ranks_with(storage_.resource_marker)) {
        count -= with_resources ? 0 : archetypes[rank]->size();
    }
    list_.reserve(count);
    for (std::size_t rank = 0; rank < archetypes.size() && list_.size() < count; ++rank) {
        const Archetype* archetype = archetypes[rank];
        const std::size_t rows = with_resources || !storage_.holds_resources(*archetype) ? archetype->size() : 0;
        for (std::size_t row = 0; row < rows; ++row) {
            add(archetype->entity(row), 0);
        }
    }
}

void Deaths::locate(const LoopRunner& runner) {
    mover_.moves.start(list_.size());
    run_tasks(runner, mover_.moves.task_count(), [this](std::size_t task) {
        TaskLists<RowMove>::Writer moves(mover_.moves, task);
        const std::size_t end = std::min(list_.size(), (task + 1) * items_per_task);
        for (std::size_t i = task * items_per_task; i < end; ++i) {
            Death& death = list_[i];
            const Location location = storage_.entities.location_at(death.entity.index);
            death.is_in_side_tables =
                storage_.archetypes[location.archetype].is_tracked() || storage_.entities.extras_of(death.entity) != 0;
            moves.add({location, {}, static_cast<std::uint32_t>(i)});
        }
    });
}

void Deaths::announce_before(std::uint32_t command, Dispatcher& dispatcher) {
    if (!storage_.listeners.any()) {
        return;
    }
    for (; next_to_announce_ < list_.size() && list_[next_to_announce_].command < command; ++next_to_announce_) {
        const Death& death = list_[next_to_announce_];
        if (!death.is_in_side_tables) {
            continue;
        }
        if ((storage_.entities.extras_of(death.entity) & links) != 0) {
            announce_children_first(death.entity, dispatcher);
        } else {
            announce(death.entity, dispatcher);
        }
    }
}

/// A depth-first walk over the dying that the entity takes along, oldest link first. It has a stack of its own, since a
/// chain may be millions long.
void Deaths::announce_children_first(Entity entity, Dispatcher& dispatcher) {
    has_walked_ = true;
    stack_.assign(1, {entity, false});
    while (!stack_.empty()) {
        const Visit visit = stack_.back();
        stack_.pop_back();
        if (visit.are_children_done) {
            announce(visit.entity, dispatcher);
            announced_.insert(visit.entity.index);
        } else if (contains(visit.entity) && !reached_.contains(visit.entity.index)) {
            reached_.insert(visit.entity.index);
            stack_.push_back({visit.entity, true});
            for (const TypeId relation : std::views::reverse(storage_.relations.types())) {
                const LinkTable& table = storage_.relations[relation];
                LinkId link = takes_sources_along(table) ? table.list_of(visit.entity, as_target).last : not_found;
                for (; link != not_found; link = table.previous(link, as_target)) {
                    stack_.push_back({table.entity(link, as_source), false});
                }
            }
        }
    }
}

SHOAL_DETAIL_FLATTEN void Deaths::announce(Entity entity, Dispatcher& dispatcher) {
    for (const TypeId type : storage_.listeners.types()) {
        if (const ComponentRef ref = storage_.find(entity, type)) {
            dispatcher.fire(EventKind::remove, type, entity, ref);
        }
        const LinkTable* table = storage_.relations.find(type);
        for (const LinkEnd end : table != nullptr ? std::span(both_ends) : std::span<const LinkEnd>()) {
            for (LinkId link = table->list_of(entity, end).first; link != not_found; link = table->next(link, end)) {
                // A link whose ends both die is announced by the first of them.
                const Entity other = table->entity(link, opposite(end));
                if (other == entity ? end == as_source : !announced_.contains(other.index)) {
                    dispatcher.notify(link_event(EventKind::unrelate, type, *table, link));
                }
            }
        }
    }
}

void Deaths::leave_side_tables(Entity entity) noexcept {
    for (const TypeId component : storage_.removal_logs.types()) {
        if (storage_.find(entity, component)) {
            storage_.removal_logs[component].add(entity, storage_.clock.now_tick());
        }
    }
    const unsigned extras = storage_.entities.extras_of(entity);
    if ((extras & sparse_values) != 0) {
        for (const TypeId component : storage_.sparse_sets.types()) {
            erase_sparse(storage_.sparse_sets[component], entity);
        }
    }
    for (const TypeId relation : (extras & links) != 0 ? storage_.relations.types() : std::span<const TypeId>()) {
        LinkTable& table = storage_.relations[relation];
        LinkId link = storage_.types.is_watched(relation) ? table.list_of(entity, as_target).first : not_found;
        for (; link != not_found; link = table.next(link, as_target)) {
            storage_.note_write(relation);
            storage_.touch_source(relation, table.entity(link, as_source));
        }
        table.unlink_all(entity);
    }
    if ((extras & own_observers) != 0) {
        storage_.listeners.forget(entity);
    }
    if ((extras & (logged_parent | logged_children)) != 0) [[unlikely]] {
        log_death(storage_, entity);
    }
}

void Deaths::reserve(std::size_t count) {
    for (const TypeId component : storage_.removal_logs.types()) {
        storage_.removal_logs[component].reserve(storage_, count);
    }
    storage_.entities.reserve_deaths(count);
}

void Deaths::bury(const LoopRunner& runner) {
    if (list_.empty()) {
        return;
    }
    reserve(list_.size());
    const ResourceTable::Moving moving(storage_, mover_.count());
    mover_.reserve();
    for (const Death& death : list_) {
        if (death.is_in_side_tables) {
            leave_side_tables(death.entity);
        }
        storage_.entities.recycle(death.entity);
    }
    mover_.for_each(
        runner, [this](const RowMove& move) { storage_.entities.vacate(list_[move.id].entity); },
        [](const RowMove& /*move*/) {});
    if (mover_.has_managed_cells()) {
        // A destructor may read the world, so these run alone, while all rows of the living are in place.
        mover_.moves.for_each([this](const RowMove& move) {
            if (const Archetype& archetype = storage_.archetypes[move.from.archetype]; !archetype.is_trivial()) {
                destroy_cells({archetype, move.from.row});
            }
        });
    }
    mover_.finish(runner);
    clear();
}

void Deaths::clear() noexcept {
    for (const Death& death : list_) {
        dying_.erase(death.entity.index);
        if (has_walked_) {
            reached_.erase(death.entity.index);
            announced_.erase(death.entity.index);
        }
    }
    if (memory_policy_.should_free(list_.size())) {
        list_ = Buffer<Death>();
        stack_ = std::vector<Visit>();
        mover_.free_memory();
    }
    list_.clear();
    next_to_announce_ = 0;
    has_walked_ = false;
}

} // namespace shoal::detail
