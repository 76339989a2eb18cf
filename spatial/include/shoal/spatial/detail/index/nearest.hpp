#pragma once

// The k nearest: a radius lookup that starts from the usual density, and widens until it has found enough.

#include <shoal/spatial/detail/index/scan.hpp>
#include <shoal/spatial/detail/index/shortlist.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// Offers the list every point within `radius` that could be among its best, by squared distance. `wanted` counts
/// those of its earlier rounds too.
template <class Real, std::size_t Dim>
SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FLATTEN void offer_within(const PointTable<Real, Dim>& table,
                                                             const std::array<Real, Dim>& centre, Real radius,
                                                             std::size_t wanted, Shortlist& list) {
    // The keys decide, and the vector test may round otherwise.
    const auto widened = [](Real length) {
        return std::nextafter(length * Real{rounding_margin<Real>}, std::numeric_limits<Real>::infinity());
    };
    BallTest test(table, centre, widened(radius));
    const auto offer = [&](Slots slots) {
        for (const std::uint32_t slot : slots) {
            const std::array<Real, Dim> offset = test.offset_to(slot);
            if (const Real key = length_squared(offset); key <= radius * radius) {
                // A square that overflows a float still has its place among the others in a double.
                list.offer(
                    {usually(key <= std::numeric_limits<Real>::max()) ? key : length_squared(to_triple(offset)), slot});
            }
        }
        if (list.is_full() && !slots.empty()) {
            test.radius = std::min(test.radius, widened(static_cast<Real>(std::sqrt(list.worst_key()))));
        }
        return true;
    };
    Region region = test.region();
    region.most_per_stack = static_cast<std::uint32_t>(wanted);
    Scan(table).run(test, region, offer, [&] { return reach_of(test.radius); });
}

/// Calls `visit(slot, offset, distance squared)` for the `count` points nearest to a finite centre, nearest first.
template <class Real, std::size_t Dim>
void visit_nearest(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& centre, std::size_t count,
                   SlotRank rank, const std::predicate<std::uint32_t, const std::array<Real, Dim>&, Real> auto& visit) {
    const Grid& grid = table.layers()[0].grid;
    const std::array<Real, Dim> wrapped = wrap_into(centre, table.half_box());
    const Triple gaps = grid.gaps_to_core({to_triple(wrapped), to_triple(wrapped)});
    const double to_core = gaps == Triple{} ? 0 : std::hypot(gaps[0], gaps[1], gaps[2]);
    Shortlist list(rank);
    double depth = to_core * (rounding_margin<Real> - 1);
    count = std::min(count, table.size());
    for (std::size_t visited = 0; visited < count;) {
        // A visitor that asks for many often stops after a few.
        const std::size_t wanted = std::min({count - visited, 64 + (8 * visited), list.room()});
        depth = std::max(depth, grid.radius_for(visited + (2 * wanted) + 2));
        for (double growth = 2;; growth *= 1.25) {
            const bool takes_all = !(depth < grid.table_span() && to_core + depth < std::numeric_limits<Real>::max());
            list.start_round(wanted);
            offer_within(table, wrapped, static_cast<Real>(takes_all ? unbounded : to_core + depth), visited + wanted,
                         list);
            if (takes_all || list.is_full()) {
                break;
            }
            depth *= growth;
        }
        for (const auto [key, slot] : list.end_round()) {
            if (!visit(slot, nearest_offset(wrapped, table.point(slot), table.half_box()), static_cast<Real>(key))) {
                return;
            }
        }
        visited += wanted;
    }
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
