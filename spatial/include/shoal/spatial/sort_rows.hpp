#pragma once

#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/parallel_for.hpp>
#include <shoal/spatial/detail/members.hpp>
#include <shoal/spatial/neighbor_list.hpp>
#include <shoal/spatial/spatial_index.hpp>

namespace shoal {
namespace detail {

template <class Index>
struct IndexTraits;

template <class IndexedPosition, class... Terms>
struct IndexTraits<SpatialIndex<IndexedPosition, Terms...>> {
    using Position = IndexedPosition;
    using Upkeep = Parameter<const SpatialIndex<Position, Terms...>&>;
};

template <class IndexedPosition, class... Filters>
struct IndexTraits<NeighborList<IndexedPosition, Filters...>> {
    using Position = IndexedPosition;
    using Upkeep = IndexParameter<NeighborList<Position, Filters...>, TypeList<Filters...>, TypeList<Position>>;
};

} // namespace detail

/// A ready-made system that sorts all rows that have the position of `Index`, a `SpatialIndex` or a `NeighborList`,
/// into the order of its cells. Neighbours then lie close in memory, which keeps lookups in cache:
///
///     schedule.add("sort", sort_rows_in_space<Boids>).every(20);
template <class Index, class Position = typename detail::IndexTraits<Index>::Position>
void sort_rows_in_space(World& world, ParallelFor parallel) {
    // Any earlier build's cells will do: the order is only for speed, and the sort makes the index stale anyway.
    if (!detail::IndexAccess::was_built(world.resource<Index>())) {
        detail::RunState run;
        run.storage = &detail::storage_of(world);
        run.runner = &parallel.runner();
        typename detail::IndexTraits<Index>::Upkeep upkeep;
        upkeep.attach(SystemContext(run));
        upkeep.begin(SystemContext(run));
    }
    const auto grid = detail::IndexAccess::grid(world.resource<Index>());
    world.sort_rows<Position>([&grid](const Position& position) { return grid.bucket_of(detail::to_point(position)); },
                              parallel.runner());
}

} // namespace shoal
