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
};

struct NeighborListOptions {
    /// Two entities are neighbours if they are closer than this.
    double cutoff = 1;
    /// The lists reach this much further, and so last until an entity has moved half of it.
    double skin = 0;
    /// The sides of a periodic box. An axis whose side is 0 is open.
    std::array<double, 3> box{};
};

/// In a `SpatialIndex`'s declaration: keeps a copy of these components beside each position.
template <detail::Value... Components>
struct Carry {};

/// In a `SpatialIndex`'s declaration: members have this component, whose SHOAL_FIELDS are of the position's type. One
/// field is a ball's radius, and one for each axis are half the sides of a box.
template <detail::Value Extent>
struct SizedBy {};

} // namespace shoal
