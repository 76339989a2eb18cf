#pragma once

// What the untyped core knows about a type (`TypeInfo`), and about the types of one spawn, insert or remove (`Bundle`).

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/detail/types/copyable.hpp>
#include <shoal/kernel/detail/types/entity_members.hpp>
#include <shoal/kernel/detail/types/field_table.hpp>
#include <shoal/kernel/markers.hpp>

#include <array>
#include <concepts>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace shoal {

class ComponentType;
class UntypedValue;

namespace detail {

struct Bundle;
struct RuntimeType;
struct Tiling;

struct TypeInfo {
    /// A C++ type has an `identity`, and a run-time type has `runtime`.
    const std::type_info* identity = nullptr;
    const RuntimeType* runtime = nullptr;
    std::size_t size = 0;
    std::size_t alignment = 1;
    bool is_tag = false;
    /// Moved and copied as bytes, and needs no destructor.
    bool is_trivial = false;
    bool is_sparse = false;
    bool is_immutable = false;
    bool has_entity_fields = false;
    /// One for each column, with nested members flattened. Empty unless the type is split.
    std::span<const FieldInfo> fields;
    void (*move)(void* to, void* from) noexcept = nullptr;
    void (*destroy)(void* value) noexcept = nullptr;
    /// Null for a type that can't be copied.
    void (*copy)(void* to, const void* from) = nullptr;
    /// Null for a type with no default constructor.
    void (*construct)(void* place) = nullptr;
    /// Null for a tag or a run-time type.
    SchemaOf schema = nullptr;
    /// Set for a type that tiles must treat in a way of its own.
    const Tiling& (*tiling)() = nullptr;
    /// These two are set for a whole type that holds entities.
    bool (*holds_placeholder)(const void* value) noexcept = nullptr;
    void (*replace_entities)(void* value, EntityMap map) = nullptr;
    /// Returns the bundle that holds just this type. Its address is stable, since caches of archetypes use it as a key.
    const Bundle& (*bundle)(const TypeInfo& self) noexcept = nullptr;

    [[nodiscard]] constexpr std::size_t column_count() const noexcept {
        return is_tag ? 0 : std::max<std::size_t>(1, fields.size());
    }
};

[[nodiscard]] std::string name_of(const std::type_info& type);
[[nodiscard]] std::string name_of(const TypeInfo& type);
/// Whether the two describe one type, as the copies in two shared libraries do.
[[nodiscard]] bool same_type(const TypeInfo& a, const TypeInfo& b);

/// Throws for `ChildOf`, which no entity has as a component.
void refuse_as_component(const TypeInfo& type);

template <class T>
concept Value = std::is_object_v<T> && std::same_as<T, std::remove_cv_t<T>> && !std::is_array_v<T>;

template <class T>
concept Tag = std::is_empty_v<T> && std::is_trivially_copyable_v<T>;

template <Value T>
const Bundle& lasting_bundle(const TypeInfo& type) noexcept;

template <Value T>
constexpr TypeInfo describe_type() {
    TypeInfo info;
    info.identity = &typeid(T);
    info.size = sizeof(T);
    info.alignment = alignof(T);
    info.is_tag = Tag<T>;
    info.is_trivial = std::is_trivially_copyable_v<T>;
    info.bundle = lasting_bundle<T>;
    info.is_sparse = Sparse<T>;
    info.is_immutable = Immutable<T>;
    info.destroy = [](void* value) noexcept { static_cast<T*>(value)->~T(); };
    if constexpr (std::is_nothrow_move_constructible_v<T>) {
        info.move = [](void* to, void* from) noexcept { ::new (to) T(std::move(*static_cast<T*>(from))); };
    }
    if constexpr (std::is_default_constructible_v<T>) {
        info.construct = [](void* place) { ::new (place) T(); };
    }
    if constexpr (is_deeply_copyable<T>()) {
        info.copy = [](void* to, const void* from) {
            ::new (to) T(*static_cast<const T*>(from)); // If this fails to compile, declare T's move constructor.
        };
    }
    if constexpr (!Tag<T>) {
        info.schema = schema_of<T>;
    }
    if constexpr (requires { T::detail_tiling(); }) {
        info.tiling = T::detail_tiling;
    }
    if constexpr (Split<T>) {
        info.fields = field_infos<T>;
        info.has_entity_fields = has_entity_field<T>();
    } else if constexpr (holds_entities<T>()) {
        info.has_entity_fields = true;
        info.holds_placeholder = [](const void* value) noexcept {
            return detail::holds_placeholder(*static_cast<const T*>(value));
        };
        info.replace_entities = [](void* value, EntityMap map) {
            visit_entities<true>(*static_cast<T*>(value), [map](Entity& entity) { entity = map(entity); });
        };
    }
    return info;
}

/// A world looks a type up by this address first, and then by name, since each shared library may have its own copy.
template <Value T>
inline constexpr TypeInfo type_info_of = describe_type<T>();

/// Lists a type for as long as the code that uses it is loaded, so that it can be found by name before any world has
/// met it.
class ProgramType {
public:
    explicit ProgramType(const TypeInfo& type, bool is_queued = false) noexcept;
    ProgramType(const ProgramType&) = delete;
    ProgramType& operator=(const ProgramType&) = delete;
    ~ProgramType();

