#pragma once

// A world's `GridField`s, which are found by their name and read through their serialiser, as in a snapshot.

#include "formats/tables/columns.hpp"

namespace shoal::harness {

inline constexpr std::string_view grid_type_prefix = "shoal::GridField<";

struct GridImage {
    /// That of the cells' type.
    std::string name;
    /// A plane is one cell deep.
    std::array<std::size_t, 3> cells;
    bool is_plane;
    double spacing;
    /// The low corner of the first cell.
    std::array<double, 3> origin;
    /// Line after line, and plane after plane. A tile has only those of its own cells.
    detail::FlatArray values;

    [[nodiscard]] std::string name_of(const FlatField& field) const { return detail::path_of_member(name, field.path); }
    [[nodiscard]] double at(const FlatField& field, std::size_t cell) const {
        return real_at(field.number.value_or(FieldType::u8), &values.bytes[(cell * values.layout.size) + field.offset]);
    }
};

/// All three are in the same order, and no two grids have one name.
[[nodiscard]] Types grid_types(const World& world);
[[nodiscard]] std::vector<std::string> grid_names(const World& world);
[[nodiscard]] std::vector<GridImage> grid_images(const World& world, const detail::StandIns* stand_ins = nullptr);

} // namespace shoal::harness
