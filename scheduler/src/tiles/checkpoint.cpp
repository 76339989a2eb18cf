#include "checkpoint.hpp"

#include "balance.hpp"
#include "fields.hpp"
#include "populate.hpp"
#include "snapshot/census.hpp"
#include "snapshot/tiled_file.hpp"

#include <fcntl.h>

#include <cmath>

namespace shoal::detail {
namespace {

constexpr const char* tile_note = "tile";

std::string as_text(const Bytes& bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

Bytes record_of(const Tile& tile) {
    Bytes out;
    put(out, tile.state().next_id);
    put(out, static_cast<std::uint8_t>(tile.has_stale_claims));
    for (const auto& [name, sends] : tile.sends) {
        put_text(out, name);
        for (const GhostSends::Set& set : sends.sets) {
            put_list(out, set.members);
            std::ranges::for_each(set.shapes, [&](const Buffer<double>& column) { put_list(out, column); });
            // An index's are chosen anew before they are next used.
            put<std::uint64_t>(out, set.members.empty() ? 0 : set.by_tile.size());
            for (const auto& [to, entities] : set.members.empty() ? decltype(set.by_tile)() : set.by_tile) {
                put(out, to);
                put_list(out, entities);
            }
        }
    }
    return out;
}

void read_sends(Unpacker& in, GhostSends::Set& set, std::uint32_t tiles) {
    set.members = in.list<Entity>();
    for (Buffer<double>& column : set.shapes) {
        column = in.list<double>();
        column.resize(set.members.size(), 0);
    }
    for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
        const auto to = in.get<std::uint32_t>();
        check_contents(to < tiles, "it names a tile that it lacks");
        const Buffer<Entity> entities = in.list<Entity>();
        set.by_tile[to].assign(entities.begin(), entities.end());
    }
}

/// The snapshot's notes come first in it, and say which cells its fields have.
std::uint32_t number_in(ByteSpan bytes) {
    ByteReader in(bytes, StreamKind::snapshot);
    const std::string number = read_manifest(in).info.notes["number"];
    return Unpacker(std::as_bytes(std::span(number))).get<std::uint32_t>();
}

Bytes common_record(const TileSet& set) {
    Bytes out;
    put(out, set.grid.shape());
    put(out, set.positions.origin);
    put(out, set.positions.spacing);
    put<std::uint64_t>(out, set.positions.types.size());
    std::ranges::for_each(set.positions.types,
                          [&](const Positions::Type& type) { put_text(out, name_of(*type.info)); });
    for (const auto& [name, state] : set.ghost_states) {
        put_text(out, name);
        put(out, state);
    }
    return out;
}

void read_common_record(TileSet& set, const Storage& program, const TiledHead& head,
                        const SnapshotMigration& migration) {
    Unpacker in(std::as_bytes(std::span(head.record)));
    const auto shape = in.get<TileGrid::Shape>();
    check_contents(std::ranges::equal(shape.counts, head.manifest.info.tiles,
                                      [](auto a, auto b) { return std::cmp_equal(a, b); }) &&
                       std::ranges::all_of(shape.low, [](double x) { return std::isfinite(x); }) &&
                       std::ranges::all_of(shape.length, [](double x) { return x > 0 && std::isfinite(x); }),
                   "its grid of tiles is none");
    set.grid = TileGrid(shape);
    set.positions.origin = in.get<Coordinates3>();
    set.positions.spacing = in.get<double>();
    for (auto left = in.get<std::uint64_t>(); left > 0; --left) {
        const std::string name(in.text());
        const auto renamed = migration.renamed.find(name);
        set.positions.add({&set.names.find(program, renamed != migration.renamed.end() ? renamed->second : name)});
    }
    while (!in.empty()) {
        const std::string name(in.text());
        set.ghost_states[name] = in.get<GhostState>();
    }
}

Manifest manifest_of(TileSet& set, const TileCensus& census, const SnapshotNotes& notes) {
    const Storage& storage = set.first().storage();
    Manifest manifest = take_census(storage, notes).manifest;
    std::map<std::string, SnapshotInfo::Type> types;
    for (const TypeInfo* type : resource_types(storage)) {
        types[name_of(*type)] = {.layout = ComponentType(*type).layout(), .components = 1, .is_resource = true};
    }
    for (const auto& [name, count] : census.components) {
        types.try_emplace(name, SnapshotInfo::Type{ComponentType(set.names.find(storage, name)).layout()})
            .first->second.components += count;
    }
    if (census.links != 0) {
        types[name_of(type_info_of<ChildOf>)] = {.layout = ComponentType::of<ChildOf>().layout(),
                                                 .links = census.links};
    }
    manifest.info.entities = census.entities;
    manifest.info.types.clear();
    manifest.traits.clear();
    for (const auto& [name, saved] : types) {
        const TypeInfo& type = set.names.find(storage, name);
        manifest.info.types.push_back(saved);
        manifest.traits.push_back({encoding_of(type), type.runtime != nullptr, Detect::nothing});
    }
    std::ranges::copy(set.grid.shape().counts, manifest.info.tiles.begin());
    return manifest;
}

std::uint64_t rows_in(const Storage& storage) {
    std::uint64_t rows = 0;
    std::ranges::for_each(own_archetypes(storage), [&](const Archetype* archetype) { rows += archetype->size(); });
    return rows;
}

void write_file(TileSet& set, const std::string& path, const SnapshotNotes& notes) {
    std::vector<std::vector<std::byte>> packed_tiles(set.end_tile() - set.first_tile());
    set.for_each(!set.has_user_code(), [&](Tile& tile) {
        if (!tile.is_stand_in()) {
            packed_tiles[set.index_of(tile)] = pack_tile(tile);
        }
    });
    Bytes entries;
    for (std::size_t nth = 0; nth < packed_tiles.size(); ++nth) {
        const ByteSpan bytes = packed_tiles[nth];
        put(entries, TiledHead::Entry{bytes.size(), unpacked<std::uint64_t>(bytes.last(sizeof(std::uint64_t))),
                                      rows_in(set.tiles[nth]->storage())});
    }
    entries = set.team.gather(std::move(entries));
    const TileCensus census = take_tile_census(set);

    std::optional<ReplacingFile> file;
    Bytes plan;
    if (set.team.is_root()) {
        TiledHead head{manifest_of(set, census, notes), as_text(common_record(set)),
                       std::vector<TiledHead::Entry>(set.grid.size())};
        std::memcpy(head.entries.data(), entries.data(), entries.size());
        const std::vector<std::byte> bytes = write_tiled_head(head);
        file.emplace(path, set.team.size() > 1).write(bytes);
        put_text(plan, file->shared_name());
        for (std::uint64_t rank = 0, tile = 0, position = bytes.size(); rank < set.team.size(); ++rank) {
            for (; tile < set.starts[rank]; ++tile) {
                position += head.entries[tile].size;
            }
            put(plan, position);
        }
    }
    plan = set.team.broadcast(std::move(plan));
    Unpacker in(plan);
    const std::string name(in.text());
    in.bytes(set.team.rank(), sizeof(std::uint64_t));
    if (Descriptor shared; !packed_tiles.empty()) {
        if (!file && !shared.open(name, O_WRONLY | O_NOFOLLOW)) {
            throw Error("this rank can't open the file that the first has begun: name one that all ranks share");
        }
        (file ? file->descriptor() : shared).write_and_sync(in.get<std::uint64_t>(), packed_tiles);
    }
    set.team.maximise({});
    if (file) {
        file->commit();
    }
}

void read_file(TileSet& set, Storage& program, const std::string& path, const SnapshotMigration& migration,
               std::array<std::uint32_t, 3> counts) {
    const InputFile file(path);
    const std::optional<TiledHead> head = read_tiled_head(file);
    if (!head) {
        static_cast<void>(ByteReader(path));
        throw Error("it holds one world and no tiles: resume it without them, or export it as a table to start from");
    }
    if (!set.team.are_alike(head->entries.front().checksum, head->entries.front().checksum)) {
        throw Error("the ranks have found different files there");
    }
    counts[2] = counts[0] != 0 ? std::max(counts[2], 1U) : 0;
    if (counts != decltype(counts){} && counts != head->manifest.info.tiles) {
        throw Error("it has another grid of tiles, and a run keeps its own: leave the counts out");
    }
    read_common_record(set, program, *head, migration);
    std::vector<double> weights(head->entries.size());
    std::ranges::transform(head->entries, weights.begin(),
                           [](const TiledHead::Entry& entry) { return static_cast<double>(entry.rows); });
    set.starts = deal_tiles(weights, set.team.size());

    const bool is_idle = set.first_tile() == set.end_tile();
    std::uint64_t position = head->size;
    for (std::uint32_t tile = 0; tile < (is_idle ? 1 : set.end_tile()); position += head->entries[tile++].size) {
        if (is_idle || tile >= set.first_tile()) {
            const Storage& known = set.tiles.empty() ? program : set.first().storage();
            set.tiles.push_back(unpack_tile(set, known, read_tile(file, position, head->entries[tile]), migration));
            check_contents(set.tiles.back()->number() == tile, "its tiles are out of order");
        }
    }
    if (is_idle) {
        set.tiles.front() = make_stand_in(set, set.first().storage());
    }
}

} // namespace

std::vector<std::byte> pack_tile(const Tile& tile) {
    const Surveying surveying(tile);
    return snapshot_in_memory(tile.world,
                              {{"number", as_text(packed(tile.number()))}, {tile_note, as_text(record_of(tile))}});
}

std::unique_ptr<Tile> unpack_tile(const TileSet& set, const Storage& program, ByteSpan bytes,
                                  const SnapshotMigration& migration) {
    const std::uint32_t number = number_in(bytes);
    check_contents(number < set.grid.size(), "it names a tile that it lacks");
    SnapshotNotes notes;
    std::shared_ptr<Storage> storage;
    with_field_context({.own_cells = [&](const CellGeometry& field) { return set.grid.cells_of(number, field); }},
                       [&] { storage = load_tile(program, bytes, migration, notes); });
    Unpacker in(std::as_bytes(std::span(notes[tile_note])));
    make_tile(*storage, number, in.get<std::uint64_t>(), set.grid.size());
    check_contents(
        std::ranges::all_of(storage->archetypes.in_storage_order(),
                            [&](const Archetype* archetype) { return archetype->has(storage->tile->key_type); }),
        "a tile's rows have no ids");

    std::unique_ptr<Tile> tile = set.make_tile_of(std::move(storage));
    tile->has_stale_claims = in.get<std::uint8_t>() != 0;
    while (!in.empty()) {
        for (GhostSends::Set& sends : tile->sends[std::string(in.text())].sets) {
            read_sends(in, sends, set.grid.size());
        }
    }
    return tile;
}

void save_tiles(TileSet& set, const std::string& path, const SnapshotNotes& notes) {
    try {
        set.together("save", [&] { write_file(set, path, notes); });
    } catch (const Error& error) {
        throw SharedError("can't save " + path + ": " + error.what());
    }
}

void load_tiles(TileSet& set, Storage& program, const std::string& path, const SnapshotMigration& migration,
                std::array<std::uint32_t, 3> counts) {
    try {
        set.together("load", [&] { read_file(set, program, path, migration, counts); });
    } catch (const Error& error) {
        throw SharedError("can't load " + path + ": " + error.what());
    }
}

void copy_tiles(TileSet& set, const TileSet& original) {
    set.grid = original.grid;
    set.starts = original.starts;
    set.positions = original.positions;
    set.ghost_states = original.ghost_states;
    for (const std::unique_ptr<Tile>& tile : original.tiles) {
        set.tiles.push_back(tile->is_stand_in() ? make_stand_in(set, tile->storage())
                                                : unpack_tile(set, tile->storage(), pack_tile(*tile), {}));
    }
}

TileCensus take_tile_census(TileSet& set) {
    const auto part_of = [&set](Tile& tile) {
        const Storage& storage = tile.storage();
        const LinkTable* const trees = storage.relations.find(storage.child_of);
        TileCensus own{rows_in(storage), {}, trees != nullptr ? trees->size() : 0};
        for (const Archetype* archetype : own_archetypes(storage)) {
            for (const TypeId type : archetype->components()) {
                if (type != tile.state().key_type) {
                    own.components[std::string(set.names.name(storage.types[type]))] += archetype->size();
                }
            }
        }
        for (const TypeId type : storage.sparse_sets.types()) {
            if (const std::size_t count = storage.sparse_sets[type].values().size(); count != 0) {
                own.components[std::string(set.names.name(storage.types[type]))] = count;
            }
        }
        return packed(own);
    };
    return unpacked<TileCensus>(set.fold(part_of, [](Bytes& total, ByteSpan part) {
        auto both = unpacked<TileCensus>(total);
        const auto more = unpacked<TileCensus>(part);
        both.entities += more.entities;
        both.links += more.links;
        std::ranges::for_each(more.components,
                              [&](const auto& count) { both.components[count.first] += count.second; });
        total = packed(both);
    }));
}

} // namespace shoal::detail
