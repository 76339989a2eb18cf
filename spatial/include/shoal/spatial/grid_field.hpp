#pragma once

// A value in each cell of a grid.

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/lanes.hpp>
#include <shoal/spatial/detail/grid/lattice.hpp>
#include <shoal/spatial/detail/grid/samples.hpp>

#include <vector>

namespace shoal {
namespace detail {

/// Gives the library's parameters the private members of a `GridField`.
struct FieldAccess {
    static auto& columns_of(auto& field) noexcept { return field.columns_; }
    static const GridShape& shape_of(const auto& field) noexcept { return field.shape(); }
    static auto centre_of(const auto& field, const auto& cell) noexcept { return field.centre_of_cell(cell); }
    static std::int32_t offset_of(const auto& field, const auto& cell) { return field.offset_of(cell); }
    static auto scaled(const auto& field, const auto& position) { return field.in_cells(position); }
};

template <class... Field>
constexpr bool all_floating(TypeList<Field...> /*fields*/) noexcept {
    return (std::floating_point<Field> && ...);
}

template <class T>
concept FloatingFields = Split<T> && all_floating(typename FieldsOf<T>::Mutable{});

/// Calls `visit(the member of value, the first cell of its column)` for each field. `value` is a T or a mirror of one.
template <Split T>
void visit_with_columns(auto& value, const FieldColumns& columns, const auto& visit,
                        Generation which = Generation::current) {
    std::size_t before = 0;
    auto types = blank<T>();
    visit_fields<T>(value, types, [&]<class Field>(auto& member, Field& /*type*/, std::size_t /*index*/) {
        visit(member, columns.column<Field>(before, which));
        before += sizeof(Field);
    });
}

} // namespace detail

/// A T in each cell of a grid of two or three dimensions, with one column for each of T's fields. Insert it as a
/// resource. A stencil may reach `Reach` cells along each axis.
template <class T, std::size_t Dim, int Reach = 1>
class GridField : public detail::Lattice<Dim> {
    static_assert(detail::Split<T>, "a field's value is a struct with SHOAL_FIELDS: wrap a plain number, as in "
                                    "`struct Heat { float degrees; }; SHOAL_FIELDS(Heat, degrees);`");
    static_assert(Reach >= 1 && Reach <= detail::widest_halo, "a field's reach is from 1 to 8 cells");

public:
    using Value = T;
    using Coordinates = std::array<int, Dim>;
    static constexpr std::size_t dimensions = Dim;
    static constexpr int reach = Reach;

    /// One cell.
    GridField() : GridField({.cells = {1, 1, 1}}) {}
    /// Each cell starts as `fill`. Beyond a fixed edge, all are `outside`.
    explicit GridField(const GridOptions& options, const T& fill = detail::blank<T>(),
                       const T& outside = detail::blank<T>())
        : GridField::Lattice(options, typeid(GridField)),
          columns_(this->shape(), Reach, detail::field_infos<T>, &fill, &outside), outside_(outside) {}

    /// The value of a cell, or of the cell that holds a position.
    template <detail::AnyPlace<Dim> Place = detail::BracedCell<Dim>>
    [[nodiscard]] T at(const Place& place) const {
        return load(offset_of(this->cell_of(place)));
    }
    template <detail::AnyPlace<Dim> Place = detail::BracedCell<Dim>>
    void set(const Place& place, const T& value) {
        const Coordinates cell = this->cell_of(place);
        if (columns_.is_part) [[unlikely]] {
            columns_.set_in_part({cell[0], cell[1], Dim == 3 ? cell[Dim - 1] : 0}, &value);
            return;
        }
        bool has_images = false;
        detail::for_each_axis<Dim>([&](std::size_t axis) {
            has_images |= cell[axis] < Reach || cell[axis] >= this->shape().cells[axis] - Reach;
        });
        store(offset_of(cell), value);
        if (has_images) [[unlikely]] {
            columns_.mirror_cell({cell[0], cell[1], Dim == 3 ? cell[Dim - 1] : 0});
        }
    }

