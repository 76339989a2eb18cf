#pragma once

// How entities add to a `GridField` in parallel.

#include <shoal/spatial/detail/grid/deposits.hpp>

namespace shoal {

/// Adds to the cells of a field, which stay as they are until the system ends.
template <detail::AnyGridField Field>
class DepositInto {
    using T = typename Field::Value;
    static constexpr std::size_t dimensions = Field::dimensions;

public:
    /// To a cell, or to the one that holds a position.
    template <detail::AnyPlace<dimensions> Place = detail::BracedCell<dimensions>>
    void add(const Place& place, const T& amount) const {
        detail::refuse_parallel_loop(*cursor_->block, "DepositInto");
        cursor_->push(cursor_->offset_of(cursor_->field->cell_of(place)), amount);
    }

    /// Shares it among the cells whose centres surround a position, by the weights of `interpolated`. The share of a
    /// cell beyond an edge that is not periodic goes to the last one inside.
    template <detail::RealPlace<dimensions> Place = std::array<double, dimensions>>
    void spread(const Place& position, const T& amount) const {
        static_assert(detail::FloatingFields<T>, "only floats and doubles can be spread: use `add` for this field");
        using Real = detail::NumberOf<Place>;
        detail::refuse_parallel_loop(*cursor_->block, "DepositInto");
        const Field& field = *cursor_->field;
        const detail::GridShape& shape = detail::FieldAccess::shape_of(field);
        const std::array<Real, dimensions> point = detail::FieldAccess::scaled(field, position);
        std::array<std::array<int, 2>, dimensions> cells;
        std::array<std::array<Real, 2>, dimensions> weights;
        detail::for_each_axis<dimensions>([&](std::size_t axis) {
            const int last = shape.cells[axis] - 1;
            const auto high = static_cast<int>(point[axis] + Real{0.5F});
            const Real share = point[axis] + Real{0.5F} - static_cast<Real>(high);
            const std::array beyond = shape.wraps(axis) ? std::array{last, 0} : std::array{0, last};
            cells[axis] = {high > 0 ? high - 1 : beyond[0], high <= last ? high : beyond[1]};
            weights[axis] = {1 - share, share};
        });
#pragma GCC unroll 8
        for (std::size_t corner = 0; corner < std::size_t{1} << dimensions; ++corner) {
            typename Field::Coordinates cell;
            Real weight = 1;
            detail::for_each_axis<dimensions>([&](std::size_t axis) {
                cell[axis] = cells[axis][(corner >> axis) & 1U];
                weight *= weights[axis][(corner >> axis) & 1U];
            });
            T share = amount;
            detail::visit_fields<T>(share,
                                    [=]<class Cell>(Cell& part, std::size_t) { part *= static_cast<Cell>(weight); });
            cursor_->push(cursor_->offset_of(cell), share);
        }
    }

private:
    friend Parameter<DepositInto>;

    explicit DepositInto(detail::DepositCursor<Field>& cursor) noexcept : cursor_(&cursor) {}

    detail::DepositCursor<Field>* cursor_;
};

template <detail::AnyGridField Field>
struct Parameter<DepositInto<Field>> : detail::DepositParameter<Field> {
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static DepositInto<Field> fetch(detail::DepositCursor<Field>& cursor, RowRange /*rows*/) noexcept {
        return DepositInto<Field>(cursor);
    }
};

inline namespace SHOAL_DETAIL_ISA {

/// `DepositInto` for the lanes form. It gives the same bits as in row form.
template <detail::AnyGridField Field>
class DepositLanesInto {
    using T = typename Field::Value;

public:
    /// To the cells that hold the positions. Only one call for each batch of rows is allowed, since the order of more
    /// would depend on the width of a vector.
    template <detail::RealPlace<Field::dimensions> Place>
    void add(const Lanes<Place>& positions, const Lanes<T>& amounts) const {
        constexpr std::size_t width = Batch<detail::NumberOf<Place>>::size;
        static_assert(detail::FieldsOf<T>::one_width &&
                          sizeof(typename detail::FieldsOf<T>::FirstField) == sizeof(detail::NumberOf<Place>),
                      "in lanes, a field's numbers must be as wide as the position's");
        const Field& field = *cursor_->field;
        detail::refuse_parallel_loop(*cursor_->block, "DepositLanesInto");
        if (std::exchange(cursor_->last_row, rows_.first) == rows_.first) [[unlikely]] {
            detail::FieldAccess::shape_of(field).refuse(
                "got two deposits from one call in lanes form: add them up, or use the row form");
        }
        const detail::PointSample sample(detail::FieldAccess::scaled(field, positions),
                                         detail::FieldAccess::columns_of(field));
        detail::Mirror<T, detail::LaneArray> lanes;
        detail::visit_fields<T>(lanes, amounts,
                                [](auto& array, const auto& batch, std::size_t) { array = detail::lanes_of(batch); });
        const auto entry_in = [&](std::size_t lane) {
            typename detail::DepositList<T>::Entry entry{sample.offsets[lane], detail::blank<T>()};
            detail::visit_fields<T>(entry.amount, lanes,
                                    [=](auto& part, const auto& array, std::size_t) { part = array[lane]; });
            return entry;
        };
        cursor_->reserve(width);
        if (rows_.count == width && rows_.skipped == 0) [[likely]] {
            auto* __restrict const entries = std::exchange(cursor_->next, cursor_->next + width);
#pragma GCC unroll 1 // So that it is vectorised.
            for (std::size_t lane = 0; lane < width; ++lane) {
                const auto entry = entry_in(lane);
                entries[lane].offset = entry.offset;
                detail::visit_fields<T>(entries[lane].amount, entry.amount,
                                        [](auto& to, auto from, std::size_t) { to = from; });
            }
        } else {
            detail::for_each_bit(detail::low_bits(rows_.count) & ~rows_.skipped, 0,
                                 [&](std::size_t lane) { *cursor_->next++ = entry_in(lane); });
        }
    }

private:
    friend Parameter<DepositLanesInto>;

    DepositLanesInto(detail::DepositCursor<Field>& cursor, RowRange rows) noexcept : cursor_(&cursor), rows_(rows) {}

    detail::DepositCursor<Field>* cursor_;
    RowRange rows_;
};

} // namespace SHOAL_DETAIL_ISA

template <detail::AnyGridField Field>
struct Parameter<DepositLanesInto<Field>> : detail::DepositParameter<Field> {
    static constexpr unsigned detail_forms = detail::lanes_form;
    static constexpr std::size_t detail_lane_count = detail::LanesParameter<typename Field::Value>::detail_lane_count;

    static DepositLanesInto<Field> fetch(detail::DepositCursor<Field>& cursor, RowRange rows) noexcept {
        return {cursor, rows};
    }
};

} // namespace shoal
