#include "command/periodic_images.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cmath>

namespace shoal::harness::command {
namespace {

/// Covers rounding, so that no image at the very edge of the radius is missed.
constexpr double margin = 1 + 1e-9;

Vector3 moved(const Vector3& from, double times, const Vector3& step) {
    return {from[0] + (times * step[0]), from[1] + (times * step[1]), from[2] + (times * step[2])};
}

/// Its dot product with a point is that point's coordinate along the edge, in edges.
Vector3 reciprocal(Cell cell, std::size_t edge) {
    const double squared_length = dot(cell[edge], cell[edge]);
    std::swap(cell[edge], cell.back());
    for (std::size_t i = 0; i < cell.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            cell[i] = moved(cell[i], -dot(cell[i], cell[j]) / dot(cell[j], cell[j]), cell[j]);
        }
    }
    const double squared_height = dot(cell.back(), cell.back());
    if (!std::isnormal(squared_height) || squared_height <= 1e-18 * squared_length) {
        throw Error("the file's cell is flat along these axes, or an edge that is periodic is 0 or not given: correct "
                    "Lattice or pbc, or give --box, which may be 0 for open space");
    }
    return moved({}, 1 / squared_height, cell.back());
}

/// Minkowski's reduction: the same lattice, with edges as short and as near square as they can be.
void reduce_cell(Cell& cell) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (std::size_t i = 0; i < cell.size() && cell.size() > 1; ++i) {
            const Vector3 a = cell[(i + 1) % cell.size()];
            const Vector3 b = cell.size() == 3 ? cell[(i + 2) % 3] : Vector3{};
            for (const Vector3& step : {a, moved(a, 1, b), moved(a, -1, b), cell.size() == 3 ? b : a}) {
                const Vector3 shorter = moved(cell[i], -std::round(dot(cell[i], step) / dot(step, step)), step);
                if (dot(shorter, shorter) * margin < dot(cell[i], cell[i])) {
                    cell[i] = shorter;
                    has_changed = true;
                }
            }
        }
    }
}

void add_copies(PeriodicImages& images, std::size_t count, const Vector3& edge, const Vector3& across) {
    // In a reduced cell, no nearest image is more than one and a half edges away.
    const double reach = (std::min(images.radius * std::sqrt(dot(across, across)), 1.5) * margin) + (margin - 1);
    // Copies along the earlier edges are copied too, which fills the corners.
    for (std::size_t i = 0, size = images.points.size(); i < size; ++i) {
        const double place = dot(images.points[i], across);
        for (const double shift : {-2.0, -1.0, 1.0, 2.0}) {
            if (place + shift >= -reach && place + shift <= 1 + reach) {
                images.points.push_back(moved(images.points[i], shift, edge));
                images.originals.push_back(i < count ? i : images.originals[i - count]);
            }
        }
    }
}

} // namespace

PeriodicImages periodic_images(const std::vector<Vector3>& points, Cell cell, double radius) {
    for (std::size_t edge = 0; edge < cell.size(); ++edge) {
        reciprocal(cell, edge); // Refuses a flat cell, whose reduction would not end.
    }
    reduce_cell(cell);

    PeriodicImages images{points, {}, radius, false};
    double squared_diagonal = 0;
    for (std::size_t edge = 0; edge < cell.size(); ++edge) {
        const Vector3 across = reciprocal(cell, edge);
        for (Vector3& point : images.points) {
            point = moved(point, -std::floor(dot(point, across)), cell[edge]);
        }
        squared_diagonal += dot(cell[edge], cell[edge]);
        images.has_repeats = images.has_repeats || 4 * radius * radius * margin >= dot(cell[edge], cell[edge]);
    }
    if (cell.size() == 3) { // Babai's bound on the distance from any place to the lattice.
        images.radius = std::min(radius, std::sqrt(squared_diagonal) / 2 * margin);
    }
    for (std::size_t edge = 0; edge < cell.size(); ++edge) {
        add_copies(images, points.size(), cell[edge], reciprocal(cell, edge));
    }
    return images;
}

} // namespace shoal::harness::command
