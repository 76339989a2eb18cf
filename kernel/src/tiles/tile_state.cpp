#include "tile_state.hpp"

#include "staging.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/random.hpp>

#include <atomic>

namespace shoal::detail {
namespace {

std::atomic<bool> are_there_tiles = false;

} // namespace

bool has_made_tiles() noexcept { return are_there_tiles.load(std::memory_order_relaxed); }

void note_tiles() noexcept { are_there_tiles.store(true, std::memory_order_relaxed); }

std::uint64_t key_beside_tiles(std::uint64_t handle) {
    const Entity entity{static_cast<std::uint32_t>(handle), static_cast<std::uint32_t>(handle >> 32U)};
    if (entity.generation >= first_tile_generation && !is_placeholder(entity)) {
        throw Error("a Random is keyed by an Entity, which differs from tile to tile: key it by the GlobalId, which "
                    "the parameters GlobalId and GlobalIds give");
    }
    const Staging* const staging = populating();
    return staging != nullptr && !is_placeholder(entity) ? bits_of(staging->key_of(entity)) : handle;
}

void refuse_order_of_ghosts() {
    if (has_made_tiles()) {
        throw Error("two entities are compared by their handles, but one lives in another tile, which would order them "
                    "differently: compare their GlobalId, which the parameter GlobalIds gives");
    }
}

void make_tile(Storage& storage, std::uint32_t number, std::uint64_t next_id, std::uint64_t id_step) {
    note_tiles();
    storage.tile = std::make_unique<TileState>();
    storage.tile->number = number;
    storage.tile->next_id = next_id;
    storage.tile->id_step = id_step;
    storage.tile->key_type = storage.add_type(type_info_of<TileKey>);
    storage.ghost_marker = storage.add_type(type_info_of<Home>);
    storage.is_partial = true;
}

bool is_tile(const Storage& storage) noexcept { return storage.tile != nullptr; }

bool holds_ghosts(const Storage& storage, const Archetype& archetype) noexcept {
    return storage.holds_ghosts(archetype);
}

bool speaks_for_all(const Storage& tile) noexcept { return tile.tile->number == 0; }

void add_partial_total(Storage& tile, PartialTotal total) {
    const std::scoped_lock lock(tile.tile->lock);
    tile.tile->totals.push_back(std::move(total));
}

const FieldContext*& field_context() noexcept {
    thread_local const FieldContext* context = nullptr;
    return context;
}

std::vector<const Archetype*> own_archetypes(const Storage& storage) {
    std::vector<const Archetype*> own;
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        if (archetype->size() != 0 && !storage.holds_resources(*archetype) && !storage.holds_ghosts(*archetype)) {
            own.push_back(archetype);
        }
    }
    return own;
}

} // namespace shoal::detail
