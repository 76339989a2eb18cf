#pragma once

// Reads the members of an index or a list in one tile, a block of rows at a time.

#include "tile_set.hpp"

namespace shoal::detail {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The members in one block of rows.
struct SourceBlock {
    std::array<Entity, block_rows> entities;
    std::array<Location, block_rows> locations;
    BlockPlaces places;
    /// The greatest of each one's half sizes, or 0 if that is not a finite number.
    BlockNumbers extents{};

    /// Of the rows that it holds, it keeps those that are `wanted`.
    void select(const RowMask& held, const RowMask& wanted) noexcept;
    void read_extents(const Storage& storage, const TypeInfo& type, const Archetype& archetype, std::size_t block);

    [[nodiscard]] const BlockNumbers& shape(std::size_t column) const noexcept {
        return column < places.axes.size() ? places.axes[column] : extents;
    }
};

/// Given a rim, it may leave out the members that are not in it, and reads no extents.
void for_each_member_block(const TileSet& set, const Storage& storage, const GhostRules& rules,
                           const Positions::Type& position, const RowFilter& filter, GhostSends::Set& sends,
                           FunctionRef<void(const SourceBlock&)> visit, const std::optional<Rim>& rim = {});

} // namespace shoal::detail
