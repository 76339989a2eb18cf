#pragma once

#include <shoal/kernel/parameter.hpp>

#include <memory>
#include <type_traits>

namespace shoal {
namespace detail {

struct ResourceRef {
    ComponentRef component;
    Entity entity;
};

/// Two table reads, however many archetypes the world has. `system` is for the error.
inline ResourceRef require_resource(const Storage& storage, const TypeInfo& type, std::string_view system = {}) {
    const TypeId component = storage.types.find(type);
    const Entity entity = component < storage.resources.size() ? storage.resources[component] : Entity{};
    const ComponentRef found = storage.find(entity, component);
    if (found.archetype == nullptr) [[unlikely]] {
        throw_missing_resource(type, system);
    }
    return {found, entity};
}

template <Value T>
ResourceRef require_resource(SystemContext context) {
    return require_resource(*context.detail_state().storage, component_info<T>(), context.detail_state().key.system);
}

/// The resource of a type that is stored whole, to be changed in place.
template <Whole T>
T& whole_resource(ResourceRef resource) noexcept {
    return *resource.component.archetype->cell_as<T>(resource.component.column, resource.component.row);
}

template <class T>
class ResourceHandle {
public:
    ResourceHandle(T& value, Entity entity) noexcept : value_(std::addressof(value)), entity_(entity) {}

    T* operator->() const noexcept { return value_; }
    T& operator*() const noexcept { return *value_; }
    /// The resource's entity, which can be sent messages.
    [[nodiscard]] Entity entity() const noexcept { return entity_; }

private:
    T* value_;
    Entity entity_;
};

/// Small enough to copy per block. The compiler can keep a local copy in registers, and read it under a condition
/// without giving up on vectorising the loop.
template <class T>
concept CheapToCopy = std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T> && sizeof(T) <= 2 * cache_line;

} // namespace detail

/// Reads the resource of type T.
template <detail::Value T>
struct Res : detail::ResourceHandle<const T> {
    using detail::ResourceHandle<const T>::ResourceHandle;
};

/// Reads and writes the resource of type T. The system visits its rows serially.
template <detail::Value T>
struct ResMut : detail::ResourceHandle<T> {
    using detail::ResourceHandle<T>::ResourceHandle;
};

template <detail::Value T>
struct Parameter<Res<T>> : ParameterBase {
    struct Cursor {
        std::conditional_t<detail::CheapToCopy<T>, const T, detail::ReadOnly<T>> value;
    };

    static void declare(SystemAccess access) { access.read<T>(); }
    void begin(SystemContext context) { resource_ = detail::require_resource<T>(context); }
    [[nodiscard]] Cursor open(BlockContext /*block*/) const noexcept { return {detail::load<T>(resource_.component)}; }
    [[nodiscard]] Res<T> fetch(const Cursor& cursor, RowRange /*rows*/) const noexcept {
        return {cursor.value, resource_.entity};
    }

private:
    detail::ResourceRef resource_;
};

template <detail::Value T>
struct Parameter<ResMut<T>> : ParameterBase {
    struct Cursor {
        std::conditional_t<detail::Whole<T>, T&, T> value;
    };

    static constexpr bool writes = true;

    static void declare(SystemAccess access) { access.write<T>(); }
    void begin(SystemContext context) { resource_ = detail::require_resource<T>(context); }
    [[nodiscard]] Cursor open(BlockContext /*block*/) const noexcept {
        if constexpr (detail::Whole<T>) {
            return {detail::whole_resource<T>(resource_)};
        } else {
            return {detail::load<T>(resource_.component)};
        }
    }
    [[nodiscard]] ResMut<T> fetch(Cursor& cursor, RowRange /*rows*/) const noexcept {
        return {cursor.value, resource_.entity};
    }
    void close([[maybe_unused]] Cursor& cursor) const noexcept {
        if constexpr (!detail::Whole<T>) {
            detail::construct(resource_.component, cursor.value);
        }
    }

private:
    detail::ResourceRef resource_;
};

} // namespace shoal
