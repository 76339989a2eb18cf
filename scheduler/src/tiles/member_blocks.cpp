#include "member_blocks.hpp"

namespace shoal::detail {

void SourceBlock::select(const RowMask& held, const RowMask& wanted) noexcept {
    std::size_t kept = 0;
    std::size_t nth = 0;
    held.for_each([&](std::size_t row) {
        std::ranges::for_each(places.axes, [&](BlockNumbers& axis) { axis[kept] = axis[nth]; });
        extents[kept] = extents[nth];
        locations[kept] = locations[nth];
        entities[kept] = entities[nth++];
        kept += wanted.has(row) ? 1 : 0;
    });
    places.rows = kept;
}

void SourceBlock::read_extents(const Storage& storage, const TypeInfo& type, const Archetype& archetype,
                               std::size_t block) {
    BlockNumbers field;
    extents = {};
    for (std::uint32_t nth = 0; nth < type.fields.size(); ++nth) {
        read_numbers(archetype, archetype.first_column(storage.types.find(type)) + nth, type.fields[nth].type, block,
                     field);
        for (std::size_t row = 0; row < places.rows; ++row) {
            extents[row] = field[row] > extents[row] && field[row] < unlimited ? field[row] : extents[row];
        }
    }
}

void for_each_member_block(const TileSet& set, const Storage& storage, const GhostRules& rules,
                           const Positions::Type& position, const RowFilter& filter, GhostSends::Set& sends,
                           FunctionRef<void(const SourceBlock&)> visit, const std::optional<Rim>& rim) {
    sends.match.update(storage, filter);
    sends.selector.update(storage, filter, sends.match);
    SourceBlock members;
    sends.match.visit(0, sends.match.block_count(), [&](const MatchedArchetype& matched, std::size_t block) {
        const RowMask rows = set.positions.read(storage, position, *matched.archetype, block, rim, members.places);
        if (members.places.rows == 0) {
            return;
        }
        const Entity* const all = matched.archetype->entities_in(block).data();
        const Location start{matched.archetype->index(), static_cast<std::uint32_t>(block * block_rows)};
        std::size_t next = 0;
        rows.for_each_run([&](std::size_t first, std::size_t count) {
            for (std::size_t nth = 0; nth < count; ++nth) {
                members.entities[next + nth] = all[first + nth];
                members.locations[next + nth] = {start.archetype, start.row + static_cast<std::uint32_t>(first + nth)};
            }
            next += count;
        });
        if (rules.extent != nullptr && !rim) {
            members.read_extents(storage, *rules.extent, *matched.archetype, block);
        }
        if (sends.selector.is_needed()) {
            members.select(rows, sends.selector.select(matched, block, {}));
        }
        visit(members);
    });
}

} // namespace shoal::detail