    /// Linear along each axis, between the centres of the cells around a position.
    template <detail::RealPlace<Dim> Place = std::array<double, Dim>>
    [[nodiscard]] T interpolated(const Place& position) const {
        return interpolate(detail::blank<T>(), in_cells(position));
    }
    /// For each axis, the central difference at a cell, or at the cell that holds a position, per unit of length.
    template <detail::AnyPlace<Dim> Place = detail::BracedCell<Dim>>
    [[nodiscard]] std::array<T, Dim> gradient(const Place& place) const {
        return differentiate(detail::blank<T>(), detail::PointSample(this->cell_of(place), columns_, {1, 1}));
    }

    // The same in the lanes form, with the same bits.
    template <detail::RealPlace<Dim> Place>
    [[nodiscard]] Lanes<T> at(const Lanes<Place>& positions) const {
        const detail::PointSample sample(in_cells(positions), columns_);
        Lanes<T> values;
        detail::visit_with_columns<T>(values, columns_,
                                      [&](auto& lanes, const auto* column) { lanes = sample.load(column); });
        return values;
    }
    template <detail::RealPlace<Dim> Place>
    [[nodiscard]] Lanes<T> interpolated(const Lanes<Place>& positions) const {
        return interpolate(Lanes<T>{}, in_cells(positions));
    }
    template <detail::RealPlace<Dim> Place>
    [[nodiscard]] std::array<Lanes<T>, Dim> gradient(const Lanes<Place>& positions) const {
        return differentiate(Lanes<T>{}, detail::PointSample(in_cells(positions), columns_, {1, 1}));
    }

    friend void shoal_serialize(Archive& archive, GridField& field) { field.serialize(archive); }

    [[nodiscard]] static const detail::Tiling& detail_tiling() noexcept {
        static constexpr detail::Tiling tiling{
            .cells = [](void* field) -> detail::TiledCells& { return static_cast<GridField*>(field)->columns_; },
            .cut = [](const void* field, const detail::CellBox* own,
                      void* place) { ::new (place) GridField(*static_cast<const GridField*>(field), own); }};
        return tiling;
    }

private:
    friend detail::FieldAccess;

    GridField(const GridField& other, const detail::CellBox* own)
        : GridField::Lattice(other), columns_(other.columns_, own), outside_(other.outside_) {}

    [[nodiscard]] std::int32_t offset_of(const Coordinates& cell) const {
        return detail::PointSample(cell, columns_).offset;
    }
    [[nodiscard]] T load(std::int32_t offset) const noexcept {
        T value = detail::blank<T>();
        detail::visit_with_columns<T>(value, columns_,
                                      [=](auto& field, const auto* column) { field = column[offset]; });
        return value;
    }
    void store(std::int32_t offset, const T& value) noexcept {
        detail::visit_with_columns<T>(value, columns_,
                                      [=](const auto& field, auto* column) { column[offset] = field; });
    }

    template <detail::RealPlace<Dim> Place>
    [[nodiscard]] auto in_cells(const Place& position) const {
        return this->scaled(detail::numbers_of(position));
    }
    template <class Place>
    [[nodiscard]] auto in_cells(const Lanes<Place>& positions) const {
        using Real = detail::NumberOf<Place>;
        const auto& scale = this->template scale<Real>();
        std::array<Batch<Real>, Dim> points;
        detail::visit_fields<Place>(positions, [&](const Batch<Real>& x, std::size_t axis) {
            points[axis] = (x - scale.origin[axis]) * scale.per_unit;
            const unsigned inside =
                detail::lane_bits((points[axis] >= Batch<Real>(0)) & (points[axis] < Batch<Real>(scale.cells[axis])));
            if (inside != detail::low_bits(Batch<Real>::size)) [[unlikely]] {
                points[axis] = in_cells_by_lane(axis, x);
            }
        });
        return points;
    }
    template <class Vector>
    [[nodiscard, gnu::noinline]] Vector in_cells_by_lane(std::size_t axis, Vector x) const {
        auto lanes = detail::lanes_of(x);
        for (auto& lane : lanes) {
            lane = this->scaled(axis, lane);
        }
        return Vector::load_unaligned(lanes.data());
    }

