#pragma once

// The rows that one source of a query may be bound to.

#include <shoal/kernel/detail/iteration/row_selector.hpp>
#include <shoal/kernel/detail/support/small_vector.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>

#include <vector>

namespace shoal::detail {

/// The rows that pass one source's filter, as the kernel's own matching finds them, to be listed or asked about. It
/// holds until the world's structure changes.
class SourceRows {
public:
    /// The filter must outlive it.
    explicit SourceRows(const RowFilter& filter) noexcept : filter_(filter) {}

    /// Always false for a filter on changes, whose rows depend on the reader.
    [[nodiscard]] bool is_current(const Storage& storage) const noexcept;
    /// Every call takes the same world. It costs nothing for archetypes that an earlier call has ruled out.
    void update(const Storage& storage, ReaderHistory history);

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    /// Returns the blocks that have a passing row. There are none if the filter only excludes, since no scan uses such
    /// a filter.
    [[nodiscard]] Indices blocks() const noexcept { return blocks_; }
    /// Writes the entities' indices, and returns how many there are.
    std::size_t list(std::size_t block, std::uint32_t* indices) const noexcept;

    [[nodiscard]] bool has(Location location) const noexcept {
        const std::uint32_t first = first_blocks_[location.archetype];
        return first != not_found &&
               (masks_.empty() || masks_[first + (location.row / block_rows)].has(location.row % block_rows));
    }

private:
    /// The archetypes that have one of the components that the filter excludes.
    struct Exclusion {
        RowFilter filter;
        Match match;
    };

    void mark(const Archetype& archetype, std::uint32_t first_block);
    void clear_marks(std::uint32_t unmarked) noexcept;
    void find_excluded(const Storage& storage);
    void find_matching(const Storage& storage, ReaderHistory history);

    const RowFilter& filter_;
    std::uint64_t version_ = 0;
    Match match_;
    /// The shape of the match that `first_blocks_` was filled for.
    std::uint64_t marked_shape_ = UINT64_MAX;
    RowSelector selector_;
    /// These stand in for `match_` if the filter only excludes, since nearly all archetypes would pass it.
    std::vector<Exclusion> exclusions_;
    /// The archetypes whose entries in `first_blocks_` the last update has set.
    SmallVector<std::uint32_t, 16> marked_;
    /// Each archetype's first block in the match, by its index, or `not_found` if it fails the filter.
    std::vector<std::uint32_t> first_blocks_;
    /// The passing rows of each block. It is empty if all rows of a matching archetype pass.
    std::vector<RowMask> masks_;
    SmallVector<std::uint32_t, 16> blocks_;
    std::size_t size_ = 0;
};

} // namespace shoal::detail
