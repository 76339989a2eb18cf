#include "positions.hpp"

#include "tiles/tile_state.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/global_id.hpp>

#include <bit>
#include <cmath>

namespace shoal::detail {
namespace {

/// Calls `use` with a number of the type.
void with_type_of(FieldType type, const auto& use) {
    [&]<class... Numbers>(TypeList<Numbers...>) {
        ((type == field_type_of<Numbers>() ? use(Numbers{}) : void()), ...);
    }(TypeList<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
               std::uint64_t, float, double>{});
}

double number_at(FieldType type, const std::byte* cell) noexcept {
    double found = 0;
    with_type_of(type, [&](auto number) {
        std::memcpy(&number, cell, sizeof(number));
        found = static_cast<double>(number);
    });
    return found;
}

/// A transform in a plane has its angle as a third field.
std::size_t axes_of(const Positions::Type& type) noexcept {
    const std::size_t fields = type.info->fields.size();
    return type.place_in_world != nullptr && fields == 3 ? 2 : std::min<std::size_t>(fields, 3);
}

bool is_whole(FieldType type) noexcept { return type != FieldType::f32 && type != FieldType::f64; }

bool is_finite(const Coordinates3& point) noexcept {
    return std::ranges::all_of(point, [](double x) { return std::isfinite(x); });
}

const LinkTable* trees_of(const Storage& storage) noexcept {
    const LinkTable* const table = storage.relations.find(storage.child_of);
    return table != nullptr && table->size() != 0 ? table : nullptr;
}

bool has_link(const LinkTable* trees, Entity entity, LinkEnd end) noexcept {
    return trees != nullptr && trees->list_of(entity, end).first != not_found;
}

bool is_in_tree(const LinkTable* trees, Entity entity) noexcept {
    return has_link(trees, entity, as_source) || has_link(trees, entity, as_target);
}

Coordinates3 placed_in_world(const Storage& storage, const Positions::Type& type, Entity entity) {
    alignas(cache_line) std::array<std::byte, cache_line> transform;
    type.place_in_world(storage, entity, transform.data());
    Coordinates3 point{};
    for (std::size_t axis = 0; axis < axes_of(type); ++axis) {
        point[axis] = number_at(type.info->fields[axis].type, &transform[type.info->fields[axis].offset]);
    }
    return point;
}

/// Where a row goes that has no place: the tile that keeps the directory's entry for it.
std::uint32_t tile_by_id(const Storage& storage, const TileGrid& grid, Entity entity) {
    return static_cast<std::uint32_t>(number_of_key(key_of_entity(storage, entity)) % grid.size());
}

/// Compares in the positions' own type, and errs towards the rim.
template <std::floating_point Real>
RowMask rows_in_rim(const std::array<const Real*, 3>& axes, std::size_t rows, const Rim& rim) noexcept {
    std::array<std::uint8_t, block_rows> is_in_rim{};
    on_best_simd([&] {
        std::uint8_t* __restrict const out = is_in_rim.data();
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            const double from = rim.box.centre[axis] - rim.box.below[axis];
            const double to = rim.box.centre[axis] + rim.box.above[axis];
            const double scale =
                std::max(std::isfinite(from) ? std::abs(from) : 0, std::isfinite(to) ? std::abs(to) : 0);
            const double depth = rim.depth + (8 * std::numeric_limits<Real>::epsilon() * (scale + rim.depth));
            const auto low = static_cast<Real>(from + depth);
            const auto high = static_cast<Real>(to - depth);
            // An axis that the type lacks has every row at 0.
            constexpr static std::array<Real, block_rows> zeros{};
            const Real* __restrict const along = axes[axis] != nullptr ? axes[axis] : zeros.data();
            for (std::size_t row = 0, end = std::isfinite(from) || std::isfinite(to) ? rows : 0; row < end; ++row) {
                out[row] |=
                    static_cast<std::uint8_t>(!(along[row] > low)) | static_cast<std::uint8_t>(!(along[row] < high));
            }
        }
    });
    RowMask mask;
    for (std::size_t row = 0; row < block_rows; row += 8) {
        std::uint64_t eight = 0;
        std::memcpy(&eight, &is_in_rim[row], sizeof(eight));
        // The product has the low bit of each byte in its top byte.
        mask.words[row / 64] |= ((eight * 0x0102'0408'1020'4080) >> 56U) << (row % 64);
    }
    return mask;
}

template <std::floating_point Real>
RowMask read_rim(const Archetype& archetype, std::uint32_t first_column, std::size_t dimensions, std::size_t block,
                 const Rim& rim, BlockPlaces& places) noexcept {
    std::array<const Real*, 3> axes{};
    for (std::uint32_t axis = 0; axis < dimensions; ++axis) {
        axes[axis] = archetype.cell_as<const Real>(first_column + axis, block * block_rows);
    }
    for (std::uint32_t axis = 0; axis < dimensions && block + 2 < archetype.block_count(); ++axis) {
        const Real* const coming = archetype.cell_as<const Real>(first_column + axis, (block + 2) * block_rows);
        for (std::size_t row = 0; row < block_rows; row += cache_line / sizeof(Real)) {
            fetch_soon(coming + row);
        }
    }
    const RowMask rows = rows_in_rim(axes, archetype.rows_in(block), rim);
    places.rows = 0;
    rows.for_each([&](std::size_t row) {
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            places.axes[axis][places.rows] = axes[axis][row];
        }
        ++places.rows;
    });
    return rows;
}

} // namespace

void read_numbers(const Archetype& archetype, std::uint32_t column, FieldType type, std::size_t block,
                  BlockNumbers& numbers) noexcept {
    with_type_of(type, [&]<class Number>(Number) {
        const auto convert = [to = numbers.data(), from = archetype.cell_as<const Number>(column, block * block_rows),
                              rows = archetype.rows_in(block)] {
            std::transform(from, from + rows, to, [](Number number) { return static_cast<double>(number); });
        };
        if constexpr (std::floating_point<Number>) {
            on_best_simd(convert);
        } else {
            convert();
        }
    });
}

// Numbers that aren't negative are ordered as their bits are, and only an integer maximum vectorises.
double greatest_of(std::span<const double> numbers) noexcept {
    return on_best_simd([numbers] {
        std::int64_t greatest = 0;
        for (const double number : numbers) {
            greatest = std::max(greatest, std::bit_cast<std::int64_t>(number));
        }
        return std::bit_cast<double>(greatest);
    });
}

void BlockPlaces::measure_outside(const Cover& box, BlockNumbers& distances) const noexcept {
    constexpr double endless = std::numeric_limits<double>::infinity();
    on_best_simd([&, count = rows] {
        double* __restrict const out = distances.data();
        for (std::size_t row = 0; row < count; ++row) {
            // It is NaN unless all three are finite, and NaN then stays through each comparison below.
            out[row] = (((axes[0][row] + axes[1][row]) + axes[2][row]) * 0) - std::numeric_limits<double>::max();
        }
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            const double centre = box.centre[axis];
            const double below = box.below[axis];
            const double above = box.above[axis];
            const double period = box.period[axis];
            const double per_period = period != 0 ? 1 / period : 0;
            const double* __restrict const along = axes[axis].data();
            for (std::size_t row = 0, end = below == endless && above == endless ? 0 : count; row < end; ++row) {
                const double offset =
                    (along[row] - centre) - (period * std::nearbyint((along[row] - centre) * per_period));
                const double outside = std::max(offset - above, -offset - below);
                out[row] = outside > out[row] ? outside : out[row];
            }
        }
        for (std::size_t row = 0; row < count; ++row) {
            out[row] = std::isnan(out[row]) ? -endless : out[row];
        }
    });
}

