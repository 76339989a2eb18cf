#pragma once

// How a block is cut into calls of a body. `call(first, count, skipped)` takes what a `RowRange` holds.

#include <shoal/kernel/detail/iteration/prefetch.hpp>
#include <shoal/kernel/detail/iteration/row_mask.hpp>
#include <shoal/kernel/parameter.hpp>

namespace shoal::detail {

template <class Call>
concept RowCall = std::invocable<const Call&, std::size_t, std::size_t, std::uint64_t>;

/// Calls the body with `Width` rows at a time. Whole strips have a fixed length, so the compiler unrolls them into
/// vectors with no tail.
template <std::size_t Width, bool InStrips>
void step_through_all(std::size_t rows, Prefetch prefetch, const RowCall auto& call) {
    constexpr std::size_t strip = std::max(strip_rows, Width);
    std::size_t first = 0;
    for (; InStrips && first + strip <= rows; first += strip) {
        prefetch.issue(strip / strip_rows);
        for (std::size_t row = 0; row < strip; row += Width) {
            call(first + row, Width, 0);
        }
    }
    for (; first < rows; first += Width) {
        call(first, Width == 1 ? 1 : std::min(Width, rows - first), 0);
    }
}

/// As above, for the selected rows. A strip that is selected whole still runs as vectors.
template <std::size_t Width>
void step_through_selected(const RowMask& selection, std::size_t rows, const RowCall auto& call) {
    constexpr std::size_t strip = Width == 1 ? strip_rows : Width;
    for (std::size_t first = 0; first < rows; first += strip) {
        const std::uint64_t selected = selection.bits(first, strip);
        if (selected == low_bits(strip)) {
            for (std::size_t row = 0; row < strip; row += Width) {
                call(first + row, Width, 0);
            }
        } else if constexpr (Width == 1) {
            for_each_bit(selected, first, [&](std::size_t row) { call(row, 1, 0); });
        } else if (selected != 0) {
            call(first, std::min(Width, rows - first), ~selected);
        }
    }
}

/// Calls `call(row, 1, 0, place)` for each cell. The rows count up to a block's length and start again, since that is
/// what a sum has room for.
void step_through_cells(const CellBlock block, const auto& call) {
    constexpr auto run = static_cast<std::ptrdiff_t>(block_rows);
    for (std::ptrdiff_t line = 0; line < block.lines; ++line) {
        const std::uint64_t number = block.first_number + (line * block.cells_per_line);
        for (std::ptrdiff_t start = 0; start < block.width; start += run) {
            const std::ptrdiff_t rows = std::min(run, block.width - start);
            for (std::ptrdiff_t row = 0; row < rows; ++row) {
                call(static_cast<std::size_t>(row), 1, 0, CellPlace{true, start + row, line, number + start + row});
            }
        }
    }
}

/// With `MayTakeAll`, a body that selects rows gets no selection while every row passes.
template <class Traits, bool InStrips, bool MayTakeAll>
void step_through(const BlockState& block, Prefetch prefetch, const RowCall auto& call) {
    const std::size_t rows = block.entities.size();
    if constexpr (Traits::is_scattered && Traits::selects_rows) {
        block.selection->for_each([&](std::size_t row) { call(row, 1, 0); });
    } else if constexpr (Traits::selects_rows && Traits::form == chunk_form) {
        block.selection->for_each_run([&](std::size_t first, std::size_t count) { call(first, count, 0); });
    } else if constexpr (Traits::selects_rows) {
        if constexpr (MayTakeAll) {
            if (block.selection == nullptr) {
                step_through_all<Traits::lane_count, InStrips>(rows, prefetch, call);
                return;
            }
        }
        step_through_selected<Traits::lane_count>(*block.selection, rows, call);
    } else if constexpr (!Traits::visits_rows || Traits::form == chunk_form) {
        prefetch.issue(strips_per_block);
        call(0, rows, 0);
    } else {
        step_through_all<Traits::lane_count, InStrips>(rows, prefetch, call);
    }
}

} // namespace shoal::detail
