#pragma once

// The unit of work of a search: up to 512 partial tuples, with a column for each source.

#include "planning/pattern.hpp"

#include <shoal/kernel/detail/views/sorted_link_view.hpp>

namespace shoal::detail {

/// The columns that come after the sources'.
struct ExtraSlots {
    explicit ExtraSlots(std::size_t sources) noexcept
        : origin(sources), weight(sources + 1), spare(sources + 3), count(sources + 4) {}

    /// In a nested search, the outer row that a row stems from.
    std::size_t origin;
    /// How many tuples a row stands for, in this column and the next. Without them it is 1.
    std::size_t weight;
    /// A scratch column for any step.
    std::size_t spare;
    std::size_t count;
};

/// Rows of bindings. It belongs to the step that it was last given to, which may change it in place.
struct RowBatch {
    [[nodiscard]] std::uint32_t* column(std::size_t slot) const noexcept { return cells + (slot * column_stride); }
    [[nodiscard]] bool has(std::size_t slot) const noexcept { return (live & slot_bit(slot)) != 0; }

    /// Guesses whether a column's indices are in random order. Those that come from a scan mostly ascend in small
    /// steps.
    [[nodiscard]] bool is_scattered(std::size_t slot) const noexcept {
        return size != 0 && column(slot)[size - 1] - column(slot)[0] > 4 * batch_rows;
    }

    [[nodiscard]] std::uint64_t weight(const ExtraSlots& slots, std::size_t row) const noexcept {
        return has(slots.weight) ? column(slots.weight)[row] | (std::uint64_t{column(slots.weight + 1)[row]} << 32U)
                                 : 1;
    }

    /// The weights' columns must be filled, or about to be.
    void set_weight(const ExtraSlots& slots, std::size_t row, std::uint64_t weight) const noexcept {
        column(slots.weight)[row] = static_cast<std::uint32_t>(weight);
        column(slots.weight + 1)[row] = static_cast<std::uint32_t>(weight >> 32U);
    }
    /// Fills the weights' columns, unless they are.
    void add_weights(const ExtraSlots& slots) noexcept {
        if (!has(slots.weight)) {
            std::fill_n(column(slots.weight), size, 1);
            std::fill_n(column(slots.weight + 1), size, 0);
            live |= slot_bit(slots.weight) | slot_bit(slots.weight + 1);
        }
    }

    /// Copies some rows and columns of another batch.
    void copy(const RowBatch& from, std::size_t first, std::size_t last, SlotSet columns) noexcept {
        live = from.live & columns;
        size = last - first;
        for_each_slot(live, [&](SourceSlot slot) { std::copy_n(from.column(slot) + first, size, column(slot)); });
    }

    /// Keeps only the given rows, which must be in ascending order.
    void keep(const std::uint32_t* rows, std::size_t count) noexcept {
        for_each_slot(live, [&](SourceSlot slot) {
            std::uint32_t* const values = column(slot);
#pragma GCC unroll 4
            for (std::size_t i = 0; i < count; ++i) {
                values[i] = values[rows[i]];
            }
        });
        size = count;
    }

    std::uint32_t* cells;
    /// The columns that are filled.
    SlotSet live = 0;
    std::size_t size = 0;
};

[[noreturn]] void throw_count_overflow();

inline std::uint64_t checked_sum(std::uint64_t a, std::uint64_t b) {
    if (__builtin_add_overflow(a, b, &a)) [[unlikely]] {
        throw_count_overflow();
    }
    return a;
}

inline std::uint64_t checked_product(std::uint64_t a, std::uint64_t b) {
    if (__builtin_mul_overflow(a, b, &a)) [[unlikely]] {
        throw_count_overflow();
    }
    return a;
}

} // namespace shoal::detail
