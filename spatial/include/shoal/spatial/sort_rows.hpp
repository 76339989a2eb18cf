#pragma once

// Sorts a world's rows by position, for locality.

#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/parallel_for.hpp>
#include <shoal/spatial/detail/pairs/list_parameter.hpp>
#include <shoal/spatial/spatial_index.hpp>

namespace shoal {
namespace detail {

template <class Index>
struct IndexTraits;

template <class IndexedPosition, class... Terms>
struct IndexTraits<SpatialIndex<IndexedPosition, Terms...>> {
    using Position = IndexedPosition;
    using Upkeep = Parameter<const SpatialIndex<Position, Terms...>&>;
    static_assert(!is_transform<Position>, "rows are sorted by a position in the world, which a LocalTransform is not");

    static const auto& table_of(const SpatialIndex<Position, Terms...>& index) noexcept {
        return CoreAccess::core_of(index).contents().table;
    }
};

template <class IndexedPosition, class... Filters>
struct IndexTraits<NeighborList<IndexedPosition, Filters...>> {
    using Position = IndexedPosition;
    using Upkeep = ListParameter<Position, Filters...>;

    static const auto& table_of(const NeighborList<Position, Filters...>& list) noexcept {
        return ListAccess::table_of(list);
    }
};

} // namespace detail

/// A ready-made system that sorts all rows that have the position of `Index`, a `SpatialIndex` or a `NeighborList`,
/// into the order of its cells. Neighbours then lie close in memory, which keeps lookups in cache:
///
///     schedule.add("sort", sort_rows_in_space<Boids>).every(20);
template <class Index, class Position = typename detail::IndexTraits<Index>::Position>
void sort_rows_in_space(World& world, ParallelFor parallel) {
    // Any earlier build's cells will do: the order is only for speed, and the sort makes the index stale anyway.
    if (detail::IndexTraits<Index>::table_of(world.resource<Index>()).size() == 0) {
        detail::RunState run;
        run.storage = &detail::storage_of(world);
        run.runner = &parallel.runner();
        typename detail::IndexTraits<Index>::Upkeep upkeep;
        upkeep.attach(SystemContext(run));
        upkeep.begin(SystemContext(run));
        upkeep.end(SystemContext(run));
    }
    const auto& table = detail::IndexTraits<Index>::table_of(world.resource<Index>());
    world.sort_rows<Position>(
        [grid = table.layers()[0].grid, half_box = table.half_box()](const Position& position) {
            return detail::bucket_at(grid, half_box, detail::to_point(position));
        },
        parallel.runner());
}

} // namespace shoal
