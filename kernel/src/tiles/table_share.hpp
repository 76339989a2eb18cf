#pragma once

#include "staging.hpp"

namespace shoal::detail {

/// The rows of a table that this process keeps. Those are all, unless it populates a `TiledWorld`.
class TableShare {
public:
    /// Each row has some of the `types`. Nothing else may be spawned until `finish`.
    TableShare(Storage& world, std::span<const TypeInfo* const> types, std::size_t rows);

    [[nodiscard]] bool is_shared() const noexcept { return target != &world_; }
    [[nodiscard]] bool keeps(std::size_t row) const noexcept { return row - first < count; }
    /// Of any row, if they are shared.
    [[nodiscard]] std::uint64_t number_of(std::size_t row) const noexcept;
    /// Comes once the rows that it keeps have been spawned in the target, in their order.
    void finish() const;

    Storage* target;
    std::size_t first = 0;
    std::size_t count;
    /// Among those that share the rows.
    std::uint32_t rank = 0;
    std::uint32_t ranks = 1;

private:
    Storage& world_;
    std::size_t rows_;
    std::uint64_t first_number_ = 0;
    /// In a vacated world: for each entity that has stayed, how many free numbers lie below its own.
    std::vector<std::uint64_t> free_below_;
};

} // namespace shoal::detail
