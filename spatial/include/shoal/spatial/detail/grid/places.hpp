#pragma once

// A grid takes a place as a `std::array` or as a split type, with a number for each axis. Whole numbers name a cell,
// and floating ones a point in space.

#include <shoal/kernel/detail/types/field_list.hpp>

namespace shoal::detail {

template <class Place>
struct PlaceTraits;

template <class Coordinate, std::size_t Dim>
struct PlaceTraits<std::array<Coordinate, Dim>> {
    using Number = Coordinate;
    static constexpr std::size_t dimensions = Dim;
};

template <Split Place>
    requires FieldsOf<Place>::one_type
struct PlaceTraits<Place> {
    using Number = typename FieldsOf<Place>::FirstField;
    static constexpr std::size_t dimensions = FieldsOf<Place>::count;
};

/// What bare braces make where either a cell or a point would do.
template <std::size_t Dim>
struct BracedCell : std::array<std::int64_t, Dim> {
    template <class... Numbers>
        requires(sizeof...(Numbers) == Dim)
    BracedCell(Numbers... numbers) noexcept : std::array<std::int64_t, Dim>{static_cast<std::int64_t>(numbers)...} {
        static_assert((std::integral<Numbers> && ...),
                      "bare braces name a cell, by whole numbers: for a point, pass a position or std::array{x, y}");
    }
};

template <std::size_t Dim>
struct PlaceTraits<BracedCell<Dim>> : PlaceTraits<std::array<std::int64_t, Dim>> {};

template <class Place>
using NumberOf = typename PlaceTraits<Place>::Number;

template <class Place, std::size_t Dim>
concept WholePlace =
    PlaceTraits<Place>::dimensions == Dim && std::integral<NumberOf<Place>> && !std::same_as<NumberOf<Place>, bool>;

template <class Place, std::size_t Dim>
concept RealPlace = PlaceTraits<Place>::dimensions == Dim &&
                    (std::same_as<NumberOf<Place>, float> || std::same_as<NumberOf<Place>, double>);

template <class Place, std::size_t Dim>
concept AnyPlace = WholePlace<Place, Dim> || RealPlace<Place, Dim>;

template <class Place>
auto numbers_of(const Place& place) noexcept {
    if constexpr (Split<Place>) {
        std::array<NumberOf<Place>, PlaceTraits<Place>::dimensions> numbers;
        visit_fields<Place>(place, [&](NumberOf<Place> field, std::size_t axis) { numbers[axis] = field; });
        return numbers;
    } else {
        return std::array<NumberOf<Place>, PlaceTraits<Place>::dimensions>(place);
    }
}

template <class Place>
Place place_at(const auto& numbers) noexcept {
    auto place = blank<Place>();
    const auto copy = [&](NumberOf<Place>& field, std::size_t axis) {
        field = static_cast<NumberOf<Place>>(numbers[axis]);
    };
    if constexpr (Split<Place>) {
        visit_fields<Place>(place, copy);
    } else {
        for (std::size_t axis = 0; axis < place.size(); ++axis) {
            copy(place[axis], axis);
        }
    }
    return place;
}

/// Calls `visit(axis)` for each. Unrolled, so that arrays by axis can stay in registers.
template <std::size_t Dim>
void for_each_axis(const std::invocable<std::size_t> auto& visit) {
    visit(0);
    visit(1);
    if constexpr (Dim == 3) {
        visit(2);
    }
}

} // namespace shoal::detail
