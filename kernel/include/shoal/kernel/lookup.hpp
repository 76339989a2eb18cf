#pragma once

#include <shoal/kernel/detail/iteration/read_ahead.hpp>
#include <shoal/kernel/detail/storage/cell_reader.hpp>
#include <shoal/kernel/parameter.hpp>

#include <concepts>
#include <span>
#include <type_traits>

namespace shoal {

/// Reaches the T of any entity. `Lookup<const T>` only reads; with `Lookup<T>` the system visits its rows serially.
template <class T>
class Lookup {
    using Component = std::remove_const_t<T>;

public:
    /// False for a dead entity too.
    [[nodiscard]] bool has(Entity entity) const {
        if constexpr (detail::Sparse<Component>) {
            return static_cast<bool>(detail::find_component(*storage_, entity, detail::type_info_of<Component>));
        } else {
            detail::refuse_placeholder(entity);
            return cells_.has(entity);
        }
    }

    /// Throws if the entity is dead or has no T.
    [[nodiscard]] detail::ReadOnly<Component> get(Entity entity) const {
        // A writer may be in the middle of changing a copy of the value.
        if (detail::Sparse<Component> ||
            (!std::is_const_v<T> && detail::Split<T> && detail::innermost_copy() != nullptr)) {
            return detail::load<Component>(*storage_, entity);
        }
        return cells_.load(*storage_, entity);
    }

    /// Calls `visit(get(entity))` for each in turn. It reads ahead, so that scattered entities wait for memory
    /// together.
    template <std::invocable<detail::ReadOnly<Component>> Visit>
    void get_each(std::span<const Entity> entities, Visit&& visit) const {
        constexpr std::size_t lead = 32;
        const Lookup self = *this; // In registers, whatever the visitor writes.
        detail::run_staggered(
            entities.size(), lead, [&](std::size_t i) { self.cells_.prefetch_slot(entities[i]); },
            [&](std::size_t i) { self.cells_.prefetch_cells(entities[i]); },
            [&](std::size_t i) { visit(self.get(entities[i])); });
    }

    template <detail::Changer<Component> Change>
        requires(!std::is_const_v<T>)
    void modify(Entity entity, Change change) const {
        detail::modify<Component>(*storage_, entity, change);
    }

private:
    friend Parameter<Lookup>;

    Lookup() = default;

    detail::Storage* storage_ = nullptr;
    detail::CellReader<Component> cells_;
};

template <class T>
struct Parameter<Lookup<T>> : ParameterBase {
    static constexpr bool writes = !std::is_const_v<T>;
    static constexpr bool detail_is_order_free = !writes;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static void declare(SystemAccess access) {
        if constexpr (writes) {
            access.write<T>();
        } else {
            access.read<std::remove_const_t<T>>();
        }
    }
    void attach(SystemContext /*context*/) noexcept { table_ = {}; }
    void begin(SystemContext context) {
        lookup_.storage_ = context.detail_state().storage;
        const detail::EntityTable::View slots =
            detail::refresh_cell_table(*lookup_.storage_, detail::component_info<std::remove_const_t<T>>(), table_);
        lookup_.cells_ = {slots, table_};
    }
    [[nodiscard]] Lookup<T> fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return lookup_; }

private:
    Lookup<T> lookup_;
    detail::CellTable table_;
};

} // namespace shoal
