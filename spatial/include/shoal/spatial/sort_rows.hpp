#pragma once

// Sorts a world's rows by position, for locality.

#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/detail/world_parameter.hpp>
#include <shoal/scheduler/parallel_for.hpp>
#include <shoal/spatial/detail/pairs/pair_source.hpp>
#include <shoal/spatial/occupancy_grid.hpp>

namespace shoal {
namespace detail {

/// The world, for a system that only reorders its rows. Each tile can do that by itself.
struct WorldToSort {
    WorldToSort(World& to_sort) noexcept : world(to_sort) {}

    World& world;
};

/// Does outside any system what a parameter does before one.
inline void with_context(World& world, const LoopRunner& runner, const std::invocable<SystemContext> auto& use) {
    RunState run;
    run.storage = &storage_of(world);
    run.runner = &runner;
    run.is_in_tile = is_tile(*run.storage);
    use(SystemContext(run));
}

template <class Position, class... Terms>
void sort_rows_by(World& world, const LoopRunner& runner,
                  std::type_identity<SpatialIndex<Position, Terms...>> /*type*/) {
    using Index = SpatialIndex<Position, Terms...>;
    static_assert(!is_transform<Position>, "rows are sorted by a position in the world, which a LocalTransform is not");
    const auto& table = CoreAccess::core_of(world.resource<Index>()).contents().table;
    // Any earlier build's cells will do: the order is only for speed, and the sort makes the index stale anyway.
    if (table.size() == 0) {
        with_context(world, runner, [](SystemContext context) {
            Parameter<const Index&> upkeep;
            upkeep.attach(context);
            upkeep.begin(context);
            upkeep.end(context);
        });
    }
    world.sort_rows<Position>([grid = table.layers()[0].grid, half_box = table.half_box()](
                                  const Position& position) { return bucket_at(grid, half_box, to_point(position)); },
                              runner);
}

template <class Position, class... Terms>
void sort_rows_by(World& world, const LoopRunner& runner,
                  std::type_identity<NeighborList<Position, Terms...>> /*type*/) {
    with_context(world, runner, [&](SystemContext context) {
        PairSource<NeighborList<Position, Terms...>> source;
        source.attach(context);
        const auto& table = source.refreshed(context);
        source.release();
        const std::vector<std::uint32_t> slots = table.slots_by_entity();
        const auto read_keys = [&](ComponentRef first, std::span<std::uint64_t> keys) {
            for (std::size_t i = 0; i < keys.size(); ++i) {
                keys[i] = slots[std::min<std::size_t>(first.archetype->entity(first.row + i).index, slots.size() - 1)];
            }
        };
        sort_rows(storage_of(world), component_info<Position>(), read_keys, runner);
    });
}

template <class Grid, class Position>
void sort_rows_by_cell(World& world, const LoopRunner& runner) {
    world.sort_rows<Position>(
        [&grid = world.resource<Grid>()](const Position& position) { return grid.cell_number(position); }, runner);
}

template <class Position, class... Terms>
void sort_rows_by(World& world, const LoopRunner& runner,
                  std::type_identity<OccupancyGrid<Position, Terms...>> /*type*/) {
    sort_rows_by_cell<OccupancyGrid<Position, Terms...>, Position>(world, runner);
}

} // namespace detail

template <>
struct Parameter<detail::WorldToSort> : Parameter<World&> {
    static void declare(SystemAccess access) {
        Parameter<World&>::declare(access);
        access.detail_uses().only_sorts_world = true;
    }

    [[nodiscard]] detail::WorldToSort fetch(NoCursor cursor, RowRange rows) const noexcept {
        return Parameter<World&>::fetch(cursor, rows);
    }
};

/// A ready-made system that sorts all rows that have the position of `Index`, a `SpatialIndex`, a `NeighborList` or an
/// `OccupancyGrid`, into the order of its cells. Neighbours then lie close in memory, which keeps lookups in cache:
///
///     schedule.add("sort", sort_rows_in_space<Boids>).every(20);
template <class Index>
void sort_rows_in_space(detail::WorldToSort rows, ParallelFor parallel) {
    detail::sort_rows_by(rows.world, parallel.runner(), std::type_identity<Index>{});
}

/// The same for the cells of a `GridField`, and the rows that have a `Position`.
template <class Field, class Position>
void sort_rows_in_space(detail::WorldToSort rows, ParallelFor parallel) {
    detail::sort_rows_by_cell<Field, Position>(rows.world, parallel.runner());
}

} // namespace shoal
