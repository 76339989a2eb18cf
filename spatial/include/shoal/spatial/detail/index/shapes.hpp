#pragma once

// The input of a table: points, balls or boxes.

#include <shoal/kernel/entity.hpp>
#include <shoal/spatial/detail/index/geometry.hpp>

#include <span>

namespace shoal::detail {

/// What points have besides their position.
enum class ExtentKind : std::uint8_t { none, ball, box };

/// How many numbers an extent is: a radius, or half of each side.
constexpr std::size_t width_of(ExtentKind kind, std::size_t dimensions) noexcept {
    return kind == ExtentKind::box ? dimensions : static_cast<std::size_t>(kind);
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
struct Shape {
    std::array<Real, Dim> centre;
    /// Half of each side of the bounding box. For a ball, each is its radius.
    std::array<Real, Dim> half_sizes{};

    [[nodiscard]] bool is_valid() const noexcept {
        return is_finite(centre) && is_finite(half_sizes) && std::ranges::min(half_sizes) >= 0;
    }
    friend bool operator==(const Shape&, const Shape&) = default;
};

/// What a table is built from.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
struct Shapes {
    std::span<const std::array<Real, Dim>> centres;
    ExtentKind kind = ExtentKind::none;
    /// There are `width_of(kind)` numbers for each centre.
    const Real* extents = nullptr;
    /// The shapes' entities, or null in a `SpatialHash`.
    const Entity* entities = nullptr;

    /// Returns the number that breaks ties between shapes that are equally near.
    [[nodiscard]] std::uint32_t rank(std::uint32_t index) const noexcept {
        return entities != nullptr ? entities[index].index : index;
    }

    [[nodiscard]] Shape<Real, Dim> operator[](std::size_t index) const noexcept {
        Shape<Real, Dim> shape{centres[index]};
        for (std::size_t axis = 0; kind != ExtentKind::none && axis < Dim; ++axis) {
            shape.half_sizes[axis] = extents[kind == ExtentKind::ball ? index : (index * Dim) + axis];
        }
        return shape;
    }
};

/// The box that holds a shape, however a lookup's arithmetic rounds.
template <class Real, std::size_t Dim>
Bounds bounds_of(const Shape<Real, Dim>& shape) noexcept {
    Bounds bounds;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        const double half = shape.half_sizes[axis] * rounding_margin<Real>;
        bounds.low[axis] = shape.centre[axis] - half;
        bounds.high[axis] = shape.centre[axis] + half;
    }
    return bounds;
}

} // namespace shoal::detail
