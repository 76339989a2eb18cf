#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/grid/occupancy.hpp>
#include <shoal/spatial/detail/grid/parts.hpp>

#include <atomic>

namespace shoal::detail {
namespace {

/// `heads` is this much longer than the grid, so that `taken` can be made a word at a time.
constexpr std::size_t word_of_cells = 32;
constexpr std::size_t most_slots = std::size_t{1} << 31U;

void require_slots(std::size_t count) {
    if (count > most_slots) {
        throw Error("an OccupancyGrid would have over 2^31 members, which is its limit");
    }
}

/// With more cells occupied than this, a draw of an empty one would take over eight tries.
std::size_t dense_count(std::size_t cells) noexcept { return cells - (cells / 8); }

} // namespace

void Occupancy::begin_update(const GridShape& shape, std::size_t members) {
    shape.require_cells();
    require_slots(members + 1);
    heads.resize(shape.cell_count + word_of_cells, 0);
    resize_for_overwrite(new_cells, members + 1);
    resize_for_overwrite(entities, members + 1);
    new_cells[0] = nowhere;
}

void Occupancy::end_update(const GridShape& shape, bool is_single, const LoopRunner& runner) {
    // Turns leave those that share a cell in another order than a rebuild does.
    const bool is_unchanged = is_linked_ && (is_single || !has_had_turns_) &&
                              std::ranges::equal(std::span(cells.data(), slot_count), new_cells);
    if (!is_unchanged) {
        link_all(shape, is_single, runner);
    }
    cells.resize(slot_count);
    if (!is_unchanged || has_had_turns_) {
        dense_from_ = dense_count(shape.cell_count);
        if (occupied >= dense_from_) {
            list_empties();
        }
    }
    has_had_turns_ = false;
}

namespace {

void vacate(Occupancy& grid, std::span<const std::uint32_t> cells, bool is_single) noexcept {
    for (const std::uint32_t cell : cells) {
        if (cell != Occupancy::nowhere) {
            grid.heads[cell] = 0;
            if (is_single) {
                grid.taken[cell / 32] = 0;
            }
        }
    }
}

} // namespace

void Occupancy::link_all(const GridShape& shape, bool is_single, const LoopRunner& runner) {
    const bool is_sparse = std::exchange(is_linked_, false) && shape.cell_count / 16 > slot_count;
    vacate(*this, std::span(cells.data(), is_sparse ? slot_count : 0), is_single);
    std::swap(cells, new_cells);
    slot_count = static_cast<std::uint32_t>(cells.size());
    member_count = slot_count - 1;
    resize_for_overwrite(next, is_single ? 0 : slot_count);
    resize_for_overwrite(previous, next.size());

    std::atomic<std::size_t> filled = 0;
    run_on_key_ranges(runner, shape.cell_count, slot_count, [&](KeyRange range) {
        std::uint32_t* const firsts = heads.data();
        std::fill_n(firsts + range.low, is_sparse ? 0 : range.count, 0);
        std::size_t count = 0;
        const auto link = [&, in = cells.data(), later = next.data(), earlier = previous.data()](std::size_t member) {
            const auto slot = static_cast<std::uint32_t>(member);
            const std::uint32_t first = std::exchange(firsts[in[slot]], slot);
            count += first == 0 ? 1 : 0;
            if (!is_single) {
                later[slot] = first;
                earlier[first + (slot * static_cast<std::uint32_t>(first == 0))] =
                    slot; // Threads would race on slot 0.
                earlier[slot] = 0;
            }
        };
        if (range.count == shape.cell_count) {
            for (std::size_t slot = 1, end = slot_count; slot < end; ++slot) {
                link(slot);
            }
        } else {
            visit_in_range(range, 1, slot_count, [in = cells.data()](std::size_t slot) { return in[slot]; }, link);
        }
        filled += count;
    });
    occupied = filled;
    for (std::uint32_t slot = 1; is_single && occupied != member_count; ++slot) {
        if (const std::uint32_t last = heads[cells[slot]]; last != slot) {
            throw_taken(shape, cells[slot], entities[slot], entities[last]);
        }
    }
    if (is_single) {
        mark_taken(shape, is_sparse, runner);
    }
    is_linked_ = true;
}

void Occupancy::mark_taken(const GridShape& shape, bool is_sparse, const LoopRunner& runner) {
    constexpr std::size_t words_per_task = 4096;
    const std::size_t words = divide_up(shape.cell_count, 32);
    taken.resize(words + 2, 0);
    for (const std::uint32_t cell : std::span(cells).subspan(1, is_sparse ? member_count : 0)) {
        taken[cell / 32] |= 1U << (cell % 32);
    }
    run_in_pieces(runner, is_sparse ? 0 : words, words_per_task, [this](std::size_t first, std::size_t last) {
        on_best_simd([=, firsts = heads.data(), bits = taken.data()] {
            for (std::size_t word = first; word < last; ++word) {
                std::uint32_t found = 0;
#pragma GCC unroll 1 // So that it is vectorised.
                for (std::uint32_t i = 0; i < 32; ++i) {
                    found |= (firsts[(32 * word) + i] != 0 ? 1U : 0U) << i;
                }
                bits[word] = found;
            }
        });
    });
}

void Occupancy::grow() {
    require_slots(std::size_t{slot_count} + 1);
    const std::size_t size = std::min(most_slots, std::size_t{slot_count} + std::max(64U, slot_count / 2));
    entities.resize(size);
    if (!next.empty()) {
        next.resize(size);
        previous.resize(size);
    }
    cells.resize(size);
}

void Occupancy::list_empties() {
    const std::size_t cell_count = heads.size() - word_of_cells;
    places_in_empties_.resize(cell_count);
    empties.resize(cell_count - occupied + 1);
    std::uint32_t count = 0;
    for (std::uint32_t cell = 0; cell < cell_count; ++cell) {
        empties[count] = cell;
        places_in_empties_[cell] = heads[cell] == 0 ? count : nowhere;
        count += heads[cell] == 0 ? 1 : 0;
    }
    empties.resize(count);
    dense_from_ = 0;
}

void Occupancy::update_empties(std::uint32_t cell) {
    if (!lists_empties()) {
        list_empties();
    } else if (heads[cell] == 0) {
        empties.push_back(cell);
        places_in_empties_[cell] = static_cast<std::uint32_t>(empties.size() - 1);
    } else if (const std::uint32_t place = places_in_empties_[cell]; place != nowhere) {
        empties[place] = empties.back();
        places_in_empties_[empties.back()] = place;
        places_in_empties_[cell] = nowhere;
        empties.pop_back();
    }
}

void Occupancy::throw_taken(const GridShape& shape, std::uint32_t cell, Entity first, Entity second) {
    const auto named = [](Entity entity) {
        return is_placeholder(entity) ? "a newborn" : "entity " + to_string(entity);
    };
    const auto [x, y, z] = shape.cell_numbered(cell);
    shape.refuse("has one member to a cell, but " + named(first) + " and " + named(second) + " are both in " +
                 shape.cell_text(x, y, z) +
                 ": move only into empty cells, InRandomOrder or after a ClaimOn a cell that the grid has given");
}

} // namespace shoal::detail
