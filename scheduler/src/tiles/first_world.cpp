#include "first_world.hpp"

#include "populate.hpp"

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

/// The most that can be shared, as far as this run has shown.
Sharing possible_sharing(const Populated& made, bool has_failed) {
    const Staging& staging = *made.staging;
    const bool is_replaced = storage_of(made.world).staging != made.staging;
    if (!staging.needs_all_rows && !staging.needs_handles && (!is_replaced || staging.shared_rows == 0) &&
        (has_failed || staging.unfinished_calls == 0)) {
        return staging.sharing;
    }
    const bool blames_handles = staging.has_shared_handles || staging.needs_handles;
    return staging.sharing == Sharing::all && blames_handles ? Sharing::those_without_handles : Sharing::none;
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

const char* cause_and_remedy(const Populated& made) {
    if (made.staging->has_heard_references) {
        return "a hook or an observer hears a table whose rows refer to each other: call read_table in populate, "
               "before "
               "it sets the listener";
    }
    if (made.uses_handles) {
        return "populate goes back to entities that it made long before, for more than their ids or an edit that no "
               "listener hears: finish each when it is made, and keep what you need of it in a variable";
    }
    if (made.staging->sharing != Sharing::all) {
        return "populate looks through the world, or a listener hears a table replace the population: give each entity "
               "its values as it is spawned, and leave the rest to a system that runs once";
    }
    return "they come all at once, as from commands or a snapshot: use spawn, spawn_many or clone";
}

} // namespace

Populated run_populate(const Team& team, const TiledWorld::Populate& populate, const TileOptions& options) {
    Sharing sharing = Sharing::all;
    bool uses_handles = false;
    for (bool has_cells = false;;) {
        Populated made = start_world(team, options.seed, sharing);
        made.needs_cells = has_cells;
        const auto run = [&] {
            while_populating(made, [&] {
                populate(made.world);
                made.extent =
                    options.extent && !options.resume ? std::optional(options.extent(made.world)) : std::nullopt;
            });
        };
        std::exception_ptr error;
        try {
            const FieldContext hollow{
                .own_cells = {}, .needs_cells = &made.needs_cells, .sets_cells = &made.sets_cells};
            has_cells ? run() : with_field_context(hollow, run);
        } catch (...) {
            error = std::current_exception();
        }
        sharing = possible_sharing(made, error != nullptr);
        uses_handles = uses_handles || made.staging->needs_handles;
        made.uses_handles = uses_handles;
        if (std::exchange(has_cells, made.needs_cells) == made.needs_cells && sharing == made.staging->sharing) {
            error ? std::rethrow_exception(error) : void();
            return made;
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
    if (rows > many) {
        storage.warn("every rank holds the same " + std::to_string(rows) + " entities at the start, since " +
                     cause_and_remedy(made));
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