Positions::Type Positions::add(Type type) {
    const auto known =
        std::ranges::find_if(types, [&](const Type& other) { return same_type(*other.info, *type.info); });
    if (known == types.end()) {
        return types.emplace_back(type);
    }
    known->place_in_world = type.place_in_world != nullptr ? type.place_in_world : known->place_in_world;
    return *known;
}

const Positions::Type* Positions::type_in(const Storage& storage, const Archetype& archetype) const {
    const auto found = std::ranges::find_if(types, [&](const Type& type) {
        const TypeId id = storage.types.find(*type.info);
        return id != not_found && archetype.has(id);
    });
    return found != types.end() ? &*found : nullptr;
}

void Positions::read(const Storage& storage, const Type& type, const Archetype& archetype, std::size_t block,
                     BlockPlaces& places) const {
    const std::uint32_t first = archetype.first_column(storage.types.find(*type.info));
    places.rows = archetype.rows_in(block);
    for (std::uint32_t axis = 0; axis < axes_of(type); ++axis) {
        read_numbers(archetype, first + axis, type.info->fields[axis].type, block, places.axes[axis]);
        for (std::size_t row = 0; is_whole(type.info->fields[axis].type) && row < places.rows; ++row) {
            places.axes[axis][row] = origin[axis] + ((places.axes[axis][row] + 0.5) * spacing);
        }
    }
    const LinkTable* const trees = type.place_in_world != nullptr ? trees_of(storage) : nullptr;
    for (std::size_t row = 0; trees != nullptr && row < places.rows; ++row) {
        if (const Entity entity = archetype.entities_in(block)[row]; has_link(trees, entity, as_source)) {
            const Coordinates3 point = placed_in_world(storage, type, entity);
            for (std::size_t axis = 0; axis < point.size(); ++axis) {
                places.axes[axis][row] = point[axis];
            }
        }
    }
}

