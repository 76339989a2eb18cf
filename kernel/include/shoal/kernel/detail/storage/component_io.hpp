#pragma once

// Typed reads and writes of one component in one row, whichever way its type is stored.

#include <shoal/kernel/detail/storage/staged_copy.hpp>
#include <shoal/kernel/mut.hpp>

#include <concepts>
#include <type_traits>

namespace shoal::detail {

template <class T>
concept Whole = !Split<T> && !Tag<T>;

/// What reading a T gives: there is no T in memory to refer to unless it is stored whole.
template <Value T>
using ReadOnly = std::conditional_t<Whole<T>, const T&, const T>;

/// `cell(std::type_identity<Cell>, index)` is the cell in the component's column of that index.
template <Value T>
ReadOnly<T> load_cells([[maybe_unused]] const auto& cell) noexcept {
    if constexpr (Whole<T>) {
        return cell(std::type_identity<T>{}, 0);
    } else {
        T value = blank<T>();
        if constexpr (Split<T>) {
            visit_fields<T>(value, [&]<class Field>(Field& field, std::size_t index) {
                field = cell(std::type_identity<Field>{}, index);
            });
        }
        return value;
    }
}

/// `cell` is as for `load_cells`.
template <Value T>
void fetch_cells(const auto& cell) noexcept {
    static_cast<void>(load_cells<T>([&]<class Cell>(std::type_identity<Cell> type, std::size_t index) -> const Cell& {
        fetch_soon(std::addressof(cell(type, index)));
        return cell(type, index);
    }));
}

inline auto cells_at(ComponentRef ref) noexcept {
    return [ref]<class Cell>(std::type_identity<Cell>, std::size_t index) -> Cell& {
        return *ref.archetype->cell_as<Cell>(ref.column + index, ref.row);
    };
}

template <Value T>
ReadOnly<T> load(ComponentRef ref) noexcept {
    return load_cells<T>(cells_at(ref));
}

/// Throws if the entity is dead or has no T.
template <Value T>
ReadOnly<T> load(const Storage& storage, Entity entity) {
    const ComponentRef ref = find_to_read(storage, entity, component_info<T>());
    if (Split<T> && !ref) [[unlikely]] {
        return *static_cast<const T*>(staged_value(storage, entity, type_info_of<T>));
    }
    return load<T>(ref);
}

/// Moves `value` into cells that hold no live object.
template <Value T>
void construct_cells([[maybe_unused]] const auto& cell, [[maybe_unused]] T& value) noexcept {
    if constexpr (Whole<T>) {
        ::new (static_cast<void*>(std::addressof(cell(std::type_identity<T>{}, 0)))) T(std::move(value));
    } else if constexpr (Split<T>) {
        visit_fields<T>(value, [&]<class Field>(const Field& field, std::size_t index) {
            cell(std::type_identity<Field>{}, index) = field;
        });
    }
}

template <Value T>
void construct(ComponentRef ref, T& value) noexcept {
    construct_cells(cells_at(ref), value);
}

template <Value T>
void refuse_placeholder_fields([[maybe_unused]] const T& value) {
    if constexpr (type_info_of<T>.has_entity_fields) {
        if (holds_placeholder(value)) [[unlikely]] {
            throw_misplaced_placeholder();
        }
    }
}

/// It takes a `T&`, which marks the value as changed, or a `Mut<T>`, which marks it only if it is written.
template <class Change, class T>
concept Changer = std::invocable<Change&, T&> || std::invocable<Change&, Mut<T>&>;

/// Sets `stamp` to something other than `Stamp{}` if the value is to be marked.
template <class T>
void call_change(Changer<T> auto& change, T& value, Stamp& stamp) {
    Mut<T> mut(value, stamp, Stamp{1});
    if constexpr (std::invocable<decltype(change), T&>) {
        change(mut.write());
    } else {
        change(mut);
    }
}

template <Value T>
void modify(const Storage& storage, Entity entity, ValueWrite& write, Changer<T> auto& change) {
    static_assert(may_change<T>());
    if (Whole<T> || write.staged != nullptr) {
        T* const value =
            Whole<T> ? write.ref.archetype->cell_as<T>(write.ref.column, write.ref.row) : static_cast<T*>(write.staged);
        const StagedCopy copy(storage, type_info_of<T>, {&entity, 1}, value);
        call_change(change, *value, write.stamp); // What it writes before a throw stays, and is marked.
    } else if constexpr (!Whole<T>) {
        T value = load<T>(write.ref);
        Stamp stamp{};
        {
            const StagedCopy copy(storage, type_info_of<T>, {&entity, 1}, std::addressof(value));
            call_change(change, value, stamp);
        }
        refuse_placeholder_fields(value);
        construct(write.ref, value);
        write.stamp = stamp;
    }
}

template <Value T>
void modify(Storage& storage, Entity entity, Changer<T> auto& change) {
    ValueWrite write(storage, entity, component_info<T>());
    modify<T>(storage, entity, write, change);
}

} // namespace shoal::detail
