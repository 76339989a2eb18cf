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
    static constexpr bool detail_selects_rows = Sparse<T> && Required;
    static constexpr bool visits_rows = true;
    static constexpr bool writes = !std::is_const_v<T> && !Tag<Component>;
    using DetailStaged = std::conditional_t<writes && Split<T> && Form != chunk_form, Component, void>;

    static void declare(SystemAccess access) {
        if constexpr (writes) {
            static_assert(may_change<T>());
        }
        access.detail_uses().add_row(component_info<Component>(), writes ? RowUse::write : RowUse::read, Required);
    }
};

/// As above, with one more column: the component's `changed` stamps, or a `worker_sink` if it has none.
template <Value T, unsigned Form>
struct StampingParameter : ColumnParameter<T, Form> {
    static_assert(!Tag<T>, "a tag has no value to write: filter on it with `With`, or insert it again");
    static_assert(may_change<T>());

    using DetailColumns = decltype(column_types<T>() + TypeList<Stamp>{});

    static void declare(SystemAccess access) {
        access.detail_uses().add_row(component_info<T>(), RowUse::write_some, true);
    }
    static Stamp open(BlockContext block) noexcept { return block.detail_state().stamp; }
};

template <Value T>
Stamp* stamps_of(RowRange rows) noexcept {
    return column_of<Stamp>(rows, type_info_of<T>.column_count()) + rows.first;
}

/// A dummy column that takes the stamps while change detection is off, so that no loop has to ask. Each thread has its
/// own, on cache lines of its own, and a body has one for each of its columns of stamps. It is as long as a block: a
/// shorter one would need an index mask, under which compilers don't vectorise a row loop.
template <std::size_t ColumnIndex>
Stamp* worker_sink() noexcept {
    alignas(2 * cache_line) static thread_local std::array<Stamp, block_rows> sink{};
    return sink.data();
}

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

/// A row's value and stamp are both local during the body's call and stored back after it, so a write under a
/// condition compiles to a blend.
template <Value T>
class StagedMut {
public:
    StagedMut(std::int32_t now, RowRange rows) noexcept
        : row_(RowParameter<T, false>::fetch({}, rows)), stamps_(stamps_of<T>(rows)), old_stamp_(*stamps_),
          stamp_(old_stamp_), argument_(value(), stamp_, static_cast<Stamp>(now)) {}
    StagedMut(const StagedMut&) = delete;
    StagedMut& operator=(const StagedMut&) = delete;
    /// The body of an `each` may have marked the row through its world.
    ~StagedMut() { *stamps_ = *stamps_ == old_stamp_ ? stamp_ : *stamps_; }

    [[nodiscard]] Mut<T>& staged_argument() noexcept { return argument_; }

private:
    [[nodiscard]] T& value() noexcept {
        if constexpr (Whole<T>) {
            return row_;
        } else {
            return row_.staged_argument();
        }
    }

    std::conditional_t<Whole<T>, T&, StagedRow<T, false>> row_;
    Stamp* stamps_;
    Stamp old_stamp_;
    Stamp stamp_;
    Mut<T> argument_;
};

template <unsigned Form>
struct EntityParameter : ParameterBase {
    static constexpr unsigned detail_forms = Form;
    static constexpr bool visits_rows = true;
    static constexpr bool detail_is_order_free = true;

    static const Entity* open(BlockContext block) noexcept { return block.entities().data(); }
};

} // namespace detail

template <detail::Value T>
struct Parameter<Mut<T>> : detail::StampingParameter<T, detail::row_form> {
    /// The stamp is hidden in an integer, so that g++ computes each row's stamp along with its values. Otherwise it
    /// blends the stamp under the opposite mask, which takes a second comparison.
    static std::int32_t open(BlockContext block) noexcept {
        auto now = static_cast<std::int32_t>(block.detail_state().stamp);
        __asm__("" : "+r"(now));
        return now;
    }
    static detail::StagedMut<T> fetch(std::int32_t now, RowRange rows) noexcept { return {now, rows}; }
};

template <>
struct Parameter<Entity> : detail::EntityParameter<detail::row_form> {
    static Entity fetch(const Entity* entities, RowRange rows) noexcept { return entities[rows.first]; }
};

} // namespace shoal
