// An archetype's records of change: stamp columns, their summaries, and rounds of touches.

#include <shoal/kernel/detail/storage/archetype.hpp>

#include <algorithm>
#include <atomic>

namespace shoal::detail {

void Archetype::raise_summary(std::uint32_t column, std::size_t block, Stamp stamp) const noexcept {
    if (raise_stamp(std::atomic_ref(summaries(column)[block]), stamp) && directory_ != nullptr) {
        raise_stamp(directory_->newest_stamp(columns_[column].component, columns_[column].stamps), stamp);
    }
}

void Archetype::mark_stamped(TypeId component, std::size_t row, Stamp stamp, bool is_new) const noexcept {
    for (const Detect kind : stamp_kinds) {
        const std::uint32_t column = stamp_column(component, kind);
        if (column != not_found && (is_new || kind == Detect::changed)) {
            *cell_as<Stamp>(column, row) = stamp;
            raise_summary(column, row / block_rows, stamp);
        }
    }
}

void Archetype::mark_stamped_born(std::size_t first_row, std::size_t count, Stamp stamp) const noexcept {
    for (std::size_t row = first_row; row < first_row + count;) {
        const std::size_t rows = std::min(first_row + count - row, block_rows - (row % block_rows));
        for (std::uint32_t column = 0; column < columns_.size(); ++column) {
            if (columns_[column].stamps != Detect::nothing) {
                std::fill_n(cell_as<Stamp>(column, row), rows, stamp);
                raise_summary(column, row / block_rows, stamp);
            }
        }
        row += rows;
    }
}

void Archetype::summarise() const noexcept {
    for (std::uint32_t column = 0; column < memory_.summaries.size(); ++column) {
        std::vector<Stamp>& by_block = memory_.summaries[column];
        for (std::size_t block = 0; block < by_block.size(); ++block) {
            by_block[block] = Stamp{};
            if (block < block_count()) {
                raise_summary(column, block, std::ranges::max(std::span(stamps_in(column, block), rows_in(block))));
            }
        }
    }
}

std::uint64_t Archetype::take_touch_round() const noexcept {
    const std::atomic_ref round(touch_round_);
    std::uint64_t seen = round.load(std::memory_order_relaxed);
    while (seen % 2 != 0 && !round.compare_exchange_weak(seen, seen + 1, std::memory_order_relaxed)) {
    }
    return round_up(seen, 2);
}

} // namespace shoal::detail
