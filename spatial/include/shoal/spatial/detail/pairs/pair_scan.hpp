#pragma once

// Visits all pairs within a radius, by a lookup around every point. A group of neighbouring slots shares its
// candidates.

#include <shoal/spatial/detail/index/scan.hpp>
#include <shoal/spatial/detail/pairs/candidates.hpp>

namespace shoal::detail {

/// Whether each pair is visited from both ends, or only from its lower slot.
enum class PairEnds : std::uint8_t { both, lower };

inline namespace SHOAL_DETAIL_ISA {

/// A point's tag is its index if the table's tiles have those, and otherwise its slot.
template <class Real, std::size_t Dim, PairEnds Ends, bool HasIndicesInTiles>
class PairScan {
    using Point = std::array<Real, Dim>;
    using Group = SlotGroup<Real, Dim>;

public:
    // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): each group fills the candidates.
    PairScan(const PointTable<Real, Dim>& table, Real radius) noexcept : table_(table), radius_(radius) {}

    /// Calls `visit(tag, other tag, offset)` for the slots in [first, last). False ends one slot's calls if both ends
    /// are visited, and otherwise the scan, which then returns false.
    SHOAL_DETAIL_FLATTEN bool run(std::uint32_t first, std::uint32_t last,
                                  const std::predicate<std::uint32_t, std::uint32_t, const Point&> auto& visit) {
        while (first < last) {
            if (table_.is_erased(first)) {
                ++first;
                continue;
            }
            const Group group(table_, {first, last}, radius_);
            const bool shares =
                group.is_worth_sharing() && edges_reached(table_, group.box.region()) == 0 && gather(group);
            for (; first < group.slots.end; ++first) {
                const bool goes_on =
                    shares ? visit_shared(first - group.slots.first, visit) : visit_alone(first, visit);
                if (!goes_on && Ends == PairEnds::lower) {
                    return false;
                }
            }
        }
        return true;
    }

private:
    [[nodiscard]] std::uint32_t tag_of(std::uint32_t slot) const noexcept {
        if constexpr (HasIndicesInTiles) {
            return table_.tiles().index(slot);
        } else {
            return slot;
        }
    }

    /// False if there are too many.
    bool gather(const Group& group) noexcept {
        candidates_.clear();
        for (std::uint32_t slot = group.slots.first; slot < group.slots.end; ++slot) {
            candidates_.add_member(group.box.tiles.point(slot), tag_of(slot));
        }
        [[maybe_unused]] const Tiles<const Real, Dim> tiles = group.box.tiles;
        const auto pack_tags = [=](unsigned lanes, auto step, std::uint32_t* tags) {
            if constexpr (HasIndicesInTiles) {
                pack_column(lanes, tiles, step, Dim, tags);
            } else {
                pack_slots(lanes, step, tags);
            }
        };
        const SlotRun skipped{Ends == PairEnds::lower ? 0 : group.slots.first, group.slots.end};
        const bool fits = Scan(table_, {.skipped = skipped, .is_in_sweep = true})
                              .visit_tiles(group.box.region(), [&](const TileList& list) {
                                  return candidates_.add_passing(group.box, list, pack_tags);
                              });
        candidates_.close();
        return fits;
    }

    [[nodiscard]] bool visit_shared(std::uint32_t member, const auto& visit) const {
        const std::uint32_t skipped = Ends == PairEnds::lower ? (2U << member) - 1 : 1U << member;
        return candidates_.visit_near(member, skipped, radius_,
                                      [&, own = candidates_.tag(member)](std::uint32_t other, const Point& offset) {
                                          return visit(own, other, offset);
                                      });
    }

    [[nodiscard]] bool visit_alone(std::uint32_t slot, const auto& visit) const {
        const BallTest test(table_, table_.point(slot), radius_);
        const auto visit_other = [&, own = tag_of(slot)](std::uint32_t other) {
            return other == slot || visit(own, tag_of(other), test.offset_to(other));
        };
        return Scan(table_, {.skipped = {0, Ends == PairEnds::lower ? slot + 1 : 0}, .is_in_sweep = true})
            .visit_passing(test, visit_other);
    }

    Candidates<Real, Dim> candidates_;
    const PointTable<Real, Dim>& table_;
    Real radius_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
