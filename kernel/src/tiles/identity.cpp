// The keys of entities, which are their handles in a plain world and a hidden column in a tile.

#include "staging.hpp"
#include "storage/storage.hpp"
#include "tile_state.hpp"

#include <shoal/kernel/global_id.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/kernel/world.hpp>

#include <bit>
#include <unordered_map>

namespace shoal {
namespace detail {

static_assert(sizeof(TileKey) == sizeof(Entity) && alignof(TileKey) == alignof(Entity));

Entity& key_in_row(const Storage& tile, const Archetype& archetype, std::size_t row) noexcept {
    return *archetype.cell_as<Entity>(archetype.first_column(tile.tile->key_type), row);
}

void give_key(Storage& tile, const Archetype& archetype, std::size_t row) noexcept {
    TileState& state = *tile.tile;
    key_in_row(tile, archetype, row) = tile.holds_resources(archetype)
                                           ? Entity{state.number, 0}
                                           : key_of_number(std::exchange(state.next_id, state.next_id + state.id_step));
}

Entity key_of_entity(const Storage& storage, Entity entity) noexcept {
    if (storage.tile != nullptr) {
        const auto [archetype, row] = storage.entities.location_at(entity.index);
        return key_in_row(storage, storage.archetypes[archetype], row);
    }
    return storage.staging != nullptr ? storage.staging->key_of(entity) : entity;
}

GlobalId global_id(const Storage& storage, Entity entity) {
    refuse_placeholder(entity);
    const bool lives = storage.entities.is_alive(entity) || is_shared(storage, entity);
    return lives ? id_of_key(key_of_entity(storage, entity)) : GlobalId::none;
}

void RowKeys::begin_in_tile(const RunState& run) {
    tile_ = run.match != nullptr ? run.storage : nullptr;
    gathered_.clear();
    if (run.match != nullptr && run.uses->filter.walks_sparse_set) {
        run.match->visit(0, run.match->block_count(), [this](const MatchedArchetype& matched, std::size_t block) {
            for (const Entity entity : matched.archetype->entities_in(block)) {
                gathered_.push_back(key_of_entity(*tile_, entity));
            }
        });
    }
}

const Entity* RowKeys::in_tile(const MatchedArchetype& matched, std::size_t block) const noexcept {
    return gathered_.empty() ? &key_in_row(*tile_, *matched.archetype, block * block_rows)
                             : &gathered_[matched.first_row + (block * block_rows)];
}

std::vector<Entity> find_keys(const Storage& tile, std::span<const Archetype* const> archetypes,
                              std::span<const Entity> keys) {
    if (keys.empty()) {
        return {};
    }
    // A bit for each wanted key spares most rows the hash table.
    const std::size_t bits = std::bit_ceil(32 * keys.size());
    const auto bit_of = [shift = 64 - std::countr_zero(bits)](Entity key) {
        return (bits_of(key) * golden_gamma) >> shift;
    };
    std::vector<bool> may_be_wanted(bits);
    std::unordered_map<Entity, Entity> handles;
    for (const Entity key : keys) {
        may_be_wanted[bit_of(key)] = true;
        handles.emplace(key, Entity{});
    }
    for (const Archetype* archetype : archetypes) {
        for (std::size_t block = 0; block < archetype->block_count(); ++block) {
            const Entity* key = &key_in_row(tile, *archetype, block * block_rows);
            for (const Entity entity : archetype->entities_in(block)) {
                if (const auto found = may_be_wanted[bit_of(*key)] ? handles.find(*key) : handles.end();
                    found != handles.end() && !found->second) {
                    found->second = entity;
                }
                ++key;
            }
        }
    }
    std::vector<Entity> found(keys.size());
    std::ranges::transform(keys, found.begin(), [&](Entity key) { return handles[key]; });
    return found;
}

} // namespace detail

GlobalId World::upcoming_id(std::size_t nth) const {
    const detail::Storage& state = storage();
    if (state.tile != nullptr) {
        throw Error("a tile can't tell which ids births will get: call upcoming_id in populate");
    }
    return detail::id_of_key(state.staging != nullptr ? detail::upcoming_key(state, nth)
                                                      : state.entities.upcoming()[nth]);
}

} // namespace shoal
