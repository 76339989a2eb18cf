#include "fields.hpp"

#include "post.hpp"
#include "storage/rows.hpp"

#include <cmath>

namespace shoal::detail {
namespace {

/// Of the 27 ways to step from a tile, this is the one that stays.
constexpr std::uint8_t no_step = 13;

CellTriple step_numbered(std::uint8_t number) noexcept {
    return {(number % 3) - 1, (number / 3 % 3) - 1, (number / 9) - 1};
}

/// The cells at one side of a tile: its own, or those of the margin beyond.
CellBox side_of(const TiledCells& cells, CellTriple step, bool is_margin) noexcept {
    CellBox box = cells.own;
    const std::int32_t depth = cells.geometry.margin;
    for (std::size_t axis = 0; axis < step.size(); ++axis) {
        if (step[axis] != 0) {
            const std::int32_t outward = is_margin ? depth : 0;
            box.first[axis] += step[axis] < 0 ? -outward : box.count[axis] - depth + outward;
            box.count[axis] = depth;
        }
    }
    return box;
}

TiledCells* cells_in(const Tile& tile, const TypeInfo& type) {
    void* const field = tile.resource(type);
    return field != nullptr ? &type.tiling().cells(field) : nullptr;
}

/// Sends own cells to the margins around, or deposits from the margin to the cells' owners. Returns whether any tile
/// has more of a system to run.
bool exchange_cells(TileSet& set, const TypeInfo& type, bool are_deposits) {
    Post post(set);
    set.for_each(true, [&](Tile& tile) {
        TiledCells* const cells = tile.is_stand_in() ? nullptr : cells_in(tile, type);
        if (cells == nullptr || (are_deposits && !std::exchange(cells->has_deposits, false))) {
            return;
        }
        for (std::uint8_t step = 0; step <= 2 * no_step; ++step) {
            if (const auto other = set.grid.neighbor(tile.number(), step_numbered(step)); other && step != no_step) {
                Bytes& out = post.to(tile, *other);
                put(out, static_cast<std::uint8_t>((2 * no_step) - step));
                cells->pack(side_of(*cells, step_numbered(step), are_deposits), out);
            }
        }
    });
    double goes_on =
        std::ranges::any_of(
            set.tiles,
            [&](const auto& tile) { return cells_in(*tile, type) != nullptr && cells_in(*tile, type)->rest_of_system; })
            ? 1
            : 0;
    post.deliver({&goes_on, 1});
    set.for_each(true, [&](Tile& tile) {
        TiledCells* const cells = cells_in(tile, type);
        for (const Post::Arrival& arrival : post.arrivals(tile)) {
            for (Unpacker in(arrival.bytes); cells != nullptr && !in.empty();) {
                cells->unpack(side_of(*cells, step_numbered(in.get<std::uint8_t>()), !are_deposits), in, are_deposits);
            }
        }
        if (cells != nullptr && !are_deposits) {
            cells->renew_edges();
        }
    });
    return goes_on != 0;
}

void with_cut(const TypeInfo& type, const void* field, const CellBox& own, FunctionRef<void(std::byte*)> use) {
    const Allocation place = allocate_owned(type.size, std::max(type.alignment, cache_line));
    type.tiling().cut(field, &own, place.get());
    const std::unique_ptr<void, void (*)(void*) noexcept> part(place.get(), type.destroy);
    use(place.get());
}

void cut_if_whole(const TileSet& set, const Tile& tile, const TypeInfo& type) {
    if (const TiledCells* cells = cells_in(tile, type); cells != nullptr && !cells->is_part) {
        check_field(type, cells->geometry, set.grid);
        const CellBox own = set.grid.cells_of(tile.number(), cells->geometry);
        with_cut(type, tile.resource(type), own,
                 [&](std::byte* part) { replace_value(find_resource(tile.storage(), type).component, type, part); });
    }
}

} // namespace

void check_field(const TypeInfo& type, const CellGeometry& field, const TileGrid& grid) {
    const TileGrid::Shape& shape = grid.shape();
    for (std::size_t axis = 0; axis < shape.counts.size(); ++axis) {
        if (!grid.is_split(axis)) {
            continue;
        }
        const auto refuse = [along = std::string(" along ") + "xyz"[axis]](const std::string& cause,
                                                                           const char* remedy) {
            throw Error(std::string(cause).append(along).append(remedy).append(along));
        };
        const double length = field.cells[axis] * field.spacing;
        const double mismatch = std::abs(length - shape.length[axis]) + std::abs(field.origin[axis] - shape.low[axis]);
        if (field.wraps[axis] != shape.wraps(axis) || (field.wraps[axis] && mismatch > 1e-6 * length)) {
            refuse(name_of(type) + " and the tiles differ in their periodic box",
                   ": give all indices, lists and fields the same, or one tile");
        }
        for (std::int32_t slab = 0; slab < shape.counts[axis]; ++slab) {
            if (grid.first_cell(axis, slab + 1, field) - grid.first_cell(axis, slab, field) < field.margin) {
                refuse("a tile would have fewer than " + std::to_string(field.margin) + " cells of " + name_of(type),
                       ", which its neighbours need: use fewer tiles");
            }
        }
    }
}

void insert_cells(Storage& storage, const TypeInfo& type, const void* field, const CellBox& own) {
    with_cut(type, field, own, [&](std::byte* part) { insert_resource(storage, type.bundle(type), part); });
}

void cut_new_fields(TileSet& set) {
    set.for_each(false, [&set](Tile& tile) {
        for (const TypeInfo* type : resource_types(tile.storage())) {
            is_field(*type) ? cut_if_whole(set, tile, *type) : void();
        }
    });
}

void share_field(TileSet& set, const TypeInfo& type, bool has_deposits) {
    set.for_each(false, [&](Tile& tile) { cut_if_whole(set, tile, type); });
    if (has_deposits) {
        exchange_cells(set, type, true);
    }
    while (exchange_cells(set, type, false)) {
        std::atomic<bool> has_written = false;
        set.for_each(true, [&](Tile& tile) {
            if (TiledCells* cells = cells_in(tile, type); cells != nullptr && cells->rest_of_system) {
                std::exchange(cells->rest_of_system, {})();
                has_written = has_written || cells->rest_of_system;
            }
        });
        if (!set.team.any(has_written)) {
            break;
        }
    }
}

void renew_all_margins(TileSet& set) {
    for (const TypeInfo* type : resource_types(set.first().storage())) {
        is_field(*type) ? share_field(set, *type, false) : void();
    }
}

// A tile's edge may lie up to half a cell from that of its cells, and the margin allows one cell in all.
double slack_of_field(const TileSet& set, const TypeInfo& type) {
    const TiledCells* const cells = cells_in(set.first(), type);
    return cells != nullptr ? 0.45 * cells->geometry.spacing : std::numeric_limits<double>::max();
}

} // namespace shoal::detail