RowMask Positions::read(const Storage& storage, const Type& type, const Archetype& archetype, std::size_t block,
                        const std::optional<Rim>& rim, BlockPlaces& places) const {
    const auto are_all = [&type](FieldType number) {
        return std::ranges::all_of(type.info->fields.first(axes_of(type)),
                                   [number](const FieldInfo& field) { return field.type == number; });
    };
    if (rim && type.place_in_world == nullptr && (are_all(FieldType::f32) || are_all(FieldType::f64))) {
        const std::uint32_t first = archetype.first_column(storage.types.find(*type.info));
        return (are_all(FieldType::f32) ? read_rim<float> : read_rim<double>)(archetype, first, axes_of(type), block,
                                                                              *rim, places);
    }
    read(storage, type, archetype, block, places);
    return RowMask::first(places.rows);
}

void Positions::for_each_block(const Storage& storage,
                               FunctionRef<void(std::span<const Entity>, const BlockPlaces&)> visit,
                               const std::optional<Rim>& rim) const {
    std::array<Entity, block_rows> entities;
    for (const Archetype* archetype : own_archetypes(storage)) {
        if (const Type* type = type_in(storage, *archetype)) {
            BlockPlaces places;
            for (std::size_t block = 0; block < archetype->block_count(); ++block) {
                Entity* next = entities.data();
                read(storage, *type, *archetype, block, rim, places)
                    .for_each([&next, all = archetype->entities_in(block)](std::size_t row) { *next++ = all[row]; });
                visit(std::span(entities).first(places.rows), places);
            }
        }
    }
}

double Positions::overhang(const Storage& storage, const Cover& box) const {
    double furthest = 0;
    BlockNumbers outside;
    const auto measure = [&](std::span<const Entity> /*entities*/, const BlockPlaces& places) {
        if (places.rows != 0) {
            places.measure_outside(box, outside);
            furthest = std::max(furthest, greatest_of(std::span(outside).first(places.rows)));
        }
    };
    for_each_block(storage, measure, Rim{box});
    return furthest;
}

