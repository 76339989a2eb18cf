// The k nearest points: a radius lookup that starts from the usual density, and widens until it has found enough.

#include "best_hits.hpp"

#include <shoal/kernel/math.hpp>
#include <shoal/spatial/detail/index/ordered_lookups.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace shoal::detail {

template <class Real, std::size_t Dim>
void visit_nearest(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& centre, std::size_t count,
                   SlotRank rank, BallSearch<Real, Dim>* search, FunctionRef<bool(std::uint32_t, Real)> visit) {
    const Grid& grid = table.layers()[0].grid;
    const Triple gaps = grid.gaps_to_core({to_triple(centre), to_triple(centre)});
    const double to_core = gaps == Triple{} ? 0 : math::hypot(gaps[0], gaps[1], gaps[2]);
    BestHits list(rank);
    double depth = to_core * (rounding_margin<Real> - 1);
    count = std::min(count, table.size());
    for (std::size_t visited = 0; visited < count;) {
        // A visitor that asks for many often stops after a few.
        const std::size_t wanted = std::min({count - visited, 64 + (8 * visited), list.room()});
        depth = std::max(depth, grid.radius_for(visited + (2 * wanted) + 2));
        for (double growth = 2;; growth *= 1.25) {
            const bool takes_all = !(depth < grid.table_span() && to_core + depth < std::numeric_limits<Real>::max());
            list.start_round(wanted);
            search(table, centre, static_cast<Real>(takes_all ? unbounded : to_core + depth), visited + wanted, list);
            if (takes_all || list.is_full()) {
                break;
            }
            depth *= growth;
        }
        for (const auto [key, slot] : list.end_round()) {
            if (!visit(slot, static_cast<Real>(key))) {
                return;
            }
        }
        visited += wanted;
    }
}

template void visit_nearest(const PointTable<float, 2>&, const std::array<float, 2>&, std::size_t, SlotRank,
                            BallSearch<float, 2>*, FunctionRef<bool(std::uint32_t, float)>);
template void visit_nearest(const PointTable<float, 3>&, const std::array<float, 3>&, std::size_t, SlotRank,
                            BallSearch<float, 3>*, FunctionRef<bool(std::uint32_t, float)>);
template void visit_nearest(const PointTable<double, 2>&, const std::array<double, 2>&, std::size_t, SlotRank,
                            BallSearch<double, 2>*, FunctionRef<bool(std::uint32_t, double)>);
template void visit_nearest(const PointTable<double, 3>&, const std::array<double, 3>&, std::size_t, SlotRank,
                            BallSearch<double, 3>*, FunctionRef<bool(std::uint32_t, double)>);

} // namespace shoal::detail
