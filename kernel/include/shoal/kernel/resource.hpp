#pragma once

#include <shoal/kernel/parameter.hpp>

#include <memory>
#include <optional>
#include <type_traits>

namespace shoal {
namespace detail {

template <Value T>
[[gnu::noinline]] ReadOnly<T> read_resource_from_row(const Storage& storage) {
    return load<T>(storage, require_resource(storage, component_info<T>()).entity);
}

template <Value T>
ReadOnly<T> read_resource(const Storage& storage, const ResourceAddresses& addresses) {
    const void* address = addresses.find(&component_info<T>());
    if (address == nullptr || (Split<T> && innermost_copy() != nullptr)) [[unlikely]] {
        return read_resource_from_row<T>(storage);
    }
    if constexpr (Whole<T>) {
        return *static_cast<const T*>(address);
    } else {
        T value = blank<T>();
        if constexpr (Split<T>) {
            visit_fields<T>(value, [&]<class Field>(Field& field, std::size_t index) {
                field = *static_cast<const Field*>(static_cast<const void* const*>(address)[index]);
            });
        }
        return value;
    }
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

/// Reads and writes the resource of type T, and marks it as changed. The system visits its rows serially.
template <detail::Value T>
struct ResMut : detail::ResourceHandle<T> {
    using detail::ResourceHandle<T>::ResourceHandle;
};

/// As `ResMut`, but the resource counts as changed only if it is written.
template <detail::Value T>
class Mut<Res<T>> : public Mut<T> {
public:
    Mut(const Mut<T>& value, Entity entity) noexcept : Mut<T>(value), entity_(entity) {}

    [[nodiscard]] Entity entity() const noexcept { return entity_; }

private:
    Entity entity_;
};

template <detail::Value T>
struct Parameter<Res<T>> : ParameterBase {
    struct Cursor {
        std::conditional_t<detail::CheapToCopy<T>, const T, detail::ReadOnly<T>> value;
    };

    static constexpr bool detail_is_order_free = true;
    static constexpr bool detail_spans_blocks = true;

    static void declare(SystemAccess access) { access.detail_uses().add_resource(detail::component_info<T>(), false); }
    void begin(SystemContext context) { resource_ = detail::require_resource<T>(context); }
    [[nodiscard]] Cursor open(BlockContext /*block*/) const noexcept { return {detail::load<T>(resource_.component)}; }
    [[nodiscard]] Res<T> fetch(const Cursor& cursor, RowRange /*rows*/) const noexcept {
        return {cursor.value, resource_.entity};
    }

private:
    detail::ResourceRef resource_;
};

/// Empty while the world has no such resource.
template <detail::Value T>
struct Parameter<std::optional<Res<T>>> : Parameter<Res<T>> {
    using Required = Parameter<Res<T>>;
    using Cursor = std::optional<typename Required::Cursor>;

    void begin(SystemContext context) {
        exists_ = static_cast<bool>(find_resource(*context.detail_state().storage, detail::component_info<T>()).entity);
        if (exists_) {
            Required::begin(context);
        }
    }
    [[nodiscard]] Cursor open(BlockContext block) const noexcept {
        return exists_ ? Cursor(Required::open(block)) : std::nullopt;
    }
    [[nodiscard]] std::optional<Res<T>> fetch(const Cursor& cursor, RowRange rows) const noexcept {
        return cursor ? std::optional(Required::fetch(*cursor, rows)) : std::nullopt;
    }

private:
    bool exists_ = false;
};

namespace detail {

template <class T>
inline constexpr bool is_parameter_spelling<Res<T>> = true;
template <class T>
inline constexpr bool is_parameter_spelling<ResMut<T>> = true;

/// One block's hold on a resource that it may write. It stores and marks when it ends, after a throw too.
template <Value T>
class ResourceWriter {
public:
    ResourceWriter(const Storage& storage, ResourceRef resource) noexcept
        : storage_(storage), resource_(resource), value_(open(resource)) {}
    ResourceWriter(const ResourceWriter&) = delete;
    ResourceWriter& operator=(const ResourceWriter&) = delete;
    ~ResourceWriter() {
        if constexpr (!Whole<T>) {
            construct(resource_.component, value_);
        }
        if (stamp_ != Stamp{}) {
            mark_changed(storage_, resource_.component, resource_.type);
        }
    }

    [[nodiscard]] Mut<Res<T>> mut() noexcept { return {Mut<T>(value_, stamp_, Stamp{1}), resource_.entity}; }

private:
    using Held = std::conditional_t<Whole<T>, T&, T>;

    static Held open(ResourceRef resource) noexcept {
        if constexpr (Whole<T>) {
            return whole_resource<T>(resource);
        } else {
            return load<T>(resource.component);
        }
    }

    const Storage& storage_;
    ResourceRef resource_;
    Held value_;
    Stamp stamp_{};
};

template <Value T>
class ResourceWriteParameter : public ParameterBase {
public:
    static constexpr bool writes = true;
    static constexpr bool detail_spans_blocks = true;
    using DetailStaged = std::conditional_t<Split<T>, T, void>;

    static void declare(SystemAccess access) {
        static_assert(may_change<T>());
        access.detail_uses().add_resource(component_info<T>(), true);
    }
    void begin(SystemContext context) {
        storage_ = context.detail_state().storage;
        resource_ = require_resource<T>(context);
    }
    [[nodiscard]] ResourceWriter<T> open(BlockContext /*block*/) const noexcept { return {*storage_, resource_}; }

private:
    const Storage* storage_ = nullptr;
    ResourceRef resource_;
};

} // namespace detail

template <detail::Value T>
struct Parameter<ResMut<T>> : detail::ResourceWriteParameter<T> {
    static ResMut<T> fetch(detail::ResourceWriter<T>& writer, RowRange /*rows*/) noexcept {
        return {writer.mut().write(), writer.mut().entity()};
    }
};

template <detail::Value T>
struct Parameter<Mut<Res<T>>> : detail::ResourceWriteParameter<T> {
    static Mut<Res<T>> fetch(detail::ResourceWriter<T>& writer, RowRange /*rows*/) noexcept { return writer.mut(); }
};

} // namespace shoal
