#include "tile_grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shoal::detail {

TileGrid::TileGrid(const Shape& shape) : shape_(shape) {
    numbers_.resize(static_cast<std::size_t>(shape.counts[0]) * shape.counts[1] * shape.counts[2]);
    number_tiles({{}, shape.counts}, false);
}

/// Halves the box across its longest side. The second half is walked backwards, so that it starts beside the first's
/// end.
void TileGrid::number_tiles(CellBox box, bool is_reversed) { // NOLINT(misc-no-recursion): it goes 20 deep at most.
    std::size_t longest = 0;
    const auto length = [&](std::size_t axis) { return box.count[axis] > 1 ? box.count[axis] * side(axis) : 0; };
    for (std::size_t axis = 1; axis < box.count.size(); ++axis) {
        longest = length(axis) >= length(longest) && box.count[axis] > 1 ? axis : longest;
    }
    if (box.count[longest] == 1) {
        const auto [x, y, z] = box.first;
        numbers_[x + (shape_.counts[0] * (y + (shape_.counts[1] * z)))] = size();
        places_.push_back(box.first);
        return;
    }
    std::array halves{box, box};
    halves[0].count[longest] /= 2;
    halves[1].first[longest] += halves[0].count[longest];
    halves[1].count[longest] -= halves[0].count[longest];
    number_tiles(halves[is_reversed ? 1 : 0], false);
    number_tiles(halves[is_reversed ? 0 : 1], true);
}

std::string TileGrid::name_of(std::uint32_t tile) const {
    const auto [x, y, z] = places_[tile];
    return '(' + std::to_string(x) + ", " + std::to_string(y) + (is_split(2) ? ", " + std::to_string(z) : "") + ')';
}

double TileGrid::scaled(std::size_t axis, double x) const noexcept {
    const double from_low = x - shape_.low[axis];
    const bool goes_round = shape_.wraps(axis) && (from_low < 0 || from_low >= shape_.length[axis]);
    const double rest = goes_round ? std::fmod(from_low, shape_.length[axis]) : from_low;
    return (goes_round && rest < 0 ? rest + shape_.length[axis] : rest) / side(axis);
}

std::uint32_t TileGrid::tile_in(CellTriple place) const noexcept {
    return numbers_[place[0] + (shape_.counts[0] * (place[1] + (shape_.counts[1] * place[2])))];
}

std::uint32_t TileGrid::tile_at(const Coordinates3& point) const noexcept {
    CellTriple place{};
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
        if (is_split(axis)) {
            place[axis] =
                static_cast<std::int32_t>(std::clamp<double>(scaled(axis, point[axis]), 0, shape_.counts[axis] - 1));
        }
    }
    return tile_in(place);
}

void TileGrid::list_box(const Coordinates3& first, const Coordinates3& last, std::vector<std::uint32_t>& tiles) const {
    CellBox box{{}, shape_.counts};
    for (std::size_t axis = 0; axis < box.count.size(); ++axis) {
        const double count = shape_.counts[axis];
        if (!shape_.wraps(axis)) {
            box.first[axis] = static_cast<std::int32_t>(std::clamp(first[axis], 0.0, count - 1));
            box.count[axis] = static_cast<std::int32_t>(std::clamp(last[axis], 0.0, count - 1)) - box.first[axis] + 1;
        } else if (last[axis] - first[axis] + 1 < count) {
            box.first[axis] = static_cast<std::int32_t>(first[axis] < 0 ? first[axis] + count : first[axis]);
            box.count[axis] = static_cast<std::int32_t>(last[axis] - first[axis]) + 1;
        }
    }
    const auto along = [&](std::size_t axis, std::int32_t nth) {
        const std::int32_t slab = box.first[axis] + nth;
        return slab < shape_.counts[axis] ? slab : slab - shape_.counts[axis];
    };
    tiles.clear();
    for (std::int32_t z = 0; z < box.count[2]; ++z) {
        for (std::int32_t y = 0; y < box.count[1]; ++y) {
            for (std::int32_t x = 0; x < box.count[0]; ++x) {
                tiles.push_back(tile_in({along(0, x), along(1, y), along(2, z)}));
            }
        }
    }
}

TileGrid::Span TileGrid::span_around(const Coordinates3& point, double width) const noexcept {
    Coordinates3 first{};
    Coordinates3 last{};
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
        if (is_split(axis)) {
            const double at = scaled(axis, point[axis]);
            first[axis] = std::floor(at - (width / side(axis)));
            last[axis] = std::floor(at + (width / side(axis)));
        }
    }
    return {first, last};
}

void TileGrid::tiles_near(std::uint32_t tile, double width, std::vector<std::uint32_t>& tiles) const {
    Coordinates3 first{};
    Coordinates3 last{};
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
        const double steps = std::floor(width / side(axis)) + 1;
        first[axis] = places_[tile][axis] - steps;
        last[axis] = places_[tile][axis] + steps;
    }
    list_box(first, last, tiles);
}

std::optional<std::uint32_t> TileGrid::neighbor(std::uint32_t tile, CellTriple step) const noexcept {
    CellTriple place = places_[tile];
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
        const std::int32_t count = shape_.counts[axis];
        place[axis] += step[axis];
        if ((place[axis] < 0 || place[axis] == count) && (!shape_.wraps(axis) || !is_split(axis))) {
            return std::nullopt;
        }
        place[axis] = (place[axis] + count) % count;
    }
    return tile_in(place);
}

Cover TileGrid::cover_of(std::uint32_t tile, double width) const noexcept {
    constexpr double endless = std::numeric_limits<double>::infinity();
    Cover cover;
    for (std::size_t axis = 0; axis < cover.centre.size(); ++axis) {
        const std::int32_t slab = places_[tile][axis];
        const bool wraps = shape_.wraps(axis) && is_split(axis);
        const double half = (side(axis) / 2) + width;
        const bool is_all = wraps && 2 * half >= shape_.length[axis];
        cover.centre[axis] = shape_.low[axis] + ((slab + 0.5) * side(axis));
        cover.period[axis] = wraps ? shape_.length[axis] : 0;
        // On an open axis, a box that reaches into the outermost tile still lacks what lies further out in that.
        cover.below[axis] = is_all || (!wraps && slab == 0) ? endless : half;
        cover.above[axis] = is_all || (!wraps && slab == shape_.counts[axis] - 1) ? endless : half;
    }
    return cover;
}

std::int32_t TileGrid::first_cell(std::size_t axis, std::int32_t slab, const CellGeometry& grid) const noexcept {
    if (slab == 0 || slab == shape_.counts[axis]) {
        return slab == 0 ? 0 : grid.cells[axis];
    }
    const double edge = (shape_.low[axis] + (slab * side(axis)) - grid.origin[axis]) / grid.spacing;
    return static_cast<std::int32_t>(std::clamp<double>(std::ceil(edge - 0.5), 0, grid.cells[axis]));
}

CellBox TileGrid::cells_of(std::uint32_t tile, const CellGeometry& grid) const noexcept {
    CellBox box;
    for (std::size_t axis = 0; tile != not_found && axis < box.first.size(); ++axis) {
        box.first[axis] = first_cell(axis, places_[tile][axis], grid);
        box.count[axis] = first_cell(axis, places_[tile][axis] + 1, grid) - box.first[axis];
    }
    return box;
}

} // namespace shoal::detail
