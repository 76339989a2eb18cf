#include "layout.hpp"

#include "fields.hpp"
#include "ghosts.hpp"

#include <bit>
#include <cmath>

namespace shoal::detail {
namespace {

bool can_be_position(const TypeInfo& type) {
    return type.fields.size() >= 2 && !type.is_sparse &&
           std::ranges::all_of(type.fields.first(std::min<std::size_t>(type.fields.size(), 3)),
                               [](const FieldInfo& field) {
                                   return field.type != FieldType::boolean && field.type != FieldType::entity;
                               });
}

/// The components named Position, in any namespace.
std::vector<const TypeInfo*> known_by_name(const Storage& storage) {
    std::map<std::string, const TypeInfo*> found;
    for (TypeId id = 0; id < storage.types.size(); ++id) {
        if (const std::string name = "::" + name_of(storage.types[id]);
            name.ends_with("::Position") && can_be_position(storage.types[id])) {
            found.emplace(name, &storage.types[id]);
        }
    }
    std::vector<const TypeInfo*> types;
    std::ranges::for_each(found, [&](const auto& named) { types.push_back(named.second); });
    return types;
}

/// What the model's indices, lists and fields say of its space.
struct Space {
    TileGrid::Shape shape;
    std::array<bool, 3> is_bounded{};
    std::size_t dimensions = 3;
    /// A tile that is narrower than this would be mostly ghosts.
    double narrowest = 0;

    void add_field(const CellGeometry& field) {
        dimensions = std::min(dimensions, field.dimensions);
        narrowest = std::max(narrowest, (field.margin + 1) * field.spacing);
        for (std::size_t axis = 0; axis < field.dimensions; ++axis) {
            if (!is_bounded[axis]) {
                bound(axis, field.origin[axis], field.cells[axis] * field.spacing, field.wraps[axis]);
            }
        }
    }

    void add_source(const GhostRules& rules) {
        dimensions = std::min(dimensions, rules.dimensions);
        narrowest = std::max(narrowest, rules.extent == nullptr ? 2 * rules.reach : 0);
        for (std::size_t axis = 0; axis < rules.dimensions; ++axis) {
            if (rules.box[axis] != 0 && !is_bounded[axis]) {
                bound(axis, 0, rules.box[axis], true);
            }
        }
    }

