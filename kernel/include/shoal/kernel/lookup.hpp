#pragma once

#include <shoal/kernel/detail/column_finder.hpp>
#include <shoal/kernel/detail/read_ahead.hpp>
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
        detail::refuse_placeholder(entity);
        return static_cast<bool>(storage_->find(entity, component_));
    }

    /// Throws if the entity is dead or has no T.
    [[nodiscard]] detail::ReadOnly<Component> get(Entity entity) const {
        if constexpr (detail::Sparse<Component>) {
            return detail::load<Component>(require(entity));
        } else {
            return columns_.load<Component>(*storage_, entity);
        }
    }

    /// Calls `visit(get(entity))` for each in turn. It reads ahead, so that scattered entities wait for memory
    /// together.
    template <std::invocable<detail::ReadOnly<Component>> Visit>
    void get_each(std::span<const Entity> entities, Visit&& visit) const {
        constexpr std::size_t lead = 32;
        const Lookup self = *this; // In registers, whatever the visitor writes.
        detail::run_staggered(
            entities.size(), lead, [&](std::size_t i) { self.columns_.prefetch_slot(entities[i]); },
            [&](std::size_t i) { self.columns_.template prefetch_cells<Component>(entities[i]); },
            [&](std::size_t i) { visit(self.get(entities[i])); });
    }

    template <detail::Changer<Component> Change>
        requires(!std::is_const_v<T>)
    void modify(Entity entity, Change change) const {
        detail::modify<Component>(*storage_, require(entity), component_, change);
    }

private:
    friend Parameter<Lookup>;

    Lookup() = default;

    [[nodiscard]] detail::ComponentRef require(Entity entity) const {
        return storage_->require(entity, component_, detail::component_info<Component>());
    }

    const detail::Storage* storage_ = nullptr;
    detail::TypeId component_ = detail::not_found;
    detail::ColumnFinder::View columns_;
};

template <class T>
struct Parameter<Lookup<T>> : ParameterBase {
    static constexpr bool writes = !std::is_const_v<T>;
    static constexpr unsigned detail_forms = detail::row_form | detail::chunk_form;

    static void declare(SystemAccess access) {
        if constexpr (writes) {
            access.write<T>();
        } else {
            access.read<std::remove_const_t<T>>();
        }
    }
    void attach(SystemContext /*context*/) noexcept { finder_.forget(); }
    void begin(SystemContext context) {
        lookup_.storage_ = context.detail_state().storage;
        lookup_.component_ = lookup_.storage_->types.find(detail::component_info<std::remove_const_t<T>>());
        lookup_.columns_ = finder_.view(*lookup_.storage_, lookup_.component_);
    }
    [[nodiscard]] Lookup<T> fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return lookup_; }

private:
    Lookup<T> lookup_;
    detail::ColumnFinder finder_;
};

} // namespace shoal
