#pragma once

#include <shoal/kernel/detail/iteration/row_selector.hpp>
#include <shoal/kernel/detail/views/sorted_link_view.hpp>

#include <vector>

namespace shoal::detail {

/// The rows that pass one source's filter, as the kernel's own matching finds them, to be listed or asked about. It
/// holds until the world's structure changes.
class SourceRows {
public:
    SourceRows(const Storage& storage, const RowFilter& filter, ReaderHistory history);

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    /// Those that have such a row. None if the filter requires nothing, since no scan uses that.
    [[nodiscard]] Indices blocks() const noexcept { return blocks_; }
    /// Writes the entities' indices, and returns how many there are.
    std::size_t list(std::size_t block, std::uint32_t* indices) const noexcept;

    [[nodiscard]] bool has(Location location) const noexcept {
        const std::uint32_t first = first_blocks_[location.archetype];
        return first != not_found &&
               (masks_.empty() || masks_[first + (location.row / block_rows)].has(location.row % block_rows));
    }

private:
    Match match_;
    /// By archetype index, and `not_found` for one that doesn't match.
    std::vector<std::uint32_t> first_blocks_;
    /// By block. Empty if all rows of a matching archetype pass.
    std::vector<RowMask> masks_;
    std::vector<std::uint32_t> blocks_;
    std::size_t size_ = 0;
};

} // namespace shoal::detail
