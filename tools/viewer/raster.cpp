#include "viewer/raster.hpp"

#include "formats/tables/grid_images.hpp"
#include "formats/text/text.hpp"
#include "tiles/tile_set.hpp"

#include <shoal/spatial/detail/grid/field_columns.hpp>

namespace shoal::harness {
namespace {

using detail::FieldColumns;

/// Calls `visit(name, field, columns, the field's first cell)`.
void each_grid_field(
    const World& world,
    const std::invocable<std::string, const detail::FieldInfo&, const FieldColumns&, const std::byte*> auto& visit) {
    const std::vector<std::string> names = grid_names(world);
    for (std::size_t nth = 0; const ComponentType& type : grid_types(world)) {
        const detail::TypeInfo& info = type.detail_info();
        const auto& columns =
            static_cast<const FieldColumns&>( // NOLINT(cppcoreguidelines-pro-type-static-cast-downcast)
                info.tiling().cells(detail::resource_in(detail::storage_of(world), info)));
        std::size_t bytes_before = 0;
        for (const detail::FieldInfo& field : columns.fields()) {
            visit(detail::path_of_member(names[nth], field.name), field, columns,
                  columns.column_of(field, bytes_before));
            bytes_before += field.size;
        }
        ++nth;
    }
}

/// The cells that are read along one axis, each of which stands for `step` of them.
struct Comb {
    Comb(const FieldColumns& columns, const Region& region, std::size_t axis, std::int32_t most_teeth) {
        const detail::CellGeometry& grid = columns.geometry;
        const auto cell_at = [&](double x, double (*round)(double)) {
            const double cell = round((x - grid.origin[axis]) / grid.spacing);
            return static_cast<std::int32_t>(std::clamp(cell, 0.0, static_cast<double>(grid.cells[axis])));
        };
        const bool is_flat = axis >= grid.dimensions;
        first = is_flat ? 0 : cell_at(region.low[axis], std::floor);
        const std::int32_t end = is_flat ? 1 : cell_at(region.high[axis], std::ceil);
        step = std::max(1, static_cast<std::int32_t>(detail::divide_up(std::max(0, end - first), most_teeth)));
        first -= first % step; // So that panning shows the same cells.
        for (std::int64_t start = first; start < end; start += step, ++count) {
            const std::int64_t cell = std::min<std::int64_t>(start + (step / 2), end - 1);
            if (cell >= columns.own.first[axis] && cell < columns.own.first[axis] + columns.own.count[axis]) {
                own.emplace_back(count, (cell - columns.window(axis).first) * columns.strides()[axis]);
            }
        }
    }

    std::int32_t first = 0;
    std::int32_t step = 1;
    std::uint32_t count = 0;
    /// For each cell that this tile has, its number among them and its offset in a column.
    std::vector<std::pair<std::size_t, std::ptrdiff_t>> own;
};

void add_cells(const FieldColumns& columns, FieldType type, const std::byte* cells, const RasterRequest& request,
               Raster& raster) {
    const auto side = static_cast<std::int32_t>(request.longest_side);
    const Comb across(columns, request.region, request.axes[0], side);
    const Comb up(columns, request.region, request.axes[1], side);
    const auto pixels = static_cast<std::int32_t>(across.count * up.count);
    const Comb depth(columns, request.region, request.axes[2], (2 * side * side / std::max(1, pixels)) + 1);
    const detail::CellGeometry& grid = columns.geometry;
    for (std::size_t nth = 0; const Comb* comb : {&across, &up}) {
        raster.size[nth] = depth.count != 0 ? comb->count : 0;
        raster.low[nth] = grid.origin[request.axes[nth]] + (comb->first * grid.spacing);
        raster.pixel[nth++] = comb->step * grid.spacing;
    }
    raster.values.resize(std::size_t{raster.size[0]} * raster.size[1]);
    with_number_type(type, [&]<class Number>(Number) {
        const float weight = 1 / static_cast<float>(depth.count);
        for (const auto& [layer, layer_offset] : depth.own) {
            for (const auto& [line, line_offset] : up.own) {
                const Number* const first = reinterpret_cast<const Number*>(cells) + layer_offset + line_offset;
                for (const auto& [column, offset] : across.own) {
                    raster.values[(line * across.count) + column] += weight * static_cast<float>(first[offset]);
                }
            }
        }
    });
}

} // namespace

void Raster::merge(const Raster& more) {
    if (values.empty()) {
        *this = more;
    } else {
        std::ranges::transform(more.values, values, values.begin(), std::plus());
    }
}

std::vector<GridFieldFacts> grid_fields(const World& world) {
    std::vector<GridFieldFacts> all;
    each_grid_field(
        world, [&](std::string name, const detail::FieldInfo& field, const FieldColumns& columns, const std::byte*) {
            const detail::CellGeometry& grid = columns.geometry;
            Region region{grid.origin, grid.origin};
            for (std::size_t axis = 0; axis < grid.dimensions; ++axis) {
                region.high[axis] += grid.spacing * grid.cells[axis];
            }
            all.push_back({std::move(name), field.name, region, grid.dimensions});
        });
    return all;
}

void add_raster(const World& world, const RasterRequest& request, Raster& raster) {
    bool is_known = false;
    each_grid_field(world, [&](const std::string& name, const detail::FieldInfo& field, const FieldColumns& columns,
                               const std::byte* cells) {
        if (name == request.field) {
            is_known = true;
            add_cells(columns, field.type, cells, request, raster);
        }
    });
    if (!is_known) {
        throw Error(excerpt(request.field) + " is no field of a grid");
    }
}

} // namespace shoal::harness
