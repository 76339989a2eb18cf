#pragma once

#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/detail/iteration/row_mask.hpp>

namespace shoal::detail {

/// The part of a filter that differs between the rows of one archetype: sparse components and ticks. A row's tick
/// passes if its stamp is greater than `since`.
class RowSelector {
public:
    /// How many blocks `live_blocks` tests at once.
    static constexpr std::size_t window = 64;

    /// Comes after `match.update`, and is free if the world's structure is as it was.
    void update(const Storage& storage, const RowFilter& filter, const Match& match) {
        if (version_ != storage.structure_version()) {
            rescan(storage, filter, match);
        }
    }

    /// If not, every row passes.
    [[nodiscard]] bool is_needed() const noexcept { return is_needed_; }

    /// Bit i is clear if no row of block `first + i` passes. It reads no row.
    [[nodiscard]] std::uint64_t live_blocks(const MatchedArchetype& matched, std::size_t first, std::size_t count,
                                            const Since& since) const noexcept;
    [[nodiscard]] RowMask select(const MatchedArchetype& matched, std::size_t block, const Since& since) const noexcept;

private:
    [[nodiscard]] RowMask select_newer(const MatchedArchetype& matched, std::size_t block, Stamp since) const noexcept;

    struct SparseTest {
        const SparseSet* set;
        bool is_required;
        /// The stamp column that must be newer, or `not_found`.
        std::uint32_t stamps;
    };

    struct StampTest {
        TypeId component;
        Detect kind;
    };

    void rescan(const Storage& storage, const RowFilter& filter, const Match& match);
    void find_candidates(const Storage& storage, const Match& match);

    std::uint64_t version_ = 0;
    bool is_needed_ = false;
    /// A required sparse type has no value at all.
    bool is_hopeless_ = false;
    std::vector<StampTest> stamp_tests_;
    std::vector<SparseTest> sparse_tests_;
    /// By the block's number in the match, the rows of a required sparse set. Empty unless one is small.
    std::vector<RowMask> candidates_;
};

/// Calls `visit(block)` for those in [first, last) that `live(first of a window, its length)` has a bit for.
void for_each_live_block(std::size_t first, std::size_t last, const std::invocable<std::size_t, std::size_t> auto& live,
                         const std::invocable<std::size_t> auto& visit) {
    for (; first < last; first += RowSelector::window) {
        for_each_bit(live(first, std::min(RowSelector::window, last - first)), first, visit);
    }
}

} // namespace shoal::detail
