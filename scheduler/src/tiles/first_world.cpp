#include "first_world.hpp"

#include "populate.hpp"
#include "refusals.hpp"
#include "tiles/shared_rows.hpp"

namespace shoal::detail {
namespace {

/// Fewer rows or cells are not worth a warning.
constexpr std::uint64_t many = 10'000;

Populated start_world(const Team& team, std::uint64_t seed, Sharing sharing) {
    Populated made{.world = World(seed), .staging = {}, .extent = {}};
    start_staging(storage_of(made.world), team.rank(), team.size(), sharing);
    made.staging = storage_of(made.world).staging;
    return made;
}

void while_populating(const Populated& made, FunctionRef<void()> work) {
    const auto restore = [outer = std::exchange(populating(), made.staging.get())](Staging* /*own*/) {
        populating() = outer;
    };
    const std::unique_ptr<Staging, decltype(restore)> restoring(made.staging.get(), restore);
    work();
}

/// One run of `populate` on this rank.
struct Attempt {
    Populated made;
    std::exception_ptr error;
    /// If listeners have heard a call in batches.
    std::optional<std::uint64_t> hash;
};

void run_attempt(Attempt& attempt, const TiledWorld::Populate& populate, const TileOptions& options) {
    Populated& made = attempt.made;
    Staging& staging = *made.staging;
    const auto run = [&] {
        while_populating(made, [&] {
            populate(made.world);
            made.extent = options.extent && !options.resume ? std::optional(options.extent(made.world)) : std::nullopt;
        });
    };
    try {
        const FieldContext hollow{.own_cells = {}, .needs_cells = &made.needs_cells, .sets_cells = &made.sets_cells};
        made.needs_cells ? run() : with_field_context(hollow, run);
        Storage& storage = storage_of(made.world);
        if (staging.unfinished_calls != 0) {
            staging.note(Need::failed_call);
        } else if (storage.staging != made.staging) {
            staging.shared_rows != 0 ? staging.note(Need::all_rows) : void();
        } else if (staging.has_heard_batches && staging.need == Need::nothing) {
            attempt.hash = share_all_and_hash(storage) + hash_resources(storage, resource_types(storage));
        }
    } catch (...) {
        attempt.error = std::current_exception();
    }
}

/// The most that can be shared, as far as this run has shown.
Sharing possible_sharing(const Staging& staging) noexcept {
    if (staging.need == Need::nothing) {
        return staging.sharing;
    }
    const bool may_blame_handles = staging.need != Need::all_rows || staging.has_shared_handles || staging.batches;
    return staging.sharing == Sharing::all && may_blame_handles ? Sharing::those_without_handles : Sharing::none;
}

std::uint64_t volume_of(CellTriple cells) noexcept {
    return static_cast<std::uint64_t>(cells[0]) * static_cast<std::uint64_t>(cells[1]) *
           static_cast<std::uint64_t>(cells[2]);
}

CellBox box_around(CellBox box, const CellBox& other) noexcept {
    for (std::size_t axis = 0; axis < box.first.size(); ++axis) {
        const std::int32_t end = std::max(box.first[axis] + box.count[axis], other.first[axis] + other.count[axis]);
        box.first[axis] = std::min(box.first[axis], other.first[axis]);
        box.count[axis] = end - box.first[axis];
    }
    return box;
}

/// The curve of tiles jumps, so one box around all of a rank's might take in much of the grid. Returns the end of the
/// tiles from `first` on whose box is at most twice as large as what the rank has.
std::uint32_t end_of_compact_run(const TileSet& set, std::uint32_t first, const CellGeometry& field) {
    std::uint64_t own = 0;
    for (std::uint32_t tile = set.first_tile(); tile < set.end_tile(); ++tile) {
        own += volume_of(set.grid.cells_of(tile, field).count);
    }
    std::uint32_t end = first + 1;
    for (CellBox box = set.grid.cells_of(first, field); end < set.end_tile(); ++end) {
        box = box_around(box, set.grid.cells_of(end, field));
        if (volume_of(box.count) > 2 * own) {
            break;
        }
    }
    return end;
}

void copy_own_cells(const Storage& source, const TypeInfo& field, const Tile& tile) {
    static_cast<void>(require_resource(source, field));
    TiledCells& own = field.tiling().cells(tile.resource(field));
    Bytes cells;
    field.tiling().cells(resource_in(source, field)).pack(own.own, cells);
    Unpacker in(cells);
    own.unpack(own.own, in, false);
}

const char* cause_and_remedy(Need need) noexcept {
    switch (need) {
    case Need::old_row:
        return "populate reads, modifies, clones or sends commands to an entity that it made long before: keep what "
               "you need of it in a variable, and use insert";
    case Need::old_tree:
        return "populate reads, clones or despawns a tree that has an entity from long before, or despawns such an "
               "entity beside trees: finish each tree when it is made, and despawn in a system that runs once";
    case Need::heard_edit:
        return "populate changes an entity that it made long before, and a listener or Detect::removed would hear "
               "that: set those afterwards, or change it when it is made";
    case Need::loop:
        return "populate undoes links between entities from long before, which may have formed a loop: link each "
               "once, or spawn all parents before their children";
    case Need::order:
        return "listeners can't hear a long spawn_many or clone in batches, for they share state with it, or spawn at "
               "several removes: spawn or clone one at a time";
    case Need::failed_call:
        return "populate goes on after a long spawn has thrown: test for the cause beforehand";
    case Need::heard_table:
        return "a listener hears a table replace the population, or add rows that refer to each other: do its work in "
               "a system, or set it after a read_table in populate";
    case Need::all_rows:
        return "populate looks through the whole world, as each, count, a schedule or clear does: give each entity its "
               "values as it is spawned, and leave the rest to a system that runs once";
    default:
        return "they come all at once, as from commands, a snapshot or a large prefab: use spawn, spawn_many or small "
               "prefabs";
    }
}

} // namespace

Populated run_populate(Team& team, const TiledWorld::Populate& populate, const TileOptions& options) {
    Sharing sharing = Sharing::all;
    Need need = Need::nothing;
    bool has_cells = false;
    // Batches interleave listeners with their call. If the smallest give the same as the usual ones, so would one call.
    bool has_least_batches = false;
    std::uint64_t hash_to_match = 0;
    for (;;) {
        Attempt attempt{.made = start_world(team, options.seed, sharing), .error = {}, .hash = {}};
        Populated& made = attempt.made;
        made.needs_cells = has_cells;
        made.staging->has_least_batches = has_least_batches;
        run_attempt(attempt, populate, options);
        if (has_least_batches && attempt.hash != hash_to_match) {
            made.staging->note(Need::order);
        }

        // What one rank needs, all get.
        const auto number = [](auto value) { return static_cast<double>(value); };
        std::array all{number(possible_sharing(*made.staging)), number(made.staging->need), number(made.needs_cells),
                       number(!attempt.hash)};
        team.maximise(all);
        const auto next = static_cast<Sharing>(all[0]);
        if (next != sharing || (all[2] != 0) != has_cells) {
            need = next != sharing ? static_cast<Need>(all[1]) : need;
            sharing = next;
            has_cells = all[2] != 0;
            has_least_batches = false;
        } else if (all[3] == 0 && !has_least_batches) {
            has_least_batches = true;
            hash_to_match = attempt.hash.value_or(0);
        } else {
            attempt.error ? std::rethrow_exception(attempt.error) : void();
            made.need = need;
            return std::move(made);
        }
    }
}

void set_first_cells(TileSet& set, const Populated& made, const TiledWorld::Populate& populate,
                     const TileOptions& options) {
    std::vector<const TypeInfo*> fields = resource_types(storage_of(made.world));
    std::erase_if(fields, [](const TypeInfo* type) { return !is_field(*type); });
    if (!made.sets_cells || fields.empty()) {
        return;
    }
    const CellGeometry& geometry = fields.front()->tiling().cells(set.first().resource(*fields.front())).geometry;
    for (std::uint32_t first = set.first_tile(), end = 0; first < set.end_tile(); first = end) {
        end = end_of_compact_run(set, first, geometry);
        const auto cells_of_run = [&](const CellGeometry& field) {
            CellBox box = set.grid.cells_of(first, field);
            for (std::uint32_t tile = first + 1; tile < end; ++tile) {
                box = box_around(box, set.grid.cells_of(tile, field));
            }
            return box;
        };
        Populated again = start_world(set.team, options.seed, made.staging->sharing);
        with_field_context({.own_cells = cells_of_run},
                           [&] { while_populating(again, [&] { populate(again.world); }); });
        for (std::uint32_t tile = first; tile < end; ++tile) {
            for (const TypeInfo* field : fields) {
                copy_own_cells(storage_of(again.world), *field, *set.tiles[tile - set.first_tile()]);
            }
        }
    }
}

void note_what_is_whole(const Team& team, const Populated& made) {
    if (team.size() == 1 || !team.is_root()) {
        return;
    }
    const Storage& storage = storage_of(made.world);
    const std::vector<const TypeInfo*> resources = resource_types(storage);
    const std::uint64_t rows =
        std::max<std::uint64_t>(made.staging->most_common_rows, storage.entities.alive_count() - resources.size());
    if (rows > many && (made.need != Need::nothing || rows > made.staging->shared_rows / 2)) {
        storage.warn("every rank holds the same " + std::to_string(rows) + " entities at the start, since " +
                     cause_and_remedy(made.need));
    }
    for (const TypeInfo* type : resources) {
        const CellTriple cells = made.needs_cells && is_field(*type)
                                     ? type->tiling().cells(resource_in(storage, *type)).geometry.cells
                                     : CellTriple{};
        if (volume_of(cells) > many) {
            storage.warn("every rank holds all cells of " +
                         name_of(*type).append(" at the start, since populate reads a field or goes through its cells: "
                                               "only call set there, or use a system that runs once"));
        }
    }
}

} // namespace shoal::detail
