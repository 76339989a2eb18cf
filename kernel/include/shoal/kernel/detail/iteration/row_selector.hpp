#pragma once

#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/detail/iteration/row_mask.hpp>
#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/kernel/detail/ticks/readers.hpp>

namespace shoal::detail {

class SparseSet;

/// The part of a filter that differs between the rows of one archetype: sparse components and ticks. A row's tick
/// passes if its stamp is greater than `since`.
class RowSelector {
public:
    /// How many blocks `live_blocks` tests at once.
    static constexpr std::size_t window = 64;

    /// Comes after `match.update`, and is free if the world's structure is as it was.
    void update(const Storage& storage, const RowFilter& filter, const Match& match);

    /// If not, every row passes.
    [[nodiscard]] bool is_needed() const noexcept { return is_needed_; }

    /// True only if no row of the match passes. It reads nothing of any archetype.
    [[nodiscard]] bool passes_none(const Since& since) const noexcept;
    /// Calls `visit(archetype, its block)`, in order, for those of the match's blocks [first, last) that may have a row
    /// that passes.
    void visit_live(const Match& match, std::size_t first, std::size_t last, const Since& since,
                    FunctionRef<void(const MatchedArchetype&, std::size_t)> visit) const;
    /// Bit i is clear if no row of block `first + i` passes. It reads no row.
    [[nodiscard]] std::uint64_t live_blocks(const MatchedArchetype& matched, std::size_t first, std::size_t count,
                                            const Since& since) const noexcept;
    [[nodiscard]] RowMask select(const MatchedArchetype& matched, std::size_t block, const Since& since) const noexcept;

    /// The sparse set whose members are exactly the rows that pass, or null.
    [[nodiscard]] const SparseSet* sole_set() const noexcept {
        return stamp_tests_.empty() && sparse_tests_.empty() ? walked_set_ : nullptr;
    }
    /// For the selected rows of the match's block of this number, in order, their rows in that set.
    [[nodiscard]] const std::uint32_t* rows_in_set(std::size_t block) const noexcept {
        return set_rows_.data() + first_set_rows_[block];
    }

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
        /// Its place in the filter's `newer`.
        std::size_t index;
    };

    void walk_smallest_set(const Storage& storage, const Match& match);
    /// The first block from this one on that has a member of the walked set, or a number past the last block.
    [[nodiscard]] std::size_t next_occupied(std::size_t block) const noexcept;

    std::uint64_t version_ = 0;
    const BlockDirectory* directory_ = nullptr;
    bool is_needed_ = false;
    /// A required sparse type has no value at all.
    bool is_hopeless_ = false;
    std::vector<StampTest> stamp_tests_;
    std::vector<SparseTest> sparse_tests_;
    /// Set if the rows are those of a sparse set, and some entities are switched off.
    const Storage* skips_off_in_ = nullptr;

    // A required set that is smaller than the match is walked once, in place of being probed for every row.
    const SparseSet* walked_set_ = nullptr;
    /// By the block's number in the match: which of its rows are in that set, and where they start in `set_rows_`.
    std::vector<RowMask> members_;
    std::vector<std::uint32_t> first_set_rows_;
    std::vector<std::uint32_t> set_rows_;
    /// A bit for each block, which is set if its `members_` are not empty.
    std::vector<std::uint64_t> occupied_;
    /// By row of the set, its entity's block times `block_rows` plus its row there, or `not_found`.
    std::vector<std::uint32_t> positions_;
};

/// Calls `visit(block)` for those in [first, last) that `live(first of a window, its length)` has a bit for.
void for_each_live_block(std::size_t first, std::size_t last, const std::invocable<std::size_t, std::size_t> auto& live,
                         const std::invocable<std::size_t> auto& visit) {
    for (; first < last; first += RowSelector::window) {
        for_each_bit(live(first, std::min(RowSelector::window, last - first)), first, visit);
    }
}

} // namespace shoal::detail
