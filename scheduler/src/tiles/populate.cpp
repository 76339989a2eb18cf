#include "populate.hpp"

#include "balance.hpp"
#include "checkpoint.hpp"
#include "fields.hpp"
#include "first_trees.hpp"
#include "first_world.hpp"
#include "layout.hpp"
#include "post.hpp"
#include "refusals.hpp"
#include "snapshot/manifest.hpp"
#include "storage/rows.hpp"

#include <cstdio>
#include <set>

namespace shoal::detail {
namespace {

void require_same(Team& team, std::uint64_t hash, const char* what) {
    if (!team.are_alike(scramble(hash), scramble(hash))) {
        throw SharedError(std::string("the ranks differ in ") + what);
    }
}

void require_same_start(TileSet& set, const Populated& made, const TileOptions& options) {
    const Storage& storage = storage_of(made.world);
    std::uint64_t hash = mix_key(mix_key(storage.seed, made.staging->shared_rows), storage.entities.slot_count());
    hash = mix_key(hash, made.staging->logged_links);
    std::ranges::for_each(options.counts, [&](std::uint32_t count) { hash = mix_key(hash, count); });
    hash = mix_key(mix_key(hash, options.balances ? 1 : 0), options.resume ? 1 : 0);
    for (const TypeInfo* type : resource_types(storage)) {
        if (is_source(*type)) {
            const GhostRules rules = type->tiling().ghost_rules(resource_in(storage, *type));
            hash =
                mix_key(hash, std::bit_cast<std::uint64_t>(rules.reach + rules.box[0] + rules.box[1] + rules.box[2]));
        }
    }
    require_same(
        set.team, hash + hash_resources(storage, resource_types(storage)),
        "their seed, their options, their resources or their number of entities: give all the same parameters");
}

/// Each tile would say the same.
void warn_only_once(Storage& storage) {
    struct Said {
        std::mutex lock;
        std::set<std::string, std::less<>> warnings;
    };
    storage.warning_handler = [said = std::make_shared<Said>(),
                               handler = std::move(storage.warning_handler)](std::string_view text) {
        const std::scoped_lock lock(said->lock);
        if (said->warnings.emplace(text).second) {
            handler ? handler(text)
                    : static_cast<void>(std::fputs(("shoal: " + std::string(text) + '\n').c_str(), stderr));
        }
    };
}

/// So that a tile can be loaded with no list of them.
void add_used_types(Storage& program, const Schedule& schedule) {
    program.add_type(type_info_of<TileKey>);
    program.add_type(type_info_of<Home>);
    for_each_system(schedule, [&program](const System& system) {
        const Uses& uses = system.routine->uses();
        for (const Use& use : uses.list) {
            program.add_type(*use.type);
            for (const TypeInfo* tag :
                 is_source(*use.type) ? use.type->tiling().ghost_tags : decltype(Tiling::ghost_tags){}) {
                tag != nullptr ? static_cast<void>(program.add_type(*tag)) : void();
            }
        }
        for (const auto* types : {&uses.filter.required, &uses.filter.excluded}) {
            std::ranges::for_each(*types, [&](const TypeInfo* type) { program.add_type(*type); });
        }
    });
}

void check_population(TileSet& set, const Populated& made, const Schedule& schedule) {
    const Storage& storage = storage_of(made.world);
    check_contents_of(storage, schedule, set.names);
    if (made.staging->part) {
        check_contents_of(*made.staging->part, schedule, set.names);
    }
    if (storage.listeners.any_of_one_entity()) {
        throw Error("tiles can't keep an observer of one entity, which may move to another rank: observe all, and test "
                    "for a tag");
    }
    for (const TypeInfo* type : resource_types(storage)) {
        if (Bytes trial; type->tiling == nullptr && !type->is_trivial) {
            naming_file("share the resource", name_of(*type),
                        [&] { put_value(trial, *type, resource_in(storage, *type)); });
        }
    }
}

/// The rows come in an order that depends on the ranks, so they are put in that of their ids.
void fill_tile(TileSet& set, Tile& tile, std::span<const Post::Arrival> arrivals, const Storage& common,
               std::span<const Entity> common_rows) {
    Bytes bytes;
    {
        Storage unsorted(0);
        make_tile(unsorted, 0, 0, 1);
        pack_rows(common, common_rows, set.names, bytes);
        std::vector<std::pair<std::uint64_t, Entity>> by_id;
        const auto append = [&](ByteSpan rows) {
            for (Unpacker in(rows); !in.empty();) {
                for (const Entity entity : append_rows(unsorted, in, set.names, false)) {
                    by_id.emplace_back(bits_of(key_of_entity(unsorted, entity)), entity);
                }
            }
        };
        append(bytes);
        std::ranges::for_each(arrivals, append, &Post::Arrival::bytes);
        std::ranges::sort(by_id, {}, &std::pair<std::uint64_t, Entity>::first);
        std::vector<Entity> entities(by_id.size());
        std::ranges::transform(by_id, entities.begin(), &std::pair<std::uint64_t, Entity>::second);
        bytes.clear();
        pack_rows(unsorted, entities, set.names, bytes);
    }
    Unpacker in(bytes);
    append_rows(tile.storage(), in, set.names, false);
}

std::vector<std::uint32_t> deal_by_rows(TileSet& set, const Departures& common, const Departures& shared) {
    std::vector<double> weights(set.grid.size());
    std::ranges::for_each(shared,
                          [&](const auto& bound) { weights[bound.first] = static_cast<double>(bound.second.size()); });
    Bytes all;
    put_bytes(all, std::as_bytes(std::span(weights)));
    all = set.team.reduce(std::move(all), &add_packed<double>);
    Bytes dealt;
    if (set.team.is_root()) {
        std::memcpy(weights.data(), all.data(), all.size());
        std::ranges::for_each(
            common, [&](const auto& bound) { weights[bound.first] += static_cast<double>(bound.second.size()); });
        put_list(dealt, deal_tiles(weights, set.team.size()));
    }
    dealt = set.team.broadcast(std::move(dealt));
    const Buffer<std::uint32_t> starts = Unpacker(dealt).list<std::uint32_t>();
    return {starts.begin(), starts.end()};
}

void distribute(TileSet& set, Populated& made) {
    const Storage& common = storage_of(made.world);
    Departures common_rows = set.positions.departures(common, set.grid, not_found, {});
    Departures shared =
        made.staging->part ? set.positions.departures(*made.staging->part, set.grid, not_found, {}) : Departures();
    // Each rank takes its tiles' rows from its own copy of these.
    std::uint64_t places = 0;
    for (const auto& [tile, entities] : common_rows) {
        std::ranges::for_each(
            entities, [&places, key = scramble(tile)](Entity entity) { places += mix_key(key, bits_of(entity)); });
    }
    require_same(set.team, places, "where populate puts their entities: draw its random numbers from the world's seed");
    set.starts = deal_by_rows(set, common_rows, shared);

    const std::uint64_t first_id = divide_up(end_of_numbers(common, *made.staging), set.grid.size()) * set.grid.size();
    for (std::uint32_t tile = set.first_tile(); tile < set.end_tile(); ++tile) {
        set.tiles.push_back(set.make_tile_of(world_with_resources(set, common, tile, first_id + tile)));
    }
    if (set.tiles.empty()) {
        set.tiles.push_back(set.make_tile_of(world_with_resources(set, common, not_found, 0)));
    }

    std::map<std::uint32_t, Bytes> by_rank;
    for (const auto& [tile, entities] : std::exchange(shared, {})) {
        Bytes rows;
        pack_rows(*made.staging->part, entities, set.names, rows);
        put(by_rank[set.rank_of(tile)], tile);
        put_list(by_rank[set.rank_of(tile)], rows);
    }
    made.staging->part.reset();
    const std::vector<Parcel> parcels = exchange_with_all(set.team, std::move(by_rank));

    std::map<std::uint32_t, std::vector<Post::Arrival>> arrivals;
    for (const Parcel& parcel : parcels) {
        for (Unpacker in(parcel.bytes); !in.empty();) {
            const auto tile = in.get<std::uint32_t>();
            arrivals[tile].push_back({parcel.rank, in.bytes(in.get<std::uint64_t>())});
        }
    }
    set.for_each(
        false, [&](Tile& tile) { fill_tile(set, tile, arrivals[tile.number()], common, common_rows[tile.number()]); });
}

void copy_resource(const TileSet& set, const Storage& program, const TypeInfo& type, std::uint32_t number,
                   Storage& storage) {
    if (is_field(type)) {
        void* const field = resource_in(program, type);
        const CellBox own = set.grid.cells_of(number, type.tiling().cells(field).geometry);
        insert_cells(storage, type, field, own);
        return;
    }
    const Allocation place = allocate_owned(std::max<std::size_t>(type.size, 1), std::max(type.alignment, cache_line));
    type.is_trivial ? take_value(find_resource(program, type).component, type, place.get())
                    : copy_value(type, place.get(), resource_in(program, type));
    const auto destroy = [&type](std::byte* value) { type.is_trivial ? void() : type.destroy(value); };
    const std::unique_ptr<std::byte, decltype(destroy)> value(place.get(), destroy);
    insert_resource(storage, type.bundle(type), value.get());
}

} // namespace

void with_field_context(const FieldContext& context, FunctionRef<void()> work) {
    const auto restore = [outer = std::exchange(field_context(), &context)](const FieldContext* /*own*/) {
        field_context() = outer;
    };
    const std::unique_ptr<const FieldContext, decltype(restore)> restoring(&context, restore);
    work();
}

std::shared_ptr<Storage> world_with_resources(const TileSet& set, const Storage& program, std::uint32_t number,
                                              std::uint64_t first_id) {
    auto storage = std::make_shared<Storage>(program.seed, program);
    make_tile(*storage, number, first_id, set.grid.size());
    storage->entities.set_first_generation(first_tile_generation);
    for (TypeId type = 0; type < program.types.size(); ++type) {
        if (const Detect kinds = program.types.stamped(type); kinds != Detect::nothing) {
            enable_detection(*storage, program.types[type], kinds);
        }
    }
    // The hooks have heard of these resources already.
    Listeners listeners = std::exchange(storage->listeners, Listeners());
    for (const TypeInfo* type : resource_types(program)) {
        copy_resource(set, program, *type, number, *storage);
    }
    storage->listeners = std::move(listeners);
    return storage;
}

std::unique_ptr<Tile> make_stand_in(const TileSet& set, const Storage& tile) {
    const std::shared_ptr<Storage> storage = world_with_resources(set, tile, not_found, 0);
    storage->clock = tile.clock;
    for (const auto& [key, record] : tile.systems.records()) {
        SystemRecord& own = storage->systems.claim(key, nullptr);
        own.steps = record.steps;
        own.runs = record.runs;
        own.last_tick = record.last_tick;
        std::ranges::for_each(record.own_state, [&own](const auto& state) { own.own_state.insert(state); });
    }
    // Its conditions must see the same changes of resources as those of the tiles.
    for (const TypeInfo* type : resource_types(tile)) {
        const ComponentRef from = find_resource(tile, *type).component;
        const ComponentRef to = find_resource(*storage, *type).component;
        for (const Detect kind : stamp_kinds) {
            const TypeId id = tile.types.find(*type);
            if (const std::uint32_t column = from.archetype->stamp_column(id, kind); column != not_found) {
                *to.archetype->cell_as<Stamp>(to.archetype->stamp_column(id, kind), to.row) =
                    *from.archetype->cell_as<Stamp>(column, from.row);
            }
        }
    }
    return set.make_tile_of(storage);
}

void examine_systems(TileSet& set) {
    set.executor = std::make_shared<Executor>(set.settings);
    const Schedule schedule = set.make_schedule();
    check_systems(schedule, set.names);
    std::string plan;
    for_each_system(schedule, [&](const System& system) {
        plan += system.name + ' ' + std::to_string(system.period) + '\n';
        for (const Use& use : system.routine->uses().list) {
            is_source(*use.type) ? add_once(set.sources, *use.type) : void();
            use.is_claim ? add_once(set.claims, *use.type) : void();
            const bool changes_resource = use.writes && !use.is_total && use.type->tiling == nullptr &&
                                          (use.scope == Scope::anywhere || use.scope == Scope::outside_rows);
            changes_resource ? add_once(set.changed_resources, *use.type) : void();
        }
    });
    require_same(set.team, mix_key(0, plan), "their systems: give all the same");
}

void populate_tiles(TileSet& set, const TiledWorld::Populate& populate, const TileOptions& options) {
    set.team.require_same_program();
    examine_systems(set);
    Populated made = run_populate(set.team, populate, options);
    Storage& program = storage_of(made.world);
    const Schedule schedule = set.make_schedule();
    check_population(set, made, schedule);
    require_same_start(set, made, options);

    for (TypeId type = 0; made.staging->part && type < made.staging->part->types.size(); ++type) {
        program.add_type(made.staging->part->types[type]);
    }
    add_used_types(program, schedule);
    warn_only_once(program);
    note_what_is_whole(set.team, made);
    if (options.resume) {
        made.staging->part.reset();
        load_tiles(set, program, *options.resume, options.migration, options.counts);
        add_source_positions(set, set.first().storage());
        cut_new_fields(set);
    } else {
        gather_trees(set, made);
        lay_out(set, program, made.staging->part.get(), program.entities.alive_count() + made.staging->shared_rows,
                options, made.extent);
        distribute(set, made);
        set_first_cells(set, made, populate, options);
    }
    set.for_each(false, [&set](Tile& tile) { check_new_contents(set, tile); });
    renew_all_margins(set);
}

} // namespace shoal::detail
