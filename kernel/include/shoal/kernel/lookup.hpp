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
        detail::refuse_placeholder(entity);
        if constexpr (detail::Sparse<Component>) {
            return static_cast<bool>(storage_->find(entity, component_));
        } else {
            return cells_.has(entity);
        }
    }

    /// Throws if the entity is dead or has no T.
    [[nodiscard]] detail::ReadOnly<Component> get(Entity entity) const {
        if constexpr (!std::is_const_v<T> && detail::Split<T>) {
            if (const T* staged = detail::staged_value<T>(*storage_, entity)) [[unlikely]] {
                return *staged;
            }
        }
        if constexpr (detail::Sparse<Component>) {
            return detail::load<Component>(require(entity));
        } else {
            return cells_.load(*storage_, entity);
        }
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
        detail::modify<Component>(*storage_, entity, require(entity), component_, change);
    }

private:
    friend Parameter<Lookup>;

    Lookup() = default;

    [[nodiscard]] detail::ComponentRef require(Entity entity) const {
        return storage_->require(entity, component_, detail::component_info<Component>());
    }

    const detail::Storage* storage_ = nullptr;
    detail::TypeId component_ = detail::not_found;
    detail::CellReader<Component> cells_;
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
    void attach(SystemContext /*context*/) noexcept { memory_version_ = 0; }
    void begin(SystemContext context) {
        const detail::Storage& storage = *context.detail_state().storage;
        const detail::TypeInfo& type = detail::component_info<std::remove_const_t<T>>();
        lookup_.storage_ = &storage;
        lookup_.component_ = storage.types.find(type);
        if (const std::uint64_t now = storage.entities.directory().memory_version(); memory_version_ != now) {
            table_ = storage.cell_tables.table_of(lookup_.component_, type);
            memory_version_ = now;
        }
        lookup_.cells_ = {storage.entities.view(), table_};
    }
    [[nodiscard]] Lookup<T> fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return lookup_; }

private:
    Lookup<T> lookup_;
    detail::CellTable table_;
    std::uint64_t memory_version_ = 0;
};

} // namespace shoal
