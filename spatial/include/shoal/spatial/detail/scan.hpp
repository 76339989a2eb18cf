#pragma once

// A lookup is a few contiguous runs of slots, each tested a vector at a time. Hits are packed into a small list
// without branching and visited afterwards, since a branch per candidate would be mispredicted about every third time.

#include <shoal/spatial/detail/run_finder.hpp>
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
        std::memcpy(&slots, set_bit_positions[(lanes >> lane) & 255U].data(), sizeof(slots));
        slots += first_slot + lane;
        std::memcpy(hits + std::popcount(lanes & ((1U << lane) - 1)), &slots, sizeof(slots));
    }
    return static_cast<std::size_t>(std::popcount(lanes));
}

/// The slots from `first_slot` on that pass a test, some at a time.
template <class Real, std::size_t Dim, SlotTest Test>
class Scan {
public:
    Scan(const PointTable<Real, Dim>& table, const Test& test, const Region& region,
         std::uint32_t first_slot = 0) noexcept
        : finder_(table.layers(), region), test_(test), first_slot_(first_slot) {
        // The runs lie far apart, so their cache misses should overlap.
        if (table.slot_count() > most_cached_slots) {
            for (const SlotRun run : finder_.runs()) {
                for (const Real* column : coordinates_of(table)) {
                    __builtin_prefetch(column + run.first);
                    __builtin_prefetch(column + run.end);
                }
            }
        }
    }

    /// Calls `take(slots)` until it returns false, and says whether it never did.
    [[gnu::always_inline]] bool run(const std::predicate<Slots> auto& take) {
        std::array<std::uint32_t, most_hits + (2 * load_slack)> hits;
        SlotRun run{0, 0};
        std::size_t next_run = 0;
        for (;;) {
            const std::size_t count = collect(run, next_run, hits.data());
            if (!take(Slots(hits.data(), count))) {
                return false;
            }
            if (count < most_hits) {
                if (!finder_.next()) {
                    return true;
                }
                next_run = 0;
            }
        }
    }

    /// Hits further than this from the region's box may be left out.
    void narrow(double radius) noexcept { finder_.narrow(radius); }

private:
    static constexpr std::size_t most_hits = 256;
    static constexpr std::uint32_t most_cached_slots = 32'768;

    /// Goes on until the list is full or the runs end.
    [[gnu::always_inline]] std::size_t collect(SlotRun& run, std::size_t& next_run,
                                               std::uint32_t* __restrict hits) const noexcept {
        const std::span<const SlotRun> runs = finder_.runs();
        for (std::size_t count = 0;;
             run = {std::max(runs[next_run].first, first_slot_), runs[next_run].end}, ++next_run) {
            for (; run.first < run.end; run.first += Test::width) {
                if (count >= most_hits) [[unlikely]] {
                    return count;
                }
                const unsigned in_run = (1U << std::min(Test::width, run.size())) - 1;
                count += pack_slots<Test::width>(test_(run.first) & in_run, run.first, hits + count);
            }
            if (next_run == runs.size()) {
                return count;
            }
        }
    }

    RunFinder<Dim> finder_;
    const Test& test_;
    std::uint32_t first_slot_;
};

/// Calls `visit(slot)` for each slot from `first_slot` on that passes, until it returns false.
template <class Real, std::size_t Dim, SlotTest Test>
bool visit_passing(const PointTable<Real, Dim>& table, const Test& test,
                   const std::predicate<std::uint32_t> auto& visit, std::uint32_t first_slot = 0) {
    return Scan(table, test, test.region(), first_slot).run([&](Slots slots) { return visit_all(slots, visit); });
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
