#pragma once

// A lookup is a few contiguous runs of slots, each tested a tile at a time. Hits are packed into a small list
// without branching and visited afterwards, since a branch per candidate would be mispredicted about every third time.

#include <shoal/spatial/detail/index/packing.hpp>
#include <shoal/spatial/detail/index/row_list.hpp>
#include <shoal/spatial/detail/index/short_runs.hpp>
#include <shoal/spatial/detail/index/tile_list.hpp>

#include <concepts>

namespace shoal::detail {

using Slots = std::span<const std::uint32_t>;

/// Calls a visitor that returns nothing, or false to stop. Returns whether to go on.
template <class Visitor, class... Args>
bool visit_and_continue(Visitor& visitor, const Args&... args) {
    if constexpr (std::is_void_v<std::invoke_result_t<Visitor&, const Args&...>>) {
        visitor(args...);
        return true;
    } else {
        return visitor(args...);
    }
}

/// As std::ranges::all_of, which would unroll the visitor.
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

/// An array by slot that a lookup's caller reads for each hit, or none.
class Occupants {
public:
    Occupants() = default;
    template <class Occupant>
    explicit Occupants(const Occupant* by_slot) noexcept
        : bytes_(reinterpret_cast<const std::byte*>(by_slot)), size_(sizeof(Occupant)) {}

