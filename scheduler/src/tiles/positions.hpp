#pragma once

// Where a tile's entities are, in doubles and a block at a time.

#include "storage/storage.hpp"
#include "tile_grid.hpp"

#include <shoal/kernel/detail/iteration/row_selector.hpp>

#include <unordered_set>

namespace shoal::detail {

using BlockNumbers = std::array<double, block_rows>;

struct BlockPlaces {
    [[nodiscard]] Coordinates3 point(std::size_t row) const noexcept {
        return {axes[0][row], axes[1][row], axes[2][row]};
    }

    /// How far each lies outside a box, along the axis where that is furthest. It is negative inside, and minus
    /// infinity for a place that is not finite.
    void measure_outside(const Cover& box, BlockNumbers& distances) const noexcept;

    std::array<BlockNumbers, 3> axes{};
    std::size_t rows = 0;
};

/// Reads one of a split component's columns in a block.
void read_numbers(const Archetype& archetype, std::uint32_t column, FieldType type, std::size_t block,
                  BlockNumbers& numbers) noexcept;
/// The greatest of 0 and these numbers, none of which is NaN.
[[nodiscard]] double greatest_of(std::span<const double> numbers) noexcept;

/// All that is outside a box, or within `depth` of its sides.
struct Rim {
    Cover box;
    double depth = 0;
};

/// The rows that go to each tile.
using Departures = std::map<std::uint32_t, std::vector<Entity>>;

class Positions {
public:
    struct Type {
        const TypeInfo* info;
        /// As in `GhostRules`.
        void (*place_in_world)(const Storage&, Entity, void*) = nullptr;
    };

    /// Unless it has that type, which then only gains a `place_in_world`. Returns its own entry.
    Type add(Type type);

    /// Axes that the type lacks are left as they are.
    void read(const Storage& storage, const Type& type, const Archetype& archetype, std::size_t block,
              BlockPlaces& places) const;
    /// The same, but it may leave out rows that are not in the rim, as most are. Returns those that it has read.
    RowMask read(const Storage& storage, const Type& type, const Archetype& archetype, std::size_t block,
                 const std::optional<Rim>& rim, BlockPlaces& places) const;
    /// Visits the blocks of all rows that have a position, with that which decides their tile.
    void for_each_block(const Storage& storage, FunctionRef<void(std::span<const Entity>, const BlockPlaces&)> visit,
                        const std::optional<Rim>& rim = {}) const;

    /// How far the furthest row lies outside the box.
    [[nodiscard]] double overhang(const Storage& storage, const Cover& box) const;

    /// Finds the rows that belong in other tiles than `own`. A tree goes with the first of its entities that has a
    /// position, unless one is `pinned`. If `own` is `not_found`, all rows go somewhere.
    [[nodiscard]] Departures departures(const Storage& storage, const TileGrid& grid, std::uint32_t own,
                                        const std::unordered_set<Entity>& pinned) const;

    /// The first that an entity has decides its tile.
    std::vector<Type> types;
    /// A position in whole numbers names a cell of this grid.
    Coordinates3 origin{};
    double spacing = 1;

private:
    [[nodiscard]] const Type* type_in(const Storage& storage, const Archetype& archetype) const;
    [[nodiscard]] std::optional<Coordinates3> place_of(const Storage& storage, Entity entity) const;
    void add_placeless(const Storage& storage, const TileGrid& grid, Departures& departures) const;
    void add_trees(const Storage& storage, const TileGrid& grid, std::uint32_t own,
                   const std::unordered_set<Entity>& pinned, Departures& departures) const;
};

} // namespace shoal::detail
