#pragma once

// Components and the entity as parameters of a body in row form.

#include <shoal/kernel/parameter.hpp>

#include <memory>
#include <type_traits>

namespace shoal {
namespace detail {

/// The cell types of a possibly const component's columns.
template <class T>
constexpr auto column_types() {
    if constexpr (!Split<T>) {
        return TypeList<T>{};
    } else if constexpr (std::is_const_v<T>) {
        return typename FieldsOf<T>::Constant{};
    } else {
        return typename FieldsOf<T>::Mutable{};
    }
}

template <class Cell>
Cell* column_of(RowRange rows, std::size_t column = 0) noexcept {
    return static_cast<Cell*>(rows.detail_columns[column]);
}

/// What all parameters over a component's columns have in common. T is const if it is only read.
template <class T, unsigned Form, bool Required = true>
struct ColumnParameter : ParameterBase {
    using Component = std::remove_const_t<T>;
    using DetailColumns = decltype(column_types<T>());
    static constexpr unsigned detail_forms = Form;
    static constexpr bool visits_rows = true;
    static constexpr bool writes = !std::is_const_v<T> && !Tag<Component>;

    static void declare(SystemAccess access) {
        access.detail_uses().add_row(component_info<Component>(), writes, Required);
    }
};

/// A local copy of a row's fields, stored back after the body's call. The compiler keeps it in vector registers.
template <class T, bool Optional>
class StagedRow {
    using Component = std::remove_const_t<T>;

public:
    explicit StagedRow(RowRange rows) noexcept : rows_(rows) {
        if constexpr (Split<T>) {
            if (is_present()) {
                visit_fields<T>(value_, [&]<class Field>(Field& field, std::size_t index) {
                    field = column_of<const Field>(rows_, index)[rows_.first];
                });
            }
        }
    }
    StagedRow(const StagedRow&) = delete;
    StagedRow& operator=(const StagedRow&) = delete;
    ~StagedRow() {
        if constexpr (Split<T> && !std::is_const_v<T>) {
            if (is_present()) {
                visit_fields<T>(value_, [&]<class Field>(const Field& field, std::size_t index) {
                    column_of<Field>(rows_, index)[rows_.first] = field;
                });
            }
        }
    }

    [[nodiscard]] std::conditional_t<Optional, T*, T&> staged_argument() noexcept {
        if constexpr (Optional) {
            return is_present() ? std::addressof(value_) : nullptr;
        } else {
            return value_;
        }
    }

private:
    [[nodiscard]] bool is_present() const noexcept { return !Optional || rows_.detail_columns[0] != nullptr; }

    Component value_ = blank<Component>();
    RowRange rows_;
};

/// `T&` or `const T&`; as a pointer, the component is optional.
template <class T, bool Optional>
struct RowParameter : ColumnParameter<T, row_form, !Optional> {
    static decltype(auto) fetch(ParameterBase::NoCursor /*cursor*/, RowRange rows) noexcept {
        if constexpr (!Whole<std::remove_const_t<T>>) {
            return StagedRow<T, Optional>(rows);
        } else if constexpr (Optional) {
            return column_of<T>(rows) != nullptr ? column_of<T>(rows) + rows.first : nullptr;
        } else {
            return column_of<T>(rows)[rows.first];
        }
    }
};

template <unsigned Form>
struct EntityParameter : ParameterBase {
    static constexpr unsigned detail_forms = Form;
    static constexpr bool visits_rows = true;

    static const Entity* open(BlockContext block) noexcept { return block.entities().data(); }
};

} // namespace detail

template <>
struct Parameter<Entity> : detail::EntityParameter<detail::row_form> {
    static Entity fetch(const Entity* entities, RowRange rows) noexcept { return entities[rows.first]; }
};

} // namespace shoal
