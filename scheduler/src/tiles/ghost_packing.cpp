// The chosen ghosts as bytes, and those bytes as rows of the tile that gets them.

#include "ghosts.hpp"
#include "snapshot/byte_streams.hpp"
#include "tiles/ghost_rows.hpp"

namespace shoal::detail {
namespace {

void pack_placed(const Storage& storage, const GhostRules& rules, std::span<const Entity> entities, Bytes& out) {
    const TypeInfo& type = *rules.position;
    Bytes transforms(entities.size() * type.size);
    for (std::size_t nth = 0; nth < entities.size(); ++nth) {
        rules.place_in_world(storage, entities[nth], &transforms[nth * type.size]);
    }
    for (const FieldInfo& field : type.fields) {
        for (std::size_t nth = 0; nth < entities.size(); ++nth) {
            put_bytes(out, std::span(transforms).subspan((nth * type.size) + field.offset, field.size));
        }
    }
}

struct GhostHeading {
    std::uint16_t source;
    std::uint16_t set;
    std::uint32_t count;
    std::uint64_t size;
};

/// The ghosts of one set from one tile.
struct GhostPiece {
    std::uint32_t from;
    std::uint32_t count;
    ByteSpan bytes;
};

void write_ghosts(Storage& storage, std::vector<const TypeInfo*> types, const TypeInfo& tag,
                  std::span<const GhostPiece> pieces, bool is_fresh) {
    types.push_back(&tag);
    Archetype& ghosts = ghost_archetype(storage, types);
    std::size_t count = 0;
    std::ranges::for_each(pieces, [&](const GhostPiece& piece) { count += piece.count; });
    check_contents(is_fresh || count == ghosts.size(), "a tile's ghosts are not those that the others send it");
    resize_ghosts(storage, ghosts, count);

    for (std::size_t first = 0; const GhostPiece& piece : pieces) {
        Unpacker in(piece.bytes);
        if (is_fresh) {
            unpack_column(ghosts, ghosts.first_column(storage.tile->key_type), first, piece.count, in);
            for (std::size_t row = first; row < first + piece.count; ++row) {
                const auto handle = in.get<Entity>();
                home_in_row(storage, ghosts, row) = {piece.from, handle.index, handle.generation};
            }
        }
        for (const TypeInfo* type : types) {
            for (std::size_t field = 0; field < type->column_count(); ++field) {
                unpack_column(ghosts, ghosts.first_column(storage.types.find(*type)) + field, first, piece.count, in);
            }
        }
        first += piece.count;
    }
    ghosts.touch_rows(0, count);
    for (const TypeInfo* type : std::span(types).first(count != 0 ? types.size() : 0)) {
        storage.note_write(storage.types.find(*type));
    }
}

} // namespace

void GhostExchange::pack(Tile& tile, std::size_t source, std::size_t set) {
    const Storage& storage = tile.storage();
    const GhostRules& rules = sources_[source].rules;
    GhostSends::Set& sends = tile.sends[sources_[source].name].sets[set];
    if (std::exchange(sends.rows_version, storage.structure_version()) != storage.structure_version()) {
        sends.rows.clear();
        for (const auto& [to, entities] : sends.by_tile) {
            std::vector<Location>& rows = sends.rows[to];
            rows.resize(entities.size());
            std::ranges::transform(entities, rows.begin(),
                                   [&](Entity entity) { return storage.locate(entity, "send a ghost of"); });
        }
    }
    const std::vector<const TypeInfo*> types = ghost_types(rules, set);
    for (const auto& [to, entities] : sends.by_tile) {
        const std::vector<Location>& rows = sends.rows[to];
        Bytes& out = post_.to(tile, to);
        extend(out, sizeof(GhostHeading));
        const std::size_t start = out.size();
        if (sources_[source].is_fresh) {
            pack_column(storage, rows, storage.tile->key_type, 0, out);
            put_bytes(out, std::as_bytes(std::span(entities)));
        }
        for (const TypeInfo* type : types) {
            const bool is_placed = type == rules.position && rules.place_in_world != nullptr;
            is_placed ? pack_placed(storage, rules, entities, out) : void();
            for (std::size_t field = 0; !is_placed && field < type->column_count(); ++field) {
                pack_column(storage, rows, storage.types.find(*type), field, out);
            }
        }
        const GhostHeading heading{static_cast<std::uint16_t>(source), static_cast<std::uint16_t>(set),
                                   static_cast<std::uint32_t>(rows.size()), out.size() - start};
        std::memcpy(&out[start - sizeof(heading)], &heading, sizeof(heading));
    }
}

void GhostExchange::receive(Tile& tile) const {
    std::map<std::pair<std::size_t, std::size_t>, std::vector<GhostPiece>> pieces;
    for (const auto& [from, bytes] : post_.arrivals(tile)) {
        for (Unpacker in(bytes); !in.empty();) {
            const auto heading = in.get<GhostHeading>();
            pieces[{heading.source, heading.set}].push_back({from, heading.count, in.bytes(heading.size)});
        }
    }
    for (std::size_t nth = 0; nth < sources_.size(); ++nth) {
        const Source& source = sources_[nth];
        const GhostState& state = *source.state;
        for (std::size_t set = 0; set < source.rules.sets.size(); ++set) {
            write_ghosts(tile.storage(), ghost_types(source.rules, set), *source.rules.sets[set].tag,
                         pieces[{nth, set}], source.is_fresh || tile.is_stand_in());
        }
        const double covered = state.width - state.largest_extent - (padding(source, state.width) / 2);
        Cover cover = tile.is_stand_in() ? Cover{} : set_.grid.cover_of(tile.number(), covered);
        cover.reach = covered - state.overhang;
        cover.largest_extent = state.largest_extent;
        cover.new_skin = source.is_list() && source.is_fresh ? std::optional(state.skin) : std::nullopt;
        source.type->tiling().set_cover(tile.resource(*source.type), cover, *set_.executor);
    }
}

} // namespace shoal::detail
