#pragma once

// Typed reads and writes of one component in one row, whichever way its type is stored.

#include <shoal/kernel/detail/storage.hpp>

#include <concepts>
#include <type_traits>

namespace shoal::detail {

template <class T>
concept Whole = !Split<T> && !Tag<T>;

/// What reading a T gives: there is no T in memory to refer to unless it is stored whole.
template <Value T>
using ReadOnly = std::conditional_t<Whole<T>, const T&, const T>;

template <Value T>
ReadOnly<T> load(ComponentRef ref) noexcept {
    if constexpr (Whole<T>) {
        return *ref.archetype->cell_as<T>(ref.column, ref.row);
    } else {
        T value = blank<T>();
        if constexpr (Split<T>) {
            visit_fields<T>(value, [&]<class Field>(Field& field, std::size_t index) {
                field = *ref.archetype->cell_as<Field>(ref.column + index, ref.row);
            });
        }
        return value;
    }
}

/// Moves `value` into cells that hold no live object.
template <Value T>
void construct(ComponentRef ref, T& value) noexcept {
    if constexpr (Whole<T>) {
        ::new (static_cast<void*>(ref.archetype->cell_as<T>(ref.column, ref.row))) T(std::move(value));
    } else if constexpr (Split<T>) {
        visit_fields<T>(value, [&]<class Field>(const Field& field, std::size_t index) {
            *ref.archetype->cell_as<Field>(ref.column + index, ref.row) = field;
        });
    }
}

template <Value T>
void refuse_placeholder_fields([[maybe_unused]] const T& value) {
    if constexpr (type_info_of<T>.has_entity_fields) {
        visit_fields<T>(value, []<class Field>(const Field& field, std::size_t) {
            if constexpr (std::same_as<Field, Entity>) {
                refuse_placeholder(field);
            }
        });
    }
}

template <Value T>
void modify(ComponentRef ref, std::invocable<T&> auto& change) {
    if constexpr (Whole<T>) {
        change(*ref.archetype->cell_as<T>(ref.column, ref.row));
    } else {
        T value = load<T>(ref);
        change(value);
        refuse_placeholder_fields(value);
        construct(ref, value);
    }
}

} // namespace shoal::detail