    [[gnu::always_inline]] void fetch(std::size_t slot) const noexcept {
        if (size_ != 0) {
            fetch_soon(bytes_ + (slot * size_));
        }
    }

private:
    const std::byte* bytes_ = nullptr;
    std::size_t size_ = 0;
};

/// Marks one of many lookups in the order of the slots, which the hardware's own prefetcher follows.
struct Sweep {
    /// Slots that the lookup leaves out.
    SlotRun skipped;
};

inline namespace SHOAL_DETAIL_ISA {

/// For each step through a list, at its first tile. Never bytes, since a store of those could change anything.
using PassedLanes = std::array<std::uint16_t, TileList::most_tiles>;

/// All are tested before any hit is stored. Some machines keep a load from overtaking a store whose address is not
/// known yet, and each tile would then wait for the test of the one before.
template <SlotTest Test>
PassedLanes test_tiles(const Test& test, const TileList& list) noexcept {
    constexpr std::size_t count = tiles_per_step<Test>;
    PassedLanes passed;
    const auto test_each = [&] {
        for (std::size_t i = 0; i < list.size(); i += count) {
            passed[i] = static_cast<std::uint16_t>(test_step(test, list.step<count>(i)) & list.lanes<count>(i));
        }
    };
    // Two copies, so that the compiler drops the questions about edges from the usual one.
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
    explicit Scan(const PointTable<Real, Dim>& table, Occupants occupants = {}) noexcept
        : table_(table), occupants_(occupants) {}
    Scan(const PointTable<Real, Dim>& table, Sweep sweep) noexcept
        : table_(table), skipped_(sweep.skipped), is_in_sweep_(true) {}

    // NOLINTBEGIN(modernize-use-nodiscard): only a caller with more to scan needs the answer.
    /// Calls `visit(slot)` for each that passes, until it returns false. Says whether it never did.
    bool visit_passing(const SlotTest auto& test, const std::predicate<std::uint32_t> auto& visit) const {
        ShortRuns settled;
        ShortRuns recent;
        if (skipped_.end != 0 || !test_short_runs(test, settled, recent)) {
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

    /// Calls `take(slots)` on those that pass, some at a time, until it returns false. Says whether it never did.
    bool run(const SlotTest auto& test, const Region& region, const std::predicate<Slots> auto& take) const {
        return run(test, region, take, [] { return unbounded; });
    }

    /// After each `take`, hits further than `wanted_radius()` from the region's box may be left out.
    bool run(const SlotTest auto& test, const Region& region, const std::predicate<Slots> auto& take,
             const std::invocable auto& wanted_radius) const {
        std::array<std::uint32_t, std::size_t{TileList::most_tiles + 1} * tile_slots> hits;
        const auto take_hits = [&](const TileList& list) { return take(collect(test, list, hits.data())); };
        return visit_tiles(region, take_hits, wanted_radius);
    }

    // As `run`, but these give `take` the candidates untested.
    bool visit_tiles(const Region& region, const std::predicate<const TileList&> auto& take) const {
        return visit_tiles(region, take, [] { return unbounded; });
    }
    bool visit_tiles(const Region& region, const std::predicate<const TileList&> auto& take,
                     const std::invocable auto& wanted_radius) const {
        TileList::Room room;
        TileList list(room);
        // Most lookups touch a few rows of plain buckets. One that finds otherwise starts again, with the walker.
        const bool walks = !list_at_once(region, list);
        RunWalker walker;
        if (walks) [[unlikely]] {
            walker.start(table_.layers(), Region(region));
            list.clear();
        }

        for (list.close(); take(list); list.close()) {
            if (!walks) [[likely]] {
                return true;
            }
            walker.narrow(wanted_radius());
            const std::span<const SlotRun> runs = walker.next();
            if (runs.empty()) {
                return true;
            }
            list.clear();
            for (const SlotRun run : runs) {
                add_wanted(run, list);
            }
        }
        return false;
    }

    // NOLINTEND(modernize-use-nodiscard)

private:
    static constexpr std::uint32_t most_tiles_at_once = 160;
    static constexpr std::uint32_t most_cached_slots = 32'768;

    template <SlotTest Test>
    static Slots collect(const Test& test, const TileList& list, std::uint32_t* __restrict hits) noexcept {
        const PassedLanes passed = test_tiles(test, list);
        std::size_t count = 0;
        for (std::size_t i = 0; i < list.size(); i += tiles_per_step<Test>) {
            count += pack_slots(passed[i], list.step<tiles_per_step<Test>>(i), hits + count);
        }
        return {hits, count};
    }

    void add_wanted(SlotRun run, TileList& list) const noexcept {
        if (skipped_.end != 0 && run.first < skipped_.end && skipped_.first < run.end) {
            if (run.first < skipped_.first) {
                list.add({run.first, skipped_.first});
            }
            run.first = std::min(skipped_.end, run.end);
        }
        list.add(run);
    }

    /// `marked` is from the buckets that the lookup touches in the first layer.
    [[nodiscard]] bool needs_second_layer(std::uint64_t marked, const Region& region) const noexcept {
        const auto& [first, second] = table_.layers();
        const std::uint32_t strays = first.grid.stray_bucket();
        return second.slot_count != 0 &&
               (marked != 0 || first.slot_count == 0 ||
                (table_.marks().marks_in({strays, strays + 1}) != 0 && first.template reaches_strays<Dim>(region)));
    }
    [[nodiscard]] auto marks_into(std::uint64_t& marked) const noexcept {
        return [&marked, &marks = table_.marks()](BucketRun run) { marked |= marks.empty() ? 0 : marks.marks_in(run); };
    }

    bool test_short_runs(const SlotTest auto& test, ShortRuns& settled, ShortRuns& recent) const noexcept {
        // Its cells would fold anyway, and with both forms of its test the unrolled tiles overflow the registers.
        if (is_at_edge(test)) {
            return false;
        }
        const auto& [first, second] = table_.layers();
        std::uint64_t marked = 0;
        const auto fetch = [this](BucketRun /*buckets*/, std::uint32_t slot) { occupants_.fetch(slot); };
        const auto note = [&](BucketRun buckets, std::uint32_t slot) {
            marks_into(marked)(buckets);
            fetch(buckets, slot);
        };
        return first.slot_count != 0 && settled.test_layer<Dim>(first, test, note) &&
               (!needs_second_layer(marked, test.region()) || recent.test_layer<Dim>(second, test, fetch));
    }

    bool list_at_once(const Region& region, TileList& list) const noexcept {
        const Layer& first = table_.layers()[0];
        std::uint64_t marked = 0;
        if (first.slot_count != 0 && !list_layer(first, region, list, marks_into(marked))) {
            return false;
        }
        if (!needs_second_layer(marked, region)) [[likely]] {
            return true;
        }
        // Copies go to the call, so that the originals can stay in registers.
        TileList longer = list;
        const bool fits = Scan(*this).list_second_layer(Region(region), longer);
        list = longer;
        return fits;
    }

    [[gnu::noinline]] SHOAL_DETAIL_FLATTEN bool list_second_layer(const Region& region, TileList& list) const noexcept {
        return list_layer(table_.layers()[1], region, list, [](BucketRun) {});
    }

    bool list_layer(const Layer& layer, const Region& region, TileList& list,
                    const std::invocable<BucketRun> auto& note) const noexcept {
        RowList<Dim> rows;
        if (!rows.find(layer, region)) {
            return false;
        }
        const bool fetches = !is_in_sweep_ && layer.slot_count > most_cached_slots;
        const std::size_t listed = list.size();
        // A loop of its own is short enough for the rows' misses to overlap, those of the page tables above all.
        std::array<SlotRun, RowList<Dim>::most_runs> runs;
        const Tiles<const Real, Dim> tiles = table_.tiles();
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const SlotRun in_layer = layer.slots_of(rows[row]);
            runs[row] = {layer.first_slot + in_layer.first, layer.first_slot + in_layer.end};
            if (fetches) {
                fetch_soon(tiles.in_tile(runs[row].first / tile_slots, 0));
                // Hits lie around the middle.
                occupants_.fetch(runs[row].first + (runs[row].size() / 4));
                occupants_.fetch(runs[row].end - (runs[row].size() / 4));
            }
        }
        static_assert(most_tiles_at_once + (CrowdTrees::most_plain_slots / tile_slots) < TileList::most_tiles);
        for (std::size_t row = 0; row < rows.size(); ++row) {
            note(rows[row]);
            if (skipped_.end != 0 && skipped_.first == 0 && runs[row].end <= skipped_.end) {
                continue;
            }
            if (runs[row].size() > CrowdTrees::most_plain_slots || list.size() > most_tiles_at_once) [[unlikely]] {
                return false;
            }
            add_wanted(runs[row], list);
        }
        if (fetches && rows.size() > RowList<Dim>::few_rows) {
            fetch_tiles(list, listed);
        }
        return true;
    }

    void fetch_tiles(const TileList& list, std::size_t first) const noexcept {
        const Tiles<const Real, Dim> tiles = table_.tiles();
        for (std::size_t i = first; i < list.size(); ++i) {
            for (std::size_t axis = 0; axis < Dim; axis += cache_line / (tile_slots * sizeof(Real))) {
                fetch_soon(tiles.in_tile(list.tile(i), axis));
            }
        }
    }

    const PointTable<Real, Dim>& table_;
    SlotRun skipped_{0, 0};
    bool is_in_sweep_ = false;
    Occupants occupants_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