std::optional<Coordinates3> Positions::place_of(const Storage& storage, Entity entity) const {
    const auto [index, row] = storage.entities.location_at(entity.index);
    const Archetype& archetype = storage.archetypes[index];
    const Type* const type = type_in(storage, archetype);
    if (type == nullptr || type->place_in_world != nullptr) {
        return type != nullptr ? std::optional(placed_in_world(storage, *type, entity)) : std::nullopt;
    }
    Coordinates3 point{};
    const Column* const columns = &archetype.columns()[archetype.first_column(storage.types.find(*type->info))];
    for (std::size_t axis = 0; axis < axes_of(*type); ++axis) {
        const FieldType number = type->info->fields[axis].type;
        point[axis] = number_at(number, archetype.cell(columns[axis], row));
        point[axis] = is_whole(number) ? origin[axis] + ((point[axis] + 0.5) * spacing) : point[axis];
    }
    return point;
}

Departures Positions::departures(const Storage& storage, const TileGrid& grid, std::uint32_t own,
                                 const std::unordered_set<Entity>& pinned) const {
    Departures leaving;
    const LinkTable* const trees = trees_of(storage);
    BlockNumbers outside{};
    const std::optional<Rim> rim = own != not_found ? std::optional(Rim{grid.cover_of(own)}) : std::nullopt;
    const auto add_block = [&](std::span<const Entity> entities, const BlockPlaces& places) {
        if (rim) {
            places.measure_outside(rim->box, outside);
        }
        for (std::size_t row = 0; row < places.rows; ++row) {
            if (outside[row] >= 0 && !is_in_tree(trees, entities[row]) && !pinned.contains(entities[row])) {
                const Coordinates3 point = places.point(row);
                const std::uint32_t tile =
                    is_finite(point) ? grid.tile_at(point) : tile_by_id(storage, grid, entities[row]);
                tile != own ? leaving[tile].push_back(entities[row]) : void();
            }
        }
    };
    for_each_block(storage, add_block, rim);
    if (own == not_found) {
        add_placeless(storage, grid, leaving);
    }
    if (trees != nullptr) {
        add_trees(storage, grid, own, pinned, leaving);
    }
    return leaving;
}

void Positions::add_placeless(const Storage& storage, const TileGrid& grid, Departures& departures) const {
    const LinkTable* const trees = trees_of(storage);
    for (const Archetype* archetype : own_archetypes(storage)) {
        const std::size_t rows = type_in(storage, *archetype) == nullptr ? archetype->size() : 0;
        for (std::size_t row = 0; row < rows; ++row) {
            if (const Entity entity = archetype->entity(row); !is_in_tree(trees, entity)) {
                departures[tile_by_id(storage, grid, entity)].push_back(entity);
            }
        }
    }
}

void Positions::add_trees(const Storage& storage, const TileGrid& grid, std::uint32_t own,
                          const std::unordered_set<Entity>& pinned, Departures& departures) const {
    const LinkTable& trees = *trees_of(storage);
    std::vector<Entity> tree;
    const auto add_tree = [&](Entity root) {
        std::optional<Coordinates3> place;
        tree.assign(1, root);
        for (std::size_t next = 0; next < tree.size(); ++next) {
            place = place ? place : place_of(storage, tree[next]);
            for (LinkId link = trees.list_of(tree[next], as_target).first; link != not_found;
                 link = trees.next(link, as_target)) {
                tree.push_back(trees.entity(link, as_source));
            }
        }
        std::uint32_t tile = own != not_found ? own : tile_by_id(storage, grid, root);
        tile = place && is_finite(*place) ? grid.tile_at(*place) : tile;
        if (tile != own && std::ranges::none_of(tree, [&](Entity entity) { return pinned.contains(entity); })) {
            std::ranges::copy(tree, std::back_inserter(departures[tile]));
        }
    };
    for (const Archetype* archetype : own_archetypes(storage)) {
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            if (const Entity entity = archetype->entity(row);
                has_link(&trees, entity, as_target) && !has_link(&trees, entity, as_source)) {
                add_tree(entity);
            }
        }
    }
}

} // namespace shoal::detail
