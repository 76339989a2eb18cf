#pragma once

// The lookups that visit their hits in order of distance: the k nearest, and those along a segment. Both run in the
// library, except for the vector test of `nearest`.

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/spatial/detail/index/scan.hpp>

namespace shoal::detail {

class BestHits;

/// Gives the number that breaks ties between slots. It belongs to the slot's occupant, whichever slot that has.
using SlotRank = FunctionRef<std::uint64_t(std::uint32_t)>;

struct KeyedSlot {
    double key;
    std::uint32_t slot;
};

/// Offers some hits to a round. Returns the highest key that it may still keep, which is infinite until it is full.
double offer_hits(BestHits& best, std::span<const KeyedSlot> hits);

/// The type of `offer_within`, which is compiled for the caller's instruction set.
template <class Real, std::size_t Dim>
using BallSearch = void(const PointTable<Real, Dim>&, const std::array<Real, Dim>&, Real, std::size_t, BestHits&);

/// Calls `visit(slot, distance squared)` for the `count` points nearest to a wrapped, finite centre, nearest first,
/// until it returns false.
template <class Real, std::size_t Dim>
void visit_nearest(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& centre, std::size_t count,
                   SlotRank rank, BallSearch<Real, Dim>* search, FunctionRef<bool(std::uint32_t, Real)> visit);

/// Calls `visit(slot, distance)` for each extent that a segment touches, nearest first, until it returns false.
template <class Real, std::size_t Dim>
void visit_along(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& from, const std::array<Real, Dim>& to,
                 SlotRank rank, FunctionRef<bool(std::uint32_t, Real)> visit);

inline namespace SHOAL_DETAIL_ISA {

/// Offers `best` every point within `radius`, keyed by its squared distance. `wanted` includes the hits of earlier
/// rounds.
template <class Real, std::size_t Dim>
SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FLATTEN void offer_within(const PointTable<Real, Dim>& table,
                                                             const std::array<Real, Dim>& centre, Real radius,
                                                             std::size_t wanted, BestHits& best) {
    // The keys decide who is a hit. The vector test may round differently, so it is made a little wider.
    const auto widened = [](Real length) {
        return std::nextafter(length * Real{rounding_margin<Real>}, std::numeric_limits<Real>::infinity());
    };
    BallTest test(table, centre, widened(radius));
    const auto offer = [&](Slots slots) {
        std::array<KeyedSlot, std::size_t{TileList::most_tiles} * tile_slots> hits;
        std::size_t count = 0;
        for (const std::uint32_t slot : slots) {
            const std::array<Real, Dim> offset = test.offset_to(slot);
            const Real key = length_squared(offset);
            // A square that overflows a float still has its place among the others in a double.
            hits[count] = {usually(key <= std::numeric_limits<Real>::max()) ? key : length_squared(to_triple(offset)),
                           slot};
            count += key <= radius * radius ? 1 : 0;
        }
        if (const double worst = offer_hits(best, {hits.data(), count}); worst != unbounded) {
            test.radius = std::min(test.radius, widened(static_cast<Real>(std::sqrt(worst))));
        }
        return true;
    };
    Region region = test.region();
    region.most_coincident = static_cast<std::uint32_t>(wanted);
    Scan(table).run(test, region, offer, [&] { return reach_of(test.radius); });
}

/// For a tile, where points in one place are not kept in the order of their ranks, so none of them may be skipped.
template <class Real, std::size_t Dim>
void offer_all_within(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& centre, Real radius,
                      std::size_t /*wanted*/, BestHits& best) {
    offer_within(table, centre, radius, UINT32_MAX, best);
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
