#include "formats/tables/grid_images.hpp"

#include "formats/text/text.hpp"
#include "snapshot/stand_ins.hpp"

#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/kernel/untyped.hpp>

namespace shoal::harness {
namespace {

/// Its name ends in the dimensions and the reach: `shoal::GridField<Heat, 2ul, 1>`.
std::size_t comma_before_dimensions(std::string_view name) { return name.rfind(',', name.rfind(',') - 1); }

double option_of(const detail::FlatArray& options, const std::string& path) {
    const auto field = std::ranges::find(options.layout.fields, path, &FlatField::path);
    detail::check_contents(field != options.layout.fields.end() && options.count == 1, "a grid has no shape");
    return real_at(field->number.value_or(FieldType::u8), options.bytes.data() + field->offset);
}

/// The parts are the options, the value beyond a fixed edge, and the cells.
GridImage image_of(const std::string& type, std::string name, std::vector<detail::FlatArray> parts, bool is_whole) {
    detail::check_contents(parts.size() == 3, "a grid lacks a part");
    GridImage image{std::move(name),
                    {1, 1, 1},
                    type.substr(comma_before_dimensions(type)).starts_with(", 2"),
                    option_of(parts[0], "spacing"),
                    {},
                    std::move(parts[2])};
    double count = 1;
    for (std::size_t axis = 0; axis < (image.is_plane ? 2U : 3U); ++axis) {
        const double cells = std::clamp(option_of(parts[0], detail::path_of_element("cells", axis)), 1.0, 0x1p32);
        count *= cells;
        image.cells[axis] = cells >= 1 ? static_cast<std::size_t>(cells) : 1;
        image.origin[axis] = option_of(parts[0], detail::path_of_element("origin", axis));
    }
    detail::check_contents(!is_whole || count == static_cast<double>(image.values.count),
                           "a grid's cells don't fill it");
    return image;
}

} // namespace

Types grid_types(const World& world) {
    Types types = UntypedReader(world).resources();
    std::erase_if(types, [](const ComponentType& type) { return !type.name().starts_with(grid_type_prefix); });
    return types;
}

std::vector<std::string> grid_names(const World& world) {
    std::vector<std::string> names;
    for (const ComponentType& type : grid_types(world)) {
        const std::string whole = type.name();
        std::string name = short_name(whole.substr(0, comma_before_dimensions(whole)).substr(grid_type_prefix.size()));
        while (std::ranges::count(names, plain_name(name), plain_name) != 0) {
            name += '2';
        }
        names.push_back(name);
    }
    return names;
}

std::vector<GridImage> grid_images(const World& world, const detail::StandIns* stand_ins) {
    const std::vector<std::string> names = grid_names(world);
    std::vector<GridImage> images;
    for (const ComponentType& type : grid_types(world)) {
        std::vector<detail::FlatArray> parts;
        if (stand_ins == nullptr) {
            const detail::ComponentView view(detail::storage_of(world), type.detail_info());
            parts = detail::flat_parts_of(type.detail_info(),
                                          detail::field_cell(view.find(UntypedReader(world).resource_entity(type)), 0));
        } else if (const auto saved = stand_ins->parts().find(type.name()); saved != stand_ins->parts().end()) {
            parts = saved->second;
        }
        images.push_back(
            image_of(type.name(), names[images.size()], std::move(parts), !detail::is_tile(detail::storage_of(world))));
    }
    return images;
}

} // namespace shoal::harness
