#pragma once

// All that the untyped core knows about a C++ type, and about a list of them.

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/detail/field_list.hpp>
#include <shoal/kernel/detail/value_traits.hpp>

#include <array>
#include <concepts>
#include <new>
#include <span>
#include <string>
#include <typeinfo>

namespace shoal::detail {

struct TypeInfo {
    const std::type_info* identity = nullptr;
    std::size_t size = 0;
    std::size_t alignment = 1;
    bool is_tag = false;
    /// Moved and copied as bytes, and needs no destructor.
    bool is_trivial = false;
    bool has_entity_fields = false;
    /// Empty unless the type is split.
    std::span<const FieldInfo> fields;
    void (*move)(void* to, void* from) noexcept = nullptr;
    void (*destroy)(void* value) noexcept = nullptr;
    /// Null for a type that can't be copied.
    void (*copy)(void* to, const void* from) = nullptr;
    void (*serialize)(Archive& archive, const void* value) = nullptr;
};

[[nodiscard]] std::string name_of(const std::type_info& type);
[[nodiscard]] inline std::string name_of(const TypeInfo& type) { return name_of(*type.identity); }

template <class T>
concept Value = std::is_object_v<T> && std::same_as<T, std::remove_cv_t<T>> && !std::is_array_v<T>;

template <class T>
concept Tag = std::is_empty_v<T> && std::is_trivially_copyable_v<T>;

template <Split T>
inline constexpr auto field_infos = DescriptionOf<T>::fields();

template <Value T>
constexpr TypeInfo describe_type() {
    TypeInfo info;
    info.identity = &typeid(T);
    info.size = sizeof(T);
    info.alignment = alignof(T);
    info.is_tag = Tag<T>;
    info.is_trivial = std::is_trivially_copyable_v<T>;
    info.destroy = [](void* value) noexcept { static_cast<T*>(value)->~T(); };
    if constexpr (std::is_nothrow_move_constructible_v<T>) {
        info.move = [](void* to, void* from) noexcept { ::new (to) T(std::move(*static_cast<T*>(from))); };
    }
    if constexpr (is_deeply_copyable<T>()) {
        info.copy = [](void* to, const void* from) {
            ::new (to) T(*static_cast<const T*>(from)); // If this fails to compile, declare T's move constructor.
        };
    }
    if constexpr (Split<T>) {
        info.fields = field_infos<T>;
        for (const FieldInfo& field : field_infos<T>) {
            info.has_entity_fields = info.has_entity_fields || field.kind == FieldKind::entity;
        }
    } else if constexpr (!Tag<T>) {
        info.serialize = [](Archive& archive, const void* value) { archive(*static_cast<const T*>(value)); };
    }
    return info;
}

/// Its address is the fast way to find a type in a world. Each shared library may have a copy of its own.
template <Value T>
inline constexpr TypeInfo type_info_of = describe_type<T>();

template <Value T>
constexpr const TypeInfo& component_info() {
    static_assert(std::is_nothrow_move_constructible_v<T> && std::is_nothrow_destructible_v<T>,
                  "a component must move without throwing: mark its move constructor noexcept, or hold the value in "
                  "a std::unique_ptr");
    static_assert(!std::is_pointer_v<T> && !std::same_as<T, Entity>,
                  "a bare pointer or Entity can't be a component: wrap it in a struct");
    return type_info_of<T>;
}

/// The components of one spawn, insert or remove, and where each lies when their values are packed for a command.
struct Bundle {
    std::span<const TypeInfo* const> types;
    std::span<const std::size_t> offsets;
    std::size_t size = 0;
    std::size_t alignment = 1;
    bool is_trivial = true;
    bool has_entity_fields = false;
};

template <class T, class... Among>
inline constexpr std::size_t occurrences = (std::size_t{0} + ... + std::size_t{std::same_as<T, Among>});

template <Value... Components>
struct BundleOf {
    static_assert(((occurrences<Components, Components...> == 1) && ...),
                  "an entity holds one component of each type: name each type once");

    static constexpr std::array<const TypeInfo*, sizeof...(Components)> types{&component_info<Components>()...};

    /// One more than there are components: the last is the packed size.
    static constexpr auto offsets = [] {
        std::array<std::size_t, types.size() + 1> result{};
        std::size_t end = 0;
        for (std::size_t i = 0; i != types.size(); ++i) {
            result[i] = (end + types[i]->alignment - 1) & ~(types[i]->alignment - 1);
            end = result[i] + types[i]->size;
        }
        result.back() = end;
        return result;
    }();

    static constexpr Bundle bundle{.types = types,
                                   .offsets = offsets,
                                   .size = offsets.back(),
                                   .alignment = std::max({std::size_t{1}, alignof(Components)...}),
                                   .is_trivial = (std::is_trivially_copyable_v<Components> && ...),
                                   .has_entity_fields = (type_info_of<Components>.has_entity_fields || ...)};

    /// Moves the values into `size` bytes at `packed`.
    static void pack([[maybe_unused]] std::byte* packed, Components&... values) noexcept {
        [[maybe_unused]] std::size_t index = 0;
        (::new (static_cast<void*>(packed + offsets[index++])) Components(std::move(values)), ...);
    }
};

} // namespace shoal::detail