    void bound(std::size_t axis, double low, double length, bool wraps) noexcept {
        shape.low[axis] = low;
        shape.length[axis] = length;
        shape.wrapping |= (wraps ? 1U : 0U) << axis;
        is_bounded[axis] = true;
    }
};

TileExtent box_around_rows(TileSet& set, std::span<const Storage* const> worlds) {
    constexpr double none = -std::numeric_limits<double>::infinity();
    Coordinates3 negated_low{none, none, none};
    Coordinates3 high = negated_low;
    for (const Storage* storage : worlds) {
        set.positions.for_each_block(*storage, [&](std::span<const Entity> /*entities*/, const BlockPlaces& places) {
            for (std::size_t axis = 0; axis < high.size(); ++axis) {
                for (const double x : std::span(places.axes[axis]).first(places.rows)) {
                    negated_low[axis] = std::isfinite(x) ? std::max(negated_low[axis], 0 - x) : negated_low[axis];
                    high[axis] = std::isfinite(x) ? std::max(high[axis], x + 0) : high[axis];
                }
            }
        });
    }
    set.team.maximise(negated_low);
    set.team.maximise(high);
    return {{-negated_low[0], -negated_low[1], -negated_low[2]}, high};
}

/// How many times as large the space is as the box around its rows, up to 16. Tiles outside that box start empty.
std::uint64_t emptiness(const Space& space, const TileExtent& rows) {
    double ratio = 1;
    for (std::size_t axis = 0; axis < space.dimensions; ++axis) {
        const double filled = rows.high[axis] - rows.low[axis];
        ratio *= filled > 0 ? std::max(space.shape.length[axis] / filled, 1.0) : 1;
    }
    return static_cast<std::uint64_t>(std::min(ratio, 16.0));
}

/// Halves the longest side of a tile, until there are enough tiles or they would be too narrow.
CellTriple default_counts(const Space& space, std::uint64_t entities, const std::array<bool, 3>& has_length) {
    constexpr std::uint64_t entities_per_tile = 65'536;
    const std::uint64_t wanted = std::clamp<std::uint64_t>(entities / entities_per_tile, 8, TileGrid::most_tiles);
    const bool is_placeless = std::ranges::none_of(has_length, std::identity{});
    CellTriple counts{1, 1, 1};
    for (std::uint64_t tiles = 1; tiles < wanted; tiles *= 2) {
        const auto side = [&](std::size_t axis) {
            return has_length[axis] || is_placeless ? space.shape.length[axis] / counts[axis] : 0;
        };
        std::size_t longest = 0;
        for (std::size_t axis = 1; axis < space.dimensions; ++axis) {
            longest = side(axis) > side(longest) ? axis : longest;
        }
        if (side(longest) / 2 < space.narrowest) {
            break;
        }
        counts[longest] *= 2;
    }
    return counts;
}

CellTriple given_counts(const std::array<std::uint32_t, 3>& given, std::size_t dimensions) {
    const std::uint32_t depth = std::max(given[2], 1U);
    const double tiles = static_cast<double>(given[0]) * given[1] * depth;
    if (tiles == 0 || tiles > TileGrid::most_tiles) {
        throw Error("there must be at least one tile along x and y, and at most 2^20 in all");
    }
    if (depth > 1 && dimensions == 2) {
        throw Error("the model has two dimensions, and can't have tiles along z: give counts for x and y only");
    }
    return {static_cast<std::int32_t>(given[0]), static_cast<std::int32_t>(given[1]), static_cast<std::int32_t>(depth)};
}

} // namespace

void add_source_positions(TileSet& set, const Storage& storage) {
    for (const TypeInfo* type : set.sources) {
        if (const void* source = resource_in(storage, *type)) {
            const GhostRules rules = type->tiling().ghost_rules(source);
            check_source(*type, rules, TileGrid());
            set.positions.add({rules.position, rules.place_in_world});
        }
    }
}

void lay_out(TileSet& set, const Storage& common, const Storage* part, std::uint64_t entities,
             const TileOptions& options, const std::optional<TileExtent>& extent) {
    if (options.position) {
        if (!can_be_position(options.position->detail_info())) {
            throw Error(options.position->name() +
                        " can't say which tile an entity is in: name a component that is not "
                        "sparse, and has two or three numbers as its SHOAL_FIELDS");
        }
        set.positions.add({&options.position->detail_info()});
    }
    add_source_positions(set, common);
    for (const TypeInfo* type : set.positions.types.empty() ? known_by_name(common) : std::vector<const TypeInfo*>()) {
        set.positions.add({type});
    }

    Space space;
    std::vector<const TypeInfo*> fields = resource_types(common);
    std::erase_if(fields, [](const TypeInfo* type) { return !is_field(*type); });
    const auto geometry_of = [&](const TypeInfo* type) {
        return type->tiling().cells(resource_in(common, *type)).geometry;
    };
    std::ranges::for_each(fields, [&](const TypeInfo* type) { space.add_field(geometry_of(type)); });
    if (!fields.empty()) {
        set.positions.origin = geometry_of(fields.front()).origin;
        set.positions.spacing = geometry_of(fields.front()).spacing;
    }
    std::map<const TypeInfo*, GhostRules> sources;
    for (const TypeInfo* type : set.sources) {
        if (const void* source = resource_in(common, *type)) {
            space.add_source(sources[type] = type->tiling().ghost_rules(source));
        }
    }

    const std::array worlds{&common, part};
    const TileExtent rows = box_around_rows(set, std::span(worlds).first(part != nullptr ? 2 : 1));
    const TileExtent box = extent.value_or(rows);
    std::array<bool, 3> has_length = space.is_bounded;
    for (std::size_t axis = 0; axis < space.dimensions; ++axis) {
        const double length = box.high[axis] - box.low[axis];
        if (!space.is_bounded[axis] && length > 0 && std::isfinite(length)) {
            space.bound(axis, box.low[axis], length, false);
            has_length[axis] = true;
        }
    }
    space.shape.counts = options.counts != decltype(options.counts){}
                             ? given_counts(options.counts, space.dimensions)
                             : default_counts(space, entities * emptiness(space, rows), has_length);
    set.grid = TileGrid(space.shape);
    std::ranges::for_each(fields, [&](const TypeInfo* type) { check_field(*type, geometry_of(type), set.grid); });
    std::ranges::for_each(sources, [&](const auto& source) { check_source(*source.first, source.second, set.grid); });
}

} // namespace shoal::detail
