#pragma once

// The chunk form: a body gets a run of rows as spans, which are aligned unless a filter cuts blocks into shorter runs.

#include <shoal/kernel/detail/iteration/row_parameters.hpp>
#include <shoal/kernel/detail/types/mirror.hpp>

#include <memory>
#include <span>

namespace shoal {

template <detail::Split T>
struct Columns;

namespace detail {

/// What `Columns<T>` holds for a field and for a split member. Both are const if T is.
template <class T>
struct ColumnParts {
    template <class Member>
    using Qualified = std::conditional_t<std::is_const_v<T>, const Member, Member>;
    template <class Field>
    using Span = std::span<Qualified<Field>>;
    template <class Member>
    using Nested = Columns<Qualified<Member>>;
};

template <class Cell>
std::span<Cell> column_span(RowRange rows, std::size_t column = 0) noexcept {
    return {std::assume_aligned<cache_line>(column_of<Cell>(rows, column)) + rows.first, rows.count};
}

} // namespace detail

/// One span per field of a component with SHOAL_FIELDS, under the members' own names. A split member is the `Columns`
/// of its own type, and an array is a `std::array`. `Columns<const T>` only reads.
/// A component that is stored whole is taken as `std::span<T>`, and the handles as `std::span<const Entity>`.
template <detail::Split T>
struct Columns : detail::MirrorBase<T, detail::ColumnParts<T>::template Span, detail::ColumnParts<T>::template Nested> {
};

template <detail::Split T>
struct Parameter<Columns<T>> : detail::ColumnParameter<T, detail::chunk_form> {
    static Columns<T> fetch(ParameterBase::NoCursor /*cursor*/, RowRange rows) noexcept {
        Columns<T> columns;
        detail::visit_fields<T>(columns, [&]<class Cell>(std::span<Cell>& span, std::size_t index) {
            span = detail::column_span<Cell>(rows, index);
        });
        return columns;
    }
};

template <class T>
struct Parameter<std::span<T>> : detail::ColumnParameter<T, detail::chunk_form> {
    static_assert(detail::Whole<std::remove_const_t<T>>,
                  "only a component that is stored whole lies in one span: take Columns<T> for a type with "
                  "SHOAL_FIELDS, and With<T> for a tag");

    static std::span<T> fetch(ParameterBase::NoCursor /*cursor*/, RowRange rows) noexcept {
        return detail::column_span<T>(rows);
    }
};

template <>
struct Parameter<std::span<const Entity>> : detail::EntityParameter<detail::chunk_form> {
    static std::span<const Entity> fetch(const Entity* entities, RowRange rows) noexcept {
        return {std::assume_aligned<detail::cache_line>(entities) + rows.first, rows.count};
    }
};

} // namespace shoal
