#include "migration.hpp"

namespace shoal::detail {
namespace {

/// At most a cache line for each cell. The hardware follows a column of wider ones.
void fetch_rows_around(const Archetype& archetype, std::size_t row) noexcept {
    const std::size_t first = row - (row % rows_per_fetch);
    const std::byte* const block = archetype.block(first / block_rows);
    const std::size_t words = archetype.leading_word_columns();
    const RowPlace place(archetype, first);
#pragma GCC unroll 4
    for (std::size_t offset = 0; offset != words * word_column_bytes; offset += word_column_bytes) {
        fetch_for_store(place.word(offset));
    }
    for (const Column& column : archetype.columns().subspan(words)) {
        const std::byte* const cells = block + column.offset + ((first % block_rows) * column.size);
        fetch_for_store(cells);
        for (std::size_t at = cache_line; at < rows_per_fetch * std::min(column.size, cache_line); at += cache_line) {
            fetch_for_store(cells + at);
        }
    }
    fetch_for_store(&archetype.entity(first));
    fetch_for_store(&archetype.entity(first) + (cache_line / sizeof(Entity)));
}

void move_other_cells(const Route& route, std::size_t arrival, std::size_t gap, std::size_t filler) noexcept {
    const RowPlace to(route.target(), arrival);
    const RowPlace from(route.source(), gap);
    const RowPlace last(route.source(), filler);
    for (const Route::Words& run : route.last_hops().more_words) {
        for (std::size_t offset = 0; offset != run.columns * word_column_bytes; offset += word_column_bytes) {
            std::memcpy(to.word(run.to + offset), from.word(run.from + offset), word_size);
            std::memmove(from.word(run.from + offset), last.word(run.from + offset), word_size);
        }
    }
    for (const Route::Hop& hop : route.last_hops().others) {
        to.copy(hop.to, from, hop.from, hop.size);
        if (gap != filler) {
            from.copy(hop.from, last, hop.from, hop.size);
        }
    }
}

} // namespace

void fetch_rows_to_come(const Archetype& archetype) noexcept {
    if (archetype.size() + fetch_lead < archetype.capacity()) {
        fetch_rows_around(archetype, archetype.size() + fetch_lead);
    }
}

[[gnu::noinline]] void do_chores(Storage& storage, std::uint32_t row, const MoveShortcut& way) noexcept {
    const std::size_t last = way.source->size() - 1;
    if (way.source->size() % rows_per_fetch == 0) {
        if (last >= fetch_lead) {
            fetch_rows_around(*way.source, last - fetch_lead);
        }
        if (row + fetch_lead < last) {
            fetch_rows_around(*way.source, row + fetch_lead);
        }
        fetch_rows_to_come(*way.target);
    }
    if (way.route->last_hops().has_others) {
        move_other_cells(*way.route, way.target->size(), row, last);
    }
    storage.archetypes.expect_row(*way.target);
    if (row != last) {
        way.source->touch(row / block_rows);
    }
}

std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route) {
    Archetype& source = route.source();
    Archetype& target = route.target();
    if (&source == &target) {
        return row;
    }
    target.reserve(1);
    const auto target_row = static_cast<std::uint32_t>(target.size());
    if (route.hops().are_plain) {
        const MoveShortcut way(route);
        do_chores(storage, row, way);
        way.move(storage, bits_of(entity), row, way);
        return target_row;
    }
    source.move_row(row, target, target_row);
    close_gap(storage, source, row);
    storage.archetypes.append_row(target);
    storage.entities.move(entity, target.place_of(target_row));
    return target_row;
}

} // namespace shoal::detail