    template <class Result, class Number>
    [[nodiscard]] Result interpolate(Result result, std::array<Number, Dim> point) const {
        static_assert(detail::FloatingFields<T>,
                      "only floats and doubles can be interpolated: read this field with `at`");
        detail::for_each_axis<Dim>([&](std::size_t axis) { point[axis] += Number(0.5F); });
        const detail::PointSample sample(point, columns_, {1, 0});
        detail::visit_with_columns<T>(result, columns_, [&](auto& field, const auto* column) {
            field = detail::interpolate<Dim>(sample, column, columns_.strides());
        });
        return result;
    }
    template <class Result>
    [[nodiscard]] std::array<Result, Dim> differentiate(const Result& blank, const auto& sample) const noexcept {
        static_assert(detail::FloatingFields<T>, "only floats and doubles have a gradient: read this field with `at`");
        const auto along = [&](std::size_t axis) {
            Result slope = blank;
            const std::ptrdiff_t stride = axis == 0 ? 1 : columns_.strides()[axis];
            detail::visit_with_columns<T>(slope, columns_, [&]<class Field>(auto& field, const Field* column) {
                const Field half_per_unit = this->template scale<Field>().per_unit / 2;
                field = (sample.load(column + stride) - sample.load(column - stride)) * half_per_unit;
            });
            return slope;
        };
        if constexpr (Dim == 2) {
            return {along(0), along(1)};
        } else {
            return {along(0), along(1), along(2)};
        }
    }

    void for_each_offset(std::invocable<std::int32_t> auto visit) const {
        const detail::CellTriple cells = columns_.own.count;
        const auto [x_first, y_first, z_first] = columns_.own.first;
        for (int line = 0; line < cells[1] * cells[2]; ++line) {
            const std::int32_t first = offset_of(detail::place_at<Coordinates>(
                std::array{x_first, y_first + (line % cells[1]), z_first + (line / cells[1])}));
            for (int x = 0; x < cells[0]; ++x) {
                visit(first + x);
            }
        }
    }
    [[nodiscard]] std::size_t own_cell_count() const noexcept {
        return static_cast<std::size_t>(columns_.own.count[0]) * columns_.own.count[1] * columns_.own.count[2];
    }

    /// The cells go as a list of T, so that an old snapshot is matched with T's members by name.
    void serialize(Archive& archive) {
        this->shape().require_cells();
        columns_.require_memory();
        GridOptions options = this->options();
        T outside = outside_;
        std::vector<T> values;
        if (!archive.is_loading()) {
            values.reserve(own_cell_count());
            for_each_offset([&](std::int32_t offset) { values.push_back(load(offset)); });
        }
        archive(options, outside, values);
        if (archive.is_loading()) {
            if (detail::field_context() == nullptr) { // So that a damaged file can't ask for any amount of memory.
                detail::require_length(detail::GridShape(options, Dim, typeid(GridField)).cell_count, values.size());
            }
            *this = GridField(options, outside, outside);
            columns_.require_memory();
            detail::require_length(own_cell_count(), values.size());
            for_each_offset([&, next = values.data()](std::int32_t offset) mutable { store(offset, *next++); });
            columns_.mirror_all({});
        }
    }

    detail::FieldColumns columns_;
    T outside_;
};

template <class T, std::size_t Dim, int Reach>
struct Parameter<GridField<T, Dim, Reach>> : ParameterBase {
    static_assert(sizeof(T) == 0, "a field is a resource, and no row has one: take Res, ResMut, CellOf or StencilOf");
};

} // namespace shoal
