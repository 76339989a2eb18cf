#pragma once

// A lookup is a few contiguous runs of slots, each tested a vector at a time. Hits are packed into a small list
// without branching and visited afterwards, since a branch per candidate would be mispredicted about every third time.

#include <shoal/spatial/detail/run_walker.hpp>
#include <shoal/spatial/detail/slot_tests.hpp>

#include <bit>
#include <concepts>
#include <cstring>

namespace shoal::detail {

/// For each 8-bit mask, the positions of its set bits.
alignas(cache_line) extern const std::array<std::array<std::uint32_t, 8>, 256> set_bit_positions;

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
bool visit_all(Slots slots, const std::predicate<std::uint32_t> auto& visit) {
    for (const std::uint32_t slot : slots) { // NOLINT(readability-use-anyofallof)
        if (!visit(slot)) {
            return false;
        }
    }
    return true;
}

inline namespace SHOAL_DETAIL_ISA {

/// Writes the slots of the set lanes, and some rubbish after them. Returns how many are set.
template <std::uint32_t Width>
std::size_t pack_slots(unsigned lanes, std::uint32_t first_slot, std::uint32_t* __restrict hits) noexcept {
    using Eight = std::uint32_t __attribute__((vector_size(32)));
    for (std::uint32_t lane = 0; lane < Width; lane += 8) {
        Eight slots;
        std::memcpy(&slots, set_bit_positions[Width <= 8 ? lanes : (lanes >> lane) & 255U].data(), sizeof(slots));
        slots += first_slot + lane;
        std::memcpy(hits + std::popcount(lanes & ((1U << lane) - 1)), &slots, sizeof(slots));
    }
    return static_cast<std::size_t>(std::popcount(lanes));
}

/// One lookup's pass over the slots from `first_slot` on. Callers are flattened, so that its state stays in registers.
template <class Real, std::size_t Dim>
class Scan {
public:
    /// `occupants` is what the caller reads for each hit, by slot.
    template <class Occupant>
    Scan(const PointTable<Real, Dim>& table, const Occupant* occupants, std::uint32_t first_slot = 0) noexcept
        : table_(table), first_slot_(first_slot), occupants_(reinterpret_cast<const std::byte*>(occupants)),
          occupant_size_(sizeof(Occupant)) {}
    explicit Scan(const PointTable<Real, Dim>& table, std::uint32_t first_slot = 0) noexcept
        : Scan(table, table.column(0), first_slot) {}

    // NOLINTBEGIN(modernize-use-nodiscard): only a caller with more to scan needs the answer.
    /// Calls `visit(slot)` for each that passes, until it returns false. Says whether it never did.
    bool visit_passing(const SlotTest auto& test, const std::predicate<std::uint32_t> auto& visit) const {
        return run(test, test.region(), [&](Slots slots) { return visit_all(slots, visit); });
    }

    /// Calls `take(slots)` on those that pass, some at a time, until it returns false. Says whether it never did.
    bool run(const SlotTest auto& test, const Region& region, const std::predicate<Slots> auto& take) const {
        return run(test, region, take, [] { return unbounded; });
    }

    /// After each `take`, hits further than `wanted_radius()` from the region's box may be left out.
    bool run(const SlotTest auto& test, const Region& region, const std::predicate<Slots> auto& take,
             const std::invocable auto& wanted_radius) const {
        std::array<std::uint32_t, most_hits + (2 * load_slack)> hits;
        std::size_t count = 0;
        // Most lookups touch a few rows of plain buckets. One that finds otherwise starts again, with the walker.
        const bool walks = !collect_at_once(test, region, hits.data(), count);
        RunWalker walker;
        if (walks) [[unlikely]] {
            walker.start(table_.layers(), Region(region));
            count = 0;
        }
        while (take(Slots(hits.data(), count))) {
            if (!walks) [[likely]] {
                return true;
            }
            walker.narrow(wanted_radius());
            const std::span<const SlotRun> runs = walker.next();
            if (runs.empty()) {
                return true;
            }
            count = 0;
            for (const SlotRun run : runs) {
                count += collect(test, run, hits.data() + count);
            }
        }
        return false;
    }

    // NOLINTEND(modernize-use-nodiscard)

private:
    static constexpr std::size_t most_hits = RunWalker::most_slots;
    static constexpr std::uint32_t most_rows = 64;
    static constexpr std::uint32_t most_cached_slots = 32'768;

    /// It tests a vector even of an empty run, which costs less than asking.
    template <SlotTest Test>
    std::size_t collect(const Test& test, SlotRun run, std::uint32_t* __restrict hits) const noexcept {
        std::size_t count = 0;
        if (first_slot_ != 0) {
            run.first = std::clamp(first_slot_, run.first, run.end);
        }
        do {
            const unsigned in_run = (1U << std::min(Test::width, run.size())) - 1;
            count += pack_slots<Test::width>(test(run.first) & in_run, run.first, hits + count);
            run.first += Test::width;
        } while (run.first < run.end);
        return count;
    }

    bool collect_at_once(const SlotTest auto& test, const Region& region, std::uint32_t* __restrict hits,
                         std::size_t& count) const noexcept {
        const auto& [first, second] = table_.layers();
        const BucketMarks& marks = table_.marks();
        std::uint64_t marked = 0;
        const auto note_marks = [&](BucketRun run) { marked |= marks.empty() ? 0 : marks.marks_in(run); };
        if (first.slot_count != 0 && !collect_layer(first, test, region, hits, count, note_marks)) {
            return false;
        }
        if (second.slot_count == 0) {
            return true;
        }
        const std::uint32_t strays = first.grid.stray_bucket();
        const bool needs_second =
            marked != 0 || first.slot_count == 0 ||
            (marks.marks_in({strays, strays + 1}) != 0 && first.template reaches_strays<Dim>(region));
        return !needs_second || collect_layer(second, test, region, hits, count, [](BucketRun) {});
    }

    bool collect_layer(const Layer& layer, const SlotTest auto& test, const Region& region,
                       std::uint32_t* __restrict hits, std::size_t& count,
                       const std::invocable<BucketRun> auto& note) const noexcept {
        const BucketRanges ranges = layer.grid.ranges<Dim>(region);
        if (std::uint64_t{ranges[1].length} * ranges[2].length > most_rows) {
            return false;
        }
        if (layer.slot_count > most_cached_slots) {
            fetch_ahead(layer, ranges);
        }
        const auto add = [&](BucketRun buckets) {
            const SlotRun run = layer.slots_of(buckets);
            if (run.size() > CrowdTrees::most_plain_slots || count + run.size() > most_hits) [[unlikely]] {
                return false;
            }
            count += collect(test, {layer.first_slot + run.first, layer.first_slot + run.end}, hits + count);
            note(buckets);
            return true;
        };
        const std::uint32_t strays = layer.grid.stray_bucket();
        return layer.visit_rows<Dim>(ranges, add) &&
               (!layer.has_strays || !layer.reaches_strays<Dim>(region) || add({strays, strays + 1}));
    }

    /// The runs lie far apart, so their cache misses should overlap.
    void fetch_ahead(const Layer& layer, const BucketRanges& ranges) const noexcept {
        const auto fetch = [&](BucketRun buckets) {
            const SlotRun run = layer.slots_of(buckets);
            for (const std::uint32_t slot : {run.first, run.first + (run.size() / 2), run.end}) {
                for (const Real* column : coordinates_of(table_)) {
                    fetch_soon(column + layer.first_slot + slot);
                }
            }
            // Hits lie around the middle.
            for (const std::uint32_t slot : {run.first + (run.size() / 4), run.end - (run.size() / 4)}) {
                fetch_soon(occupants_ + ((layer.first_slot + slot) * occupant_size_));
            }
            return true;
        };
        static_cast<void>(layer.visit_rows<Dim>(ranges, fetch));
    }

    const PointTable<Real, Dim>& table_;
    std::uint32_t first_slot_;
    const std::byte* occupants_;
    std::size_t occupant_size_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
