#pragma once

// A radius lookup around every point. Consecutive slots lie close together, so a group of them shares one search: its
// candidates are copied side by side once, and each of its points then tests them in one loop with no ends of runs.

#include <shoal/spatial/detail/scan.hpp>

namespace shoal::detail {

/// Whether each pair is visited from both ends, or only from its lower slot.
enum class PairEnds : std::uint8_t { both, lower };

inline namespace SHOAL_DETAIL_ISA {

/// Points that may be within a radius of a box that lies clear of the periodic edges.
template <class Real, std::size_t Dim>
struct NearBoxTest {
    using Vector = TileVector<Real>;

    [[nodiscard]] Region region() const noexcept {
        return {.box = {to_triple(low), to_triple(high)}, .radius = reach_of(radius)};
    }

    /// No gap is longer than from a point in the box, so no neighbour of one fails.
    unsigned operator()(TilePart part) const noexcept {
        Vector sum(0);
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const Vector x = load_axis(tiles, part, axis);
            const Vector gap = x - xsimd::min(xsimd::max(x, Vector(low[axis])), Vector(high[axis]));
            sum = xsimd::fma(gap, gap, sum);
        }
        return lane_bits(sum <= Vector(radius * radius * Real{rounding_margin<Real>}));
    }

    Tiles<const Real, Dim> tiles;
    std::array<Real, Dim> low;
    std::array<Real, Dim> high;
    Real radius;
};

template <class Real, std::size_t Dim, PairEnds Ends>
class PairScan {
    using Point = std::array<Real, Dim>;

public:
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): each group fills the candidates.
    PairScan(const PointTable<Real, Dim>& table, Real radius) noexcept : table_(table), radius_(radius) {}

    /// Calls `visit(slot, other slot, offset)` for the slots in [first, last). False ends one slot's calls if both ends
    /// are visited, and otherwise the scan, which then returns false.
    SHOAL_DETAIL_FLATTEN bool run(std::uint32_t first, std::uint32_t last,
                                  const std::predicate<std::uint32_t, std::uint32_t, const Point&> auto& visit) {
        while (first < last) {
            if (table_.is_erased(first)) {
                ++first;
                continue;
            }
            NearBoxTest<Real, Dim> box{table_.tiles(), table_.point(first), table_.point(first), radius_};
            const SlotRun group{first, grow_group(first, last, box)};
            const bool shares =
                group.size() >= smallest_group && edges_reached(table_, box.region()) == 0 && gather(group, box);
            for (; first < group.end; ++first) {
                const bool goes_on = shares ? visit_candidates(first - group.first, visit) : visit_alone(first, visit);
                if (!goes_on && Ends == PairEnds::lower) {
                    return false;
                }
            }
        }
        return true;
    }

private:
    static constexpr std::uint32_t width = xsimd::batch<Real>::size;
    static constexpr std::uint32_t smallest_group = 3;
    static constexpr std::uint32_t largest_group = 32;

    static constexpr std::size_t most_candidates = 1024;
    static constexpr std::uint32_t step = HitPacker::step;

