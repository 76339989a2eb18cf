#pragma once

// Takes one row along an archetype edge. Its time goes with its count of instructions, and it finds all addresses
// before it stores, since some machines let no load overtake a store whose address is not known yet.

#include "storage/storage.hpp"

#include <cstring>

namespace shoal::detail {

/// Rows come and go at the archetypes' ends, in more streams than the hardware follows. So one move in this many
/// prefetches the cells of as many rows, which is a cache line of most columns.
inline constexpr std::size_t rows_per_prefetch = 16;
inline constexpr std::size_t prefetch_lead = 4 * rows_per_prefetch;

/// `row` may be past the archetype's capacity, and then nothing is fetched.
[[gnu::noinline]] inline void prefetch_rows(const Archetype& archetype, std::size_t row) noexcept {
    if (row >= archetype.capacity() || archetype.capacity() <= block_rows) {
        return;
    }
    row -= row % rows_per_prefetch;
    for (const Column& column : archetype.columns()) {
        fetch_all_for_store({archetype.cell(column, row), rows_per_prefetch * std::min(column.size, cache_line)});
    }
    fetch_all_for_store(std::as_bytes(std::span(&archetype.entity(row), rows_per_prefetch)));
}

/// A row's block, and its number there.
struct RowInBlock {
    RowInBlock() = default;
    RowInBlock(const Archetype& archetype, std::size_t row) noexcept
        : block(archetype.block(row / block_rows)), index(row % block_rows) {}

    [[nodiscard]] std::byte* cell(std::size_t offset, std::size_t size) const noexcept {
        return block + offset + (index * size);
    }

    std::byte* block = nullptr;
    std::size_t index = 0;
};

template <bool Prefetches = false>
[[gnu::always_inline]] inline void copy_cells(const ColumnCopy& copy, std::byte* to, std::size_t to_step,
                                              const std::byte* from, std::size_t from_step) noexcept {
    std::size_t words = copy.words;
    if (words == 0) [[unlikely]] {
        std::memmove(to, from, copy.cell_size);
    }
#pragma GCC unroll 1
    for (; words != 0; --words, to += to_step, from += from_step) {
        if constexpr (Prefetches) {
            fetch_for_store(to);
        }
        std::memmove(to, from, 4);
        __asm__ volatile(""); // Or g++ spends more on checks for overlap than vectors would gain.
    }
}

/// Writes the trivial values of the edge's bundle into a row of its target.
[[gnu::always_inline]] inline void write_values(const ArchetypeEdge& edge, RowInBlock row,
                                                const std::byte* values) noexcept {
    for (const ColumnCopy& copy : std::span(edge.first_written, edge.copies.data() + edge.copies.size())) {
        copy_cells(copy, row.cell(copy.to, copy.cell_size), copy.to_step, values + copy.from, copy.from_step);
    }
}

/// One row's cells, handle and place.
struct RowAddress {
    [[gnu::always_inline]] RowAddress(const Archetype& archetype, std::size_t row) noexcept
        : cells(archetype, row), handle(archetype.entity(row)), place(archetype.place_of(row)) {}

    void give_to(Entity entity, EntityAllocator& entities) const noexcept {
        entities.move(entity, place);
        handle = entity;
    }

    RowInBlock cells;
    Entity& handle;
    Place place;
};

/// Copies the cells that the edge's archetypes both have.
[[gnu::always_inline]] inline void copy_kept_cells(const ArchetypeEdge& edge, RowInBlock from, RowInBlock to) noexcept {
    for (const ColumnCopy& copy : std::span(edge.copies.data(), edge.first_dropped)) {
        copy_cells(copy, to.cell(copy.to, copy.cell_size), copy.to_step, from.cell(copy.from, copy.cell_size),
                   copy.from_step);
    }
}

/// Copies all trivial cells from one row of the edge's source to another. With `Prefetches`, the cache misses of the
/// stores overlap, which pays if the gap is a row at random.
template <bool Prefetches = false>
[[gnu::always_inline]] inline void fill_gap(const ArchetypeEdge& edge, RowInBlock filler, RowInBlock gap) noexcept {
    for (const ColumnCopy& copy : std::span(edge.copies.data(), edge.first_written)) {
        copy_cells<Prefetches>(copy, gap.cell(copy.from, copy.cell_size), copy.from_step,
                               filler.cell(copy.from, copy.cell_size), copy.from_step);
    }
}

} // namespace shoal::detail
