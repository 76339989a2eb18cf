#pragma once

// What a world has beyond a plain one if it is a tile of a `TiledWorld`.

#include <shoal/kernel/detail/storage/access.hpp>
#include <shoal/kernel/detail/storage/message_batch.hpp>
#include <shoal/kernel/detail/tiles/tiling.hpp>

#include <map>
#include <mutex>

namespace shoal::detail {

/// Where an entity lives. As a hidden component, it says so of the entity that a ghost shows.
struct Home {
    /// `not_found` if only its id is known.
    std::uint32_t tile;
    /// Its handle there.
    std::uint32_t index, generation;
};

struct TileState {
    /// `not_found` for the empty tile that keeps a rank with none in step.
    std::uint32_t number = 0;
    /// The id of its next birth, and how far that moves on with each.
    std::uint64_t next_id = 0;
    std::uint64_t id_step = 1;
    TypeId key_type = not_found;

    /// Whoever calls `each` or `count` knows that they show only this tile.
    bool is_surveyed = false;
    bool has_edited_resources = false;
    /// It is a rank's part of a first population, and whoever spawns in it gives the keys.
    bool takes_spawns = false;

    /// What the systems of the present stage have added up. The lock guards it.
    std::vector<PartialTotal> totals;
    std::mutex lock;
    /// By the type of their claims, the outcomes for the system of the present stage.
    std::map<TypeId, const void*> verdicts;
};

/// From now on, `has_made_tiles` is true.
void note_tiles() noexcept;

/// For a world that is empty, or has just been loaded from a tile.
void make_tile(Storage& storage, std::uint32_t number, std::uint64_t next_id, std::uint64_t id_step);

/// The key of a row of a tile. Those of a block lie side by side.
[[nodiscard]] Entity& key_in_row(const Storage& tile, const Archetype& archetype, std::size_t row) noexcept;

/// Gives a new row its key.
void give_key(Storage& tile, const Archetype& archetype, std::size_t row) noexcept;

/// The handle of each of these keys among the rows of these archetypes, or null.
[[nodiscard]] std::vector<Entity> find_keys(const Storage& tile, std::span<const Archetype* const> archetypes,
                                            std::span<const Entity> keys);

/// The archetypes that have rows, but for those of resources and ghosts, in storage order.
[[nodiscard]] std::vector<const Archetype*> own_archetypes(const Storage& storage);

/// Whether it is a ghost, or the address of an id.
constexpr bool is_foreign(Entity entity) noexcept { return entity.generation >= first_ghost_generation; }

} // namespace shoal::detail