    /// Null unless just one type has that name.
    [[nodiscard]] static const TypeInfo* find(std::string_view name);
    /// The components that some command spawns or inserts.
    [[nodiscard]] static std::vector<const TypeInfo*> queued();

private:
    const TypeInfo* type_;
    bool is_queued_;
    ProgramType* older_;
    ProgramType* newer_ = nullptr;
};

template <Value T>
inline ProgramType program_type{type_info_of<T>};
template <Value T>
inline ProgramType queued_type{type_info_of<T>, true};

/// True for a type that a user means as a system's parameter. Taken for a component, it would silently match nothing.
template <class T>
inline constexpr bool is_parameter_spelling = false;
template <class T>
inline constexpr bool is_parameter_spelling<std::optional<T>> = true;

template <Value T>
constexpr const TypeInfo& component_info() {
    static_assert(!is_parameter_spelling<T>, "this is no component: take an optional one as `const T*`, and ask "
                                             "whether a resource changed with `TicksOf<Res<T>>`");
    static_assert(std::is_nothrow_move_constructible_v<T> && std::is_nothrow_destructible_v<T>,
                  "a component must move without throwing: mark its move constructor noexcept, or hold the value in "
                  "a std::unique_ptr");
    static_assert(!std::is_pointer_v<T> && !std::same_as<T, Entity> && !std::same_as<T, GlobalId>,
                  "a bare pointer or Entity can't be a component: wrap it in a struct, and a GlobalId too");
    static_assert(!std::same_as<T, ComponentType> && !std::same_as<T, UntypedValue>,
                  "this would store the description itself as a component: pass it to `Untyped(world)`, or on its own "
                  "to Commands");
    static_cast<void>(&program_type<T>);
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
    bool has_sparse = false;
};

template <class T, class... Among>
inline constexpr std::size_t occurrences = (std::size_t{0} + ... + std::size_t{std::same_as<T, Among>});

template <Value... Components>
struct BundleOf {
    static_assert(((occurrences<Components, Components...> == 1) && ...),
                  "an entity holds one component of each type: name each type once");
    static_assert(occurrences<IsResource, Components...> == 0,
                  "only the world adds and removes IsResource: call insert_resource or remove_resource");

    static constexpr std::array<const TypeInfo*, sizeof...(Components)> types{&component_info<Components>()...};

    /// The offset of each component in a command's values, followed by their total size.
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
                                   .has_entity_fields = (type_info_of<Components>.has_entity_fields || ...),
                                   .has_sparse = (Sparse<Components> || ...)};

    /// Moves the values into `size` bytes at `packed`.
    static void pack([[maybe_unused]] std::byte* packed, Components&... values) noexcept {
        [[maybe_unused]] std::size_t index = 0;
        (::new (static_cast<void*>(packed + offsets[index++])) Components(std::move(values)), ...);
    }
};

/// The bundle that holds just one type. It points at the variable `type`, which must outlive it.
[[nodiscard]] constexpr Bundle bundle_of_one(const TypeInfo* const& type) noexcept {
    return {.types = {&type, 1},
            .offsets = BundleOf<>::offsets,
            .size = type->size,
            .alignment = type->alignment,
            .is_trivial = type->is_trivial,
            .has_entity_fields = type->has_entity_fields,
            .has_sparse = type->is_sparse};
}

template <Value T>
const Bundle& lasting_bundle(const TypeInfo& type) noexcept {
    static const TypeInfo* const address = &type;
    static const Bundle bundle = bundle_of_one(address);
    return bundle;
}

} // namespace detail
} // namespace shoal
