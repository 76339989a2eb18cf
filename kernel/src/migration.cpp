#include "migration.hpp"

namespace shoal::detail {

[[gnu::noinline]] void fetch_next_rows(const Route& route, std::uint32_t row) noexcept {
    const auto fetch_row = [](const Archetype& archetype, std::size_t ahead) {
        const std::byte* const block = archetype.block(ahead / block_rows);
        for (const Column& column : archetype.columns()) {
            fetch_soon(block + column.offset + ((ahead % block_rows) * column.size));
        }
        fetch_soon(&archetype.entity(ahead));
    };
    constexpr std::size_t lead = std::size_t{2} * words_per_line;
    const std::size_t last = route.source().size() - 1;
    fetch_row(route.source(), last - std::min(last, lead));
    fetch_row(route.source(), std::min(last, row + lead));
    fetch_row(route.target(), std::min(route.target().capacity() - 1, route.target().size() + lead));
}

[[gnu::noinline]] void move_other_cells(const Route& route, std::uint32_t arrival, std::uint32_t gap,
                                        std::uint32_t filler) noexcept {
    const RowPlace to(route.target(), arrival);
    const RowPlace from(route.source(), gap);
    const RowPlace last(route.source(), filler);
    for (const Route::Words& run : route.last_hops().more_words) {
        move_words(run, to, from, last);
    }
    for (const Route::Hop& hop : route.last_hops().others) {
        to.copy(hop.to, from, hop.from, hop.size);
        if (gap != filler) {
            from.copy(hop.from, last, hop.from, hop.size);
        }
    }
}

std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route) {
    Archetype& source = route.source();
    Archetype& target = route.target();
    if (&source == &target) {
        return row;
    }
    target.reserve(1);
    if (route.hops().are_plain) {
        return move_plainly(storage, entity, row, {&route, &source, &target});
    }
    const auto target_row = static_cast<std::uint32_t>(target.size());
    source.move_row(row, target, target_row);
    close_gap(storage, source, row);
    storage.archetypes.append_row(target);
    storage.entities.move(entity, {target.index(), target_row});
    return target_row;
}

} // namespace shoal::detail
