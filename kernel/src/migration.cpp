#include "migration.hpp"

namespace shoal::detail {

[[gnu::noinline]] void fetch_next_rows(const Route& route, std::uint32_t row) noexcept {
    const auto fetch_row = [](const Archetype& archetype, std::size_t ahead) {
        const std::byte* const block = archetype.block(ahead / block_rows);
        for (const Column& column : archetype.columns()) {
            fetch_soon(block + column.offset + ((ahead % block_rows) * column.size));
        }
    };
    constexpr std::size_t lead = std::size_t{2} * words_per_line;
    const std::size_t last = route.source().size() - 1;
    fetch_row(route.source(), last - std::min(last, lead));
    fetch_row(route.source(), std::min(last, row + lead));
    fetch_row(route.target(), std::min(route.target().capacity() - 1, route.target().size() + lead));
}

std::uint32_t migrate(Storage& storage, Entity entity, std::uint32_t row, const Route& route) {
    Archetype& source = route.source();
    Archetype& target = route.target();
    if (&source == &target) {
        return row;
    }
    target.reserve(1);
    if (const Route::Hops& hops = route.hops(); hops.are_plain) {
        return move_plainly(storage, entity, row, route, hops);
    }
    const auto target_row = static_cast<std::uint32_t>(target.size());
    source.move_row(row, target, target_row);
    close_gap(storage, source, row);
    storage.archetypes.append_row(target);
    storage.entities.move(entity, {target.index(), target_row});
    return target_row;
}

} // namespace shoal::detail
