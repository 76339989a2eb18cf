#pragma once

// The narrow phase of a lookup: it tests the candidates' tiles, and visits the hits. Hits are packed into a small list
// without branching and visited afterwards, since a branch per candidate would be mispredicted about every third time.

#include <shoal/spatial/detail/index/packing.hpp>
#include <shoal/spatial/detail/index/small_lookup.hpp>
#include <shoal/spatial/detail/index/tile_list.hpp>
#include <shoal/spatial/detail/index/visitor.hpp>

#include <concepts>

namespace shoal::detail {

using Slots = std::span<const std::uint32_t>;

/// Does what std::ranges::all_of does, but without unrolling the visitor.
template <std::unsigned_integral Slot>
bool visit_all(std::span<const Slot> slots, const std::predicate<Slot> auto& visit) {
    for (const Slot slot : slots) { // NOLINT(readability-use-anyofallof)
        __asm__ volatile("");       // Or g++ turns a simple visitor into gathers, and a lookup takes a tenth longer.
        if (!visit(slot)) {
            return false;
        }
    }
    return true;
}

inline namespace SHOAL_DETAIL_ISA {

/// The lanes that passed in each step through a list, at the index of the step's first tile. They are not bytes,
/// because the compiler must assume that a store of a byte changes anything.
using PassedLanes = std::array<std::uint16_t, TileList::most_tiles>;

/// Tests all tiles before any hit is stored. Some processors don't let a load overtake a store whose address is not
/// known yet, and each tile would then wait for the test of the one before.
template <SlotTest Test>
PassedLanes test_tiles(const Test& test, const TileList& list) noexcept {
    constexpr std::size_t count = tiles_per_step<Test>;
    PassedLanes passed;
    const auto test_each = [&] {
        for (std::size_t i = 0; i < list.size; i += count) {
            passed[i] = static_cast<std::uint16_t>(test_step(test, list.step<count>(i)) & list.lanes<count>(i));
        }
    };
    // Both branches are the same, so that the compiler makes a copy with no periodic edges for the usual case.
    if (is_at_edge(test)) [[unlikely]] { // NOLINT(bugprone-branch-clone)
        test_each();
    } else {
        test_each();
    }
    return passed;
}

/// One lookup's pass over the slots. Callers are flattened, so that its state stays in registers.
template <class Real, std::size_t Dim>
class Scan {
public:
    explicit Scan(const PointTable<Real, Dim>& table, ScanOptions options = {}) noexcept
        : table_(table), options_(options) {}

    // NOLINTBEGIN(modernize-use-nodiscard): only a caller with more to scan needs the answer.
    /// Calls `visit(slot)` for each slot that passes. Returns false as soon as that does.
    bool visit_passing(const SlotTest auto& test, const std::predicate<std::uint32_t> auto& visit) const {
        SmallLookup settled;
        SmallLookup recent;
        if (options_.skipped.end != 0 || !try_small_lookup(test, settled, recent)) {
            return run(test, test.region(), [&](Slots slots) { return visit_all(slots, visit); });
        }
        do {
            while (!settled.empty()) {
                if (!visit(settled.pop())) {
                    return false;
                }
            }
            settled = std::exchange(recent, {});
        } while (!settled.empty());
        return true;
    }

    /// Calls `take(slots)` with the slots that pass, some at a time. Returns false as soon as that does.
    bool run(const SlotTest auto& test, const Region& region, const std::predicate<Slots> auto& take) const {
        return run(test, region, take, [] { return unbounded; });
    }

    /// After each `take`, hits further than `wanted_radius()` from the region's box may be left out.
    bool run(const SlotTest auto& test, const Region& region, const std::predicate<Slots> auto& take,
             const std::invocable auto& wanted_radius) const {
        return visit_tiles(region, [&](const TileList& list) { return run_list(test, list, take); }, wanted_radius);
    }
    /// The same for tiles that are listed already.
    static bool run_list(const SlotTest auto& test, const TileList& list, const std::predicate<Slots> auto& take) {
        std::array<std::uint32_t, std::size_t{TileList::most_tiles + 1} * tile_slots> hits;
        return take(collect(test, list, hits.data()));
    }

    // As `run`, but these give `take` the candidates untested.
    bool visit_tiles(const Region& region, const std::predicate<const TileList&> auto& take) const {
        return visit_tiles(region, take, [] { return unbounded; });
    }
    bool visit_tiles(const Region& region, const std::predicate<const TileList&> auto& take,
                     const std::invocable auto& wanted_radius) const {
        TileFinder finder(table_, Region(region), ScanOptions(options_)); // Copies let the originals stay in registers.
        while (take(finder.list())) {
            if (!finder.may_have_more() || !finder.advance(wanted_radius())) [[likely]] {
                return true;
            }
        }
        return false;
    }
    // NOLINTEND(modernize-use-nodiscard)

private:
    template <SlotTest Test>
    static Slots collect(const Test& test, const TileList& list, std::uint32_t* __restrict hits) noexcept {
        const PassedLanes passed = test_tiles(test, list);
        std::size_t count = 0;
        for (std::size_t i = 0; i < list.size; i += tiles_per_step<Test>) {
            count += pack_slots(passed[i], list.step<tiles_per_step<Test>>(i), hits + count);
        }
        return {hits, count};
    }

    bool try_small_lookup(const SlotTest auto& test, SmallLookup& settled, SmallLookup& recent) const noexcept {
        // Cells at a periodic edge fold anyway, and the test's second form would make the unrolled tiles spill
        // registers.
        if (is_at_edge(test)) {
            return false;
        }
        const auto& [first, second] = table_.layers();
        std::uint64_t marked = 0;
        const auto fetch = [this](BucketRun /*buckets*/, std::uint32_t slot) { options_.payloads.fetch(slot); };
        const auto note = [&](BucketRun buckets, std::uint32_t slot) {
            marked |= table_.marks().empty() ? 0 : table_.marks().marks_in(buckets);
            fetch(buckets, slot);
        };
        return first.slot_count != 0 && settled.test_layer<Dim>(first, test, note) &&
               (!table_.needs_second_layer(marked, test.region()) || recent.test_layer<Dim>(second, test, fetch));
    }

    const PointTable<Real, Dim>& table_;
    ScanOptions options_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