    /// Returns the group's end.
    std::uint32_t grow_group(std::uint32_t first, std::uint32_t last, NearBoxTest<Real, Dim>& box) const noexcept {
        const Real longest_side = Real{1.5} * radius_;
        std::uint32_t slot = first + 1;
        for (; slot < std::min(last, first + largest_group) && !table_.is_erased(slot); ++slot) {
            Point low;
            Point high;
            bool fits = true;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                low[axis] = std::min(box.low[axis], box.tiles.at(slot, axis));
                high[axis] = std::max(box.high[axis], box.tiles.at(slot, axis));
                fits &= high[axis] - low[axis] <= longest_side;
            }
            if (!fits) {
                break;
            }
            box.low = low;
            box.high = high;
        }
        return slot;
    }

    /// The group itself comes first. False if there are too many.
    bool gather(SlotRun group, const NearBoxTest<Real, Dim>& box) noexcept {
        std::size_t count = 0;
        for (std::uint32_t slot = group.first; slot < group.end; ++slot) {
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                candidates_[axis][count] = box.tiles.at(slot, axis);
            }
            slots_[count++] = slot;
        }
        count_ = group.size();
        const bool fits = Scan(table_, Ends == PairEnds::lower ? group.end : 0)
                              .visit_tiles(
                                  box.region(), [&](const TileList& list) { return copy_passing(box, list); },
                                  [] { return unbounded; });
        count = count_;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            std::fill_n(&candidates_[axis][count], step, std::numeric_limits<Real>::quiet_NaN());
        }
        // The search has found the group again.
        for (std::size_t i = group.size(); fits && i < count; ++i) {
            candidates_[0][i] =
                slots_[i] - group.first < group.size() ? std::numeric_limits<Real>::quiet_NaN() : candidates_[0][i];
        }
        return fits;
    }

    bool copy_passing(const NearBoxTest<Real, Dim> box, const TileList& list) noexcept {
        const PassedLanes all_passed = test_tiles(box, list);
        std::size_t count = count_;
        for (std::uint32_t i = 0; i < list.size(); ++i) {
            if (count + tile_slots > most_candidates) [[unlikely]] {
                return false;
            }
            const std::uint32_t tile = list.tile(i);
            const unsigned passed = all_passed[i];
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                pack_numbers(passed, box.tiles.in_tile(tile, axis), &candidates_[axis][count]);
            }
            count += pack_slots(passed, tile * tile_slots, &slots_[count]);
        }
        count_ = static_cast<std::uint32_t>(count);
        return true;
    }

    [[nodiscard]] bool visit_candidates(std::uint32_t member, const auto& visit) const {
        using Vector = xsimd::batch<Real>;
        Point centre;
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            centre[axis] = candidates_[axis][member];
        }
        const auto test = [&, limit = Vector(radius_ * radius_)](std::size_t first) {
            return lane_bits(sum_of_squares<Dim>([&](std::size_t axis) {
                                 return Vector(centre[axis]) - Vector::load_aligned(&candidates_[axis][first]);
                             }) <= limit);
        };
        const auto test_step = [&](std::size_t first, std::uint64_t skipped) {
            HitPacker::Masks masks{};
#pragma GCC unroll 16
            for (std::uint32_t lane = 0; lane < step; lane += width) {
                const unsigned passed = test(first + lane) & ~static_cast<unsigned>(skipped >> lane);
                masks[lane / HitPacker::lanes_per_mask] |= passed << (lane % HitPacker::lanes_per_mask);
            }
            return masks;
        };
        std::uint64_t skipped = Ends == PairEnds::lower ? (std::uint64_t{2} << member) - 1 : std::uint64_t{1} << member;
        std::array<HitPacker::Hit, most_candidates + step> hits;
        HitPacker packer(hits.data());
        // Hits are stored a step late. Some machines let no load overtake a store until it is known where that goes.
        HitPacker::Masks masks = test_step(0, skipped);
        for (std::size_t first = step, end = count_; first < end; first += step) {
            skipped = step < largest_group ? skipped >> step : 0;
            packer.add(std::exchange(masks, test_step(first, skipped)));
        }
        packer.add(masks);
        return visit_all(packer.hits(), [&](std::size_t hit) {
            Point offset;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                offset[axis] = candidates_[axis][hit] - centre[axis];
            }
            return visit(slots_[member], slots_[hit], offset);
        });
    }

    [[nodiscard]] bool visit_alone(std::uint32_t slot, const auto& visit) const {
        const BallTest test(table_, table_.point(slot), radius_);
        const auto visit_other = [&](std::uint32_t other) {
            return other == slot || visit(slot, other, test.offset_to(other));
        };
        return Scan(table_, Ends == PairEnds::lower ? slot + 1 : 0).visit_passing(test, visit_other);
    }

    const PointTable<Real, Dim>& table_;
    Real radius_;
    std::uint32_t count_ = 0;
    alignas(cache_line) std::array<std::array<Real, most_candidates + step>, Dim> candidates_;
    std::array<std::uint32_t, most_candidates> slots_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
