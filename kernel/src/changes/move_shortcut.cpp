// A plain move of one row, compiled for each count of words. Its time goes with its count of instructions.

#include "storage/cells.hpp"

#include <shoal/kernel/detail/storage/storage.hpp>
#include <shoal/kernel/detail/support/isa.hpp>

#include <bit>
#include <utility>

namespace shoal::detail {
namespace {

static_assert(bits_of({1, 2}) == std::bit_cast<std::uint64_t>(Entity{1, 2}));

/// What a move writes to in one row.
struct Destination {
    Destination(const Archetype& archetype, std::size_t row, std::size_t words_offset) noexcept
        : words(RowPlace(archetype, row).word(words_offset)), holder(&archetype.entity(row)),
          place(archetype.place_of(row)) {
        // Or g++ keeps the parts of each, and runs out of registers.
        __asm__ volatile("" : "+r"(words), "+r"(holder), "+r"(place));
    }

    void note_place(Storage& storage, std::uint64_t handle) const noexcept {
        storage.entities.move(std::bit_cast<Entity>(handle), place);
    }
    void hold(std::uint64_t handle) const noexcept { std::memcpy(static_cast<void*>(holder), &handle, sizeof handle); }

    std::byte* words;
    Entity* holder;
    Place place;
};

template <std::size_t Columns>
void copy_words(std::byte* to, const std::byte* from) noexcept {
#pragma GCC unroll 8
    for (std::size_t offset = 0; offset != Columns * word_column_bytes; offset += word_column_bytes) {
        std::memcpy(to + offset, from + offset, word_size);
    }
}

Destination arrive(const MoveShortcut& way) noexcept {
    const std::size_t row = way.target->size();
    const Destination arrival(*way.target, row, way.first_words.to);
    way.target->set_size(row + 1);
    return arrival;
}

/// The gap's cells in the columns that the target lacks, of which there is at least one.
void fill_dropped(const RowPlace& gap, const RowPlace& filler, std::span<const Route::Hop> dropped) noexcept {
    gap.copy(dropped.front().from, filler, dropped.front().from, dropped.front().size);
    if (dropped.size() > 1) [[unlikely]] {
        for (const Route::Hop& hop : dropped.subspan(1)) {
            gap.copy(hop.from, filler, hop.from, hop.size);
        }
    }
}

/// To the end of the target. The source's last row takes its place.
template <std::size_t Columns, bool DropsColumns>
[[gnu::noinline]] SHOAL_DETAIL_FLATTEN const MoveShortcut*
move_and_fill(Storage& storage, std::uint64_t handle, std::size_t row, const MoveShortcut& way) noexcept {
    Archetype& source = *way.source;
    const std::size_t last = source.size() - 1;
    if constexpr (DropsColumns) {
        fill_dropped({source, row}, {source, last}, way.dropped);
    }
    const Destination gap(source, row, way.first_words.from);
    const std::byte* filler = RowPlace(source, last).word(way.first_words.from);
    std::uint64_t filling = bits_of(source.entity(last));
    __asm__ volatile("" : "+r"(filler), "+r"(filling)); // Both are found before the first store.
    source.set_size(last);
    const Destination arrival = arrive(way);
    arrival.note_place(storage, handle);
    gap.note_place(storage, filling);
    arrival.hold(handle);
    gap.hold(filling);
    copy_words<Columns>(arrival.words, gap.words);
    copy_words<Columns>(gap.words, filler);
    return &way;
}

template <std::size_t Columns>
SHOAL_DETAIL_FLATTEN const MoveShortcut* move_row(Storage& storage, std::uint64_t handle, std::size_t row,
                                                  const MoveShortcut& way) noexcept {
    Archetype& source = *way.source;
    if (row + 1 != source.size()) {
        return way.dropped.empty() ? move_and_fill<Columns, false>(storage, handle, row, way)
                                   : move_and_fill<Columns, true>(storage, handle, row, way);
    }
    // The last row leaves no gap. In a pass over an archetype in order, half of the rows are the last by their turn.
    const std::byte* words = RowPlace(source, row).word(way.first_words.from);
    __asm__ volatile("" : "+r"(words)); // It is found before the first store.
    source.set_size(row);
    const Destination arrival = arrive(way);
    arrival.note_place(storage, handle);
    arrival.hold(handle);
    copy_words<Columns>(arrival.words, words);
    return &way;
}

template <std::size_t... Columns>
constexpr std::array<MoveShortcut::Mover, sizeof...(Columns)> movers_of(std::index_sequence<Columns...> /*counts*/) {
    return {move_row<Columns>...};
}

constexpr auto movers = movers_of(std::make_index_sequence<Route::longest_run + 1>{});

} // namespace

MoveShortcut::MoveShortcut(const Route& along) noexcept
    : route(&along), move(movers[along.last_hops().first_words.columns]), source(&along.source()),
      target(&along.target()), first_words(along.last_hops().first_words), dropped(along.last_hops().dropped),
      column(along.last_hops().column),
      always_has_chores(along.last_hops().has_others || source->keeps_versions() || target->keeps_versions()) {}

} // namespace shoal::detail
