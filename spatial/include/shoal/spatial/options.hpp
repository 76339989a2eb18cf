#pragma once

// The options and the terms with which indices and neighbour lists are declared.

#include <shoal/kernel/detail/types/type_info.hpp>

#include <array>

namespace shoal {

struct SpatialOptions {
    /// Decides speed and the order of results alone. With 0, each rebuild chooses it from the density of the points.
    double cell_size = 0;
    /// The sides of a periodic box. An axis whose side is 0 is open.
    std::array<double, 3> box{};
    /// In a `TiledWorld`, how far from an entity its lookups may go. With 0 that is the cell size.
    double reach = 0;
};

struct NeighborListOptions {
    /// Two entities are neighbours if they are closer than this. With `SizedBy`, than this times the sum of their
    /// radii.
    double cutoff = 1;
    /// The lists reach this much further, and so last until an entity has moved half of it. With 0 it is chosen at
    /// each build, from how fast the members have moved.
    double skin = 0;
    /// The sides of a periodic box. An axis whose side is 0 is open.
    std::array<double, 3> box{};
};

/// In an index's or a list's declaration: keeps a copy of these components beside each position.
template <detail::Value... Components>
struct Carry {};

/// In an index's or a list's declaration: members have this component, whose SHOAL_FIELDS are of the position's type.
/// One field is a ball's radius. In an index, one for each axis are half the sides of a box.
template <detail::Value Extent>
struct SizedBy {};

/// In a `NeighborList`'s declaration: each pair of neighbours has a `State`, from when they meet until they part.
template <detail::Value State>
struct PerContact {};

/// In a `NeighborList`'s declaration: its pairs lie between its members and a second set, which has these filters and
/// its own `Carry`.
template <class... Terms>
struct Against {};

} // namespace shoal
