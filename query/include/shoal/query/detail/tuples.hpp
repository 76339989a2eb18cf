#pragma once

// The batches in which a search hands over its tuples.

#include <shoal/kernel/detail/storage/entity_table.hpp>

#include <cstdint>

namespace shoal::detail {

/// The column of one of a query's sources.
using SourceSlot = std::uint8_t;

inline constexpr std::size_t most_sources = 32;
inline constexpr std::size_t batch_rows = 512;
/// This is not a power of two, or the same row of all columns would compete for one set of the cache.
inline constexpr std::size_t column_stride = batch_rows + 16;

/// Up to `batch_rows` tuples, as a column of entity indices per source. An unmatched optional source is `not_found`.
struct Tuples {
    [[nodiscard]] const std::uint32_t* column(std::size_t slot) const noexcept {
        return cells + (slot * column_stride);
    }

    const std::uint32_t* cells;
    std::size_t size;
};

inline Entity entity_or_null(const EntityTable& entities, std::uint32_t index) noexcept {
    return index != not_found ? entities.entity_at(index) : Entity{};
}

} // namespace shoal::detail
