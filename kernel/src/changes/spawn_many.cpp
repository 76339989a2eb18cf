#include "change_scope.hpp"

#include <shoal/kernel/detail/changes/spawn_many.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

BulkSpawn::BulkSpawn(Storage& storage, const Bundle& bundle, std::size_t count, std::optional<std::span<Entity>> ids)
    : storage_(storage), count_(count), ids_(ids.value_or(std::span<Entity>())) {
    if (ids && ids->size() != count) {
        throw Error("spawn_many was asked for " + std::to_string(count) + " entities but given room for " +
                    std::to_string(ids->size()) + " handles: make the two equal");
    }
    bundle_ = &reserve_spawns(storage, bundle, count);
    storage.set_frozen_alone(true);
}

BulkSpawn::~BulkSpawn() {
    if (is_committed_) {
        return;
    }
    const auto destroy_past_end = [this](const Archetype& store) {
        for (std::size_t nth = 0; !store.is_trivial() && nth < made; ++nth) {
            destroy_cells({store, store.size() + nth});
        }
    };
    destroy_past_end(*bundle_->home);
    for (const BundlePart& part : bundle_->parts) {
        if (part.set != nullptr) {
            destroy_past_end(part.set->values());
        }
    }
    storage_.set_frozen_alone(false);
}

ComponentRef BulkSpawn::next_cells(std::size_t index) const noexcept {
    const BundlePart& part = bundle_->parts[index];
    const Archetype& store = part.set != nullptr ? part.set->values() : *bundle_->home;
    return {&store, store.first_column(part.component), static_cast<std::uint32_t>(store.size() + made)};
}

void BulkSpawn::prefetch() const noexcept {
    const Archetype& home = *bundle_->home;
    if (made + block_rows + spawn_strip <= count_) {
        const std::size_t row = (home.size() + made + block_rows) / spawn_strip * spawn_strip;
        for (const Column& column : home.columns()) {
            if (column.size <= cache_line) { // A block of wider cells would leave the cache before its turn.
                fetch_all_for_store({home.cell(column, row), column.size * spawn_strip});
            }
        }
    }
}

void BulkSpawn::commit() {
    is_committed_ = true;
    storage_.set_frozen_alone(false);
    const std::size_t first = bundle_->home->size();
    make_entities(storage_, *bundle_->home, count_, ids_);
    for (const BundlePart& part : bundle_->parts) {
        for (std::size_t row = first; part.set != nullptr && row < first + count_; ++row) {
            append_sparse(storage_, *part.set, bundle_->home->entity(row));
        }
    }
    if (bundle_->is_tracked) {
        announce_spawns(storage_, *bundle_, count_);
    }
}

void make_entities(Storage& storage, Archetype& archetype, std::size_t count, std::span<Entity> ids) noexcept {
    const std::size_t first = archetype.size();
    const EntityAllocator::Upcoming upcoming = storage.entities.upcoming();
    storage.entities.claim(count);
    for (std::size_t nth = 0; nth < count;) {
        const std::span<Entity> handles(&archetype.entity(first + nth),
                                        std::min(count - nth, spawn_strip - ((first + nth) % spawn_strip)));
        if (const std::size_t ahead = nth + block_rows; ahead + handles.size() <= count) {
            fetch_all_for_store(std::as_bytes(std::span(&archetype.entity(first + ahead), handles.size())));
            fetch_all_for_store(upcoming.new_slots(ahead, handles.size()));
            fetch_all_for_store(std::as_bytes(ids.empty() ? ids : ids.subspan(ahead, handles.size())));
        }
        auto place = static_cast<std::uint32_t>(archetype.place_of(first + nth));
        for (Entity& handle : handles) {
            const Entity entity = upcoming[nth++];
            storage.entities.move(entity, Place{place++});
            handle = entity;
        }
        if (!ids.empty()) {
            std::ranges::copy(handles, &ids[nth - handles.size()]);
        }
    }
    archetype.mark_born(first, count, storage.clock.now());
    storage.archetypes.append_rows(archetype, count);
    storage.note_change_in(archetype);
}

} // namespace shoal::detail
