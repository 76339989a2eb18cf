#pragma once

// A model that keeps every kind of state, and whose numbers depend on the order of all that it is given. The samples of
// the snapshot format hold its types, so none of them may be renamed.

#include "support/components.hpp"

#include <shoal/kernel/snapshot.hpp>
#include <shoal/scheduler/schedule.hpp>
#include <shoal/spatial/spatial_index.hpp>

namespace test::colony {

struct Girth {
    float radius;
};
SHOAL_FIELDS(Girth, radius);

struct Likes {
    std::string why;
    friend void shoal_serialize(shoal::Archive& archive, Likes& likes) { archive(likes.why); }
};

using Ants = shoal::SpatialIndex<Position, shoal::SizedBy<Girth>, shoal::Carry<Number>>;

/// A quarter of the ants crowd into one cell.
[[nodiscard]] shoal::World populated(std::size_t ants, std::uint64_t seed);
[[nodiscard]] shoal::Schedule schedule(const shoal::Settings& settings);
/// For a world that a schedule is attached to.
shoal::SnapshotInfo load(shoal::World& world, const std::string& path);

} // namespace test::colony
