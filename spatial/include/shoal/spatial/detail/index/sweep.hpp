#pragma once

// A lookup around every slot in turn. Consecutive slots lie close together, so a few at a time share one broad phase.

#include <shoal/spatial/detail/index/scan.hpp>

namespace shoal::detail {

/// Whether each pair is visited from both ends, or only from its lower slot.
enum class PairEnds : std::uint8_t { both, lower };

inline namespace SHOAL_DETAIL_ISA {

/// `test_around(table, slot)` gives the test for a slot's pairs, and `visitor_for(slot, test)` the function that takes
/// their other slots. One that returns false ends that slot's calls if both ends are visited, and otherwise the sweep.
template <PairEnds Ends, class Real, std::size_t Dim, class TestAround, class VisitorFor>
class Sweep {
public:
    Sweep(std::integral_constant<PairEnds, Ends> /*ends*/, const PointTable<Real, Dim>& table,
          const TestAround& test_around, const VisitorFor& visitor_for) noexcept
        : table_(table), test_around_(test_around), visitor_for_(visitor_for) {}

    void run(std::uint32_t first, std::uint32_t last) const {
        while (first < last) {
            if (table_.is_erased(first)) {
                ++first;
                continue;
            }
            Region region = test_around_(table_, first).region();
            const std::uint32_t end = extend(region, first, std::min(last, first + most_sharing));
            if (!(end - first >= fewest_sharing ? visit_together({first, end}, region) : visit_apart({first, end}))) {
                return;
            }
            first = end;
        }
    }

private:
    static constexpr std::uint32_t fewest_sharing = 3;
    static constexpr std::uint32_t most_sharing = 16;

    /// Widens the region of the first slot over the next ones, by at most its radius. Returns the slot after them.
    std::uint32_t extend(Region& region, std::uint32_t first, std::uint32_t last) const noexcept {
        for (++first; first < last && !table_.is_erased(first); ++first) {
            const Bounds next = test_around_(table_, first).region().box;
            Bounds both = region.box;
            bool is_close = true;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                both.low[axis] = std::min(both.low[axis], next.low[axis]);
                both.high[axis] = std::max(both.high[axis], next.high[axis]);
                is_close &= both.high[axis] - both.low[axis] < region.radius;
            }
            if (!is_close) {
                break;
            }
            region.box = both;
        }
        return first;
    }

    [[nodiscard]] bool visit_together(SlotRun slots, const Region& region) const {
        const SlotRun skipped{0, Ends == PairEnds::lower ? slots.first + 1 : 0};
        const TileFinder finder(table_, region, {.skipped = skipped, .is_in_sweep = true});
        if (finder.may_have_more()) [[unlikely]] {
            return visit_apart(slots);
        }
        for (std::uint32_t slot = slots.first; slot < slots.end; ++slot) {
            const auto test = test_around_(table_, slot);
            const auto visit_other = [&, visit = visitor_for_(slot, test)](std::uint32_t other) {
                return (Ends == PairEnds::lower ? other <= slot : other == slot) || visit(other);
            };
            const auto visit_hits = [&](Slots hits) { return visit_all(hits, visit_other); };
            if (!Scan<Real, Dim>::run_list(test, finder.list(), visit_hits) && Ends == PairEnds::lower) {
                return false;
            }
        }
        return true;
    }

    [[nodiscard]] bool visit_apart(SlotRun slots) const {
        for (std::uint32_t slot = slots.first; slot < slots.end; ++slot) {
            const auto test = test_around_(table_, slot);
            const SlotRun skipped{Ends == PairEnds::lower ? 0 : slot, slot + 1};
            const Scan scan(table_, {.skipped = skipped, .is_in_sweep = true});
            if (!scan.visit_passing(test, visitor_for_(slot, test)) && Ends == PairEnds::lower) {
                return false;
            }
        }
        return true;
    }

    const PointTable<Real, Dim>& table_;
    const TestAround& test_around_;
    const VisitorFor& visitor_for_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
