#pragma once

// Many lookups in one call. Alone, a small lookup ends in a mispredicted loop over its hits, so the next can't start
// until it is done. Here a few dozen are tested before any hit is visited: their waits for memory overlap, and one loop
// visits all their hits.

#include <shoal/kernel/detail/iteration/row_mask.hpp>
#include <shoal/spatial/detail/index/scan.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Real, std::size_t Dim>
class LookupBatch {
public:
    // NOLINTNEXTLINE(*-member-init, clang-analyzer-optin.cplusplus.UninitializedObject): each batch fills the rest.
    LookupBatch(const PointTable<Real, Dim>& table, SlotPayloads payloads) noexcept
        : table_(table), payloads_(payloads) {}

    /// Calls `visit(nth, slot)` for the slots that pass each `test_of(nth)`, in the order of single lookups, until it
    /// returns false. A lookup finds nothing unless `may_find(nth)`.
    void run(std::size_t count, const std::predicate<std::size_t> auto& may_find,
             const std::invocable<std::size_t> auto& test_of,
             const std::predicate<std::size_t, std::uint32_t> auto& visit) {
        for (std::size_t first = 0; first < count; first += size) {
            const auto end = static_cast<std::uint32_t>(std::min<std::size_t>(size, count - first));
            const std::uint64_t large = test_small(
                end, [&](std::size_t nth) { return may_find(first + nth); },
                [&](std::size_t nth) { return test_of(first + nth); });
            for (std::uint32_t next = 0; next < end;) {
                const auto next_large = next + static_cast<std::uint32_t>(std::countr_zero(large >> next));
                for (const Hit hit : list(next, std::min(end, next_large))) {
                    __asm__ volatile(""); // As in `visit_all`.
                    const std::uint32_t nth = hit / 64 % size;
                    if (!visit(first + nth, SmallLookup::slot_at(hit % 64, batch_.runs[hit / 64 / size][nth].starts))) {
                        return;
                    }
                }
                if (next < end && next == next_large) {
                    const std::size_t nth = first + next++;
                    const auto test = test_of(nth);
                    const auto visit_slot = [&](std::uint32_t slot) { return visit(nth, slot); };
                    if (!Scan(table_, {.payloads = payloads_}).run(test, test.region(), [&](Slots slots) {
                            return visit_all(slots, visit_slot);
                        })) {
                        return;
                    }
                }
            }
        }
    }

private:
    /// From its high bits down: the layer, the lookup, and the bit among that lookup's hits.
    using Hit = std::uint32_t;

    static constexpr std::uint32_t size = RunBatch::size;
    static constexpr std::uint32_t hits_per_list = 256;
    /// So many hits of a lookup are listed whether it has them or not, which takes less time than a branch.
    static constexpr std::uint32_t usual_hits = 4;

    void set_box(std::size_t nth, const Bounds& box) noexcept {
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            batch_.low[axis][nth] = box.low[axis];
            batch_.high[axis][nth] = box.high[axis];
        }
    }

    /// Returns a bit for each lookup that is too large to be tested here.
    std::uint64_t test_small(std::uint32_t count, const auto& may_find, const auto& test_of) {
        std::uint64_t large = 0;
        std::uint64_t wanted = low_bits(count);
        for (std::uint32_t nth = 0; nth < size; ++nth) {
            if (nth < count && may_find(nth)) [[likely]] {
                const auto test = test_of(nth);
                set_box(nth, test.region().box);
                batch_.radius = test.region().radius;
                large |= is_at_edge(test) ? std::uint64_t{1} << nth : 0;
            } else {
                set_box(nth, {});
                wanted &= ~(std::uint64_t{1} << nth);
            }
        }
        hits_in_ = {};
        if (wanted == 0) {
            return 0;
        }
        batch_.large = large;
        batch_.find_runs(table_, count);
        for (std::size_t layer = 0; layer < hits_in_.size(); ++layer) {
            for_each_bit(wanted & (layer == 0 ? ~batch_.large : batch_.needs_second_layer), 0, [&](std::size_t nth) {
                const auto test = test_of(nth);
                if (is_at_edge(test)) {
                    __builtin_unreachable(); // It is large, and so the test needs no second form.
                }
                const TwoRuns& runs = batch_.runs[layer][nth];
                payloads_.fetch(runs.starts[0]);
                payloads_.fetch(runs.starts[1]);
                hits_in_[layer][nth] = SmallLookup::hits_in(runs, test);
            });
        }
        return batch_.large & wanted;
    }

    /// Lists the hits of some small lookups before `end`, and moves `next` past them.
    std::span<const Hit> list(std::uint32_t& next, std::uint32_t end) noexcept {
        Hit* listed = hits_.data();
        for (; next < end && listed < &hits_[hits_per_list]; ++next) {
            listed = append<usual_hits>(hits_in_[0][next], next * 64, listed);
            listed = append<1>(hits_in_[1][next], (size + next) * 64, listed);
        }
        return {hits_.data(), listed};
    }

    template <std::uint32_t Step>
    static Hit* append(std::uint64_t hits, Hit first, Hit* listed) noexcept {
        Hit* const end = listed + std::popcount(hits);
        do {
            for (std::uint32_t i = 0; i < Step; ++i, hits &= hits - 1) {
                __asm__ volatile("" : "+r"(hits)); // Or g++ tests for zero after all, and builds vectors lane by lane.
                *listed++ = first + static_cast<Hit>(std::countr_zero(hits | (std::uint64_t{1} << 63U)));
            }
        } while (hits != 0);
        return end;
    }

    const PointTable<Real, Dim>& table_;
    SlotPayloads payloads_;
    RunBatch batch_;
    /// By layer.
    std::array<std::array<std::uint64_t, size>, 2> hits_in_;
    std::array<Hit, hits_per_list + (2 * SmallLookup::most_hits) + usual_hits> hits_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
