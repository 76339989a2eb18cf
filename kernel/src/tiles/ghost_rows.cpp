#include "ghost_rows.hpp"

#include "changes/change_scope.hpp"
#include "changes/edits.hpp"

namespace shoal::detail {

Archetype& ghost_archetype(Storage& tile, std::span<const TypeInfo* const> types) {
    std::vector<TypeId> components{tile.tile->key_type, tile.ghost_marker};
    std::ranges::transform(types, std::back_inserter(components),
                           [&](const TypeInfo* type) { return tile.add_type(*type); });
    std::ranges::sort(components);
    components.erase(std::ranges::unique(components).begin(), components.end());
    return tile.archetypes.find_or_add(components, tile.types);
}

void resize_ghosts(Storage& tile, Archetype& ghosts, std::size_t count) {
    constexpr std::uint32_t count_of_uses = first_placeholder_generation - first_ghost_generation - 1;
    const std::size_t before = ghosts.size();
    if (count == before) {
        return;
    }
    tile.note_change_in(ghosts);
    if (count > before) {
        tile.entities.reserve(count - before);
        ghosts.reserve(count - before);
        make_entities(tile, ghosts, count - before, {});
        for (std::size_t row = before; row < count; ++row) {
            const auto [index, generation] = ghosts.entity(row);
            settle_in(tile.entities, {index, first_ghost_generation | (generation & count_of_uses)}, ghosts, row);
        }
        return;
    }
    tile.entities.reserve_deaths(before - count);
    for (std::size_t row = before; row-- > count;) {
        tile.entities.destroy(
            {ghosts.entity(row).index, first_tile_generation | (ghosts.entity(row).generation & count_of_uses)});
    }
    ghosts.set_size(count);
}

Home& home_in_row(const Storage& tile, const Archetype& ghosts, std::size_t row) noexcept {
    return *ghosts.cell_as<Home>(ghosts.first_column(tile.ghost_marker), row);
}

Home home_of(const Storage& tile, Entity entity) noexcept {
    if (!is_foreign(entity)) {
        return {tile.tile->number, entity.index, entity.generation};
    }
    const auto [archetype, row] = tile.entities.location_at(entity.index);
    return home_in_row(tile, tile.archetypes[archetype], row);
}

} // namespace shoal::detail
