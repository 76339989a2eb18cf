#include "migration.hpp"

#include "cells.hpp"

#include <shoal/kernel/detail/isa.hpp>

namespace shoal::detail {
namespace {

constexpr std::uint32_t line_rows = cache_line / word_size;

/// Rows come and go at the archetypes' ends, in more streams than the hardware follows.
[[gnu::noinline]] void fetch_next_rows(const Route& route, std::uint32_t row) noexcept {
    const auto fetch_row = [](const Archetype& archetype, std::size_t ahead) {
        const std::byte* const block = archetype.block(ahead / block_rows);
        for (const Column& column : archetype.columns()) {
            fetch_soon(block + column.offset + ((ahead % block_rows) * column.size));
        }
    };
    constexpr std::size_t lead = std::size_t{2} * line_rows;
    const std::size_t last = route.source().size() - 1;
    fetch_row(route.source(), last - std::min(last, lead));
    fetch_row(route.source(), std::min(last, row + lead));
    fetch_row(route.target(), std::min(route.target().capacity() - 1, route.target().size() + lead));
}

[[gnu::noinline]] void move_other_cells(const Route& route, std::span<const Route::Hop> hops,
                                        std::uint32_t row) noexcept {
    const std::size_t last = route.source().size() - 1;
    const RowPlace gap(route.source(), row);
    const RowPlace filler(route.source(), last);
    for (const Route::Hop& hop : hops) {
        if (hop.to != Route::dropped) {
            RowPlace(route.target(), route.target().size()).copy(hop.to, gap, hop.from, hop.size);
        }
        if (row != last) {
            gap.copy(hop.from, filler, hop.from, hop.size);
        }
    }
}

void move_words(std::span<const Route::Hop> hops, std::byte* arrival, std::byte* gap,
                const std::byte* filler) noexcept {
    __asm__("" : "+r"(arrival), "+r"(gap), "+r"(filler)); // Or g++ adds up each address's parts anew for each word.
    for (const Route::Hop& hop : hops) {
        const std::size_t from = hop.from;
        std::memcpy(arrival + hop.to, gap + from, word_size);
        std::memmove(gap + from, filler + from, word_size);
    }
}

} // namespace

// What is rarer is done out of line, and first, so that the rest keeps its values in registers.
[[gnu::noinline]] SHOAL_DETAIL_FLATTEN std::uint32_t
move_plainly(Storage& storage, std::uint32_t row, const Route& route, const Route::Hops& hops) noexcept {
    if (route.source().size() % line_rows == 0) {
        fetch_next_rows(route, row);
    }
    if (!hops.others.empty()) {
        move_other_cells(route, hops.others, row);
    }
    Archetype& source = route.source();
    Archetype& target = route.target();
    const auto last = static_cast<std::uint32_t>(source.size() - 1);
    const auto target_row = static_cast<std::uint32_t>(target.size());
    const RowPlace gap(source, row);
    const RowPlace filler(source, last);
    const RowPlace arrival(target, target_row);
    const Entity entity = source.entity(row);
    const Entity filling = source.entity(last);
    source.entity(row) = filling;
    target.entity(target_row) = entity;
    storage.entities.move(filling, {source.index(), row});
    storage.entities.move(entity, {target.index(), target_row});
    source.set_size(last);
    move_words(hops.kept_words, arrival.word(0), gap.word(0), filler.word(0));
    if (row != last) {
        source.touch(row / block_rows);
    }
    storage.archetypes.append_rows(target, 1);
    return target_row;
}

std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route) {
    Archetype& source = route.source();
    Archetype& target = route.target();
    if (&source == &target) {
        return row;
    }
    target.reserve(1);
    if (const Route::Hops& hops = route.hops(); hops.are_plain) {
        return move_plainly(storage, row, route, hops);
    }
    const auto target_row = static_cast<std::uint32_t>(target.size());
    source.move_row(row, target, target_row);
    close_gap(storage, source, row);
    storage.archetypes.append_rows(target, 1);
    storage.entities.move(entity, {target.index(), target_row});
    return target_row;
}

} // namespace shoal::detail
