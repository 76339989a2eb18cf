#pragma once

// What SHOAL_FIELDS records about a type, and how the library finds it again.

#include <shoal/kernel/detail/types/aggregate.hpp>
#include <shoal/kernel/entity.hpp>
#include <shoal/kernel/field_type.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace shoal::detail {

template <class... Types>
struct TypeList {
    static constexpr std::size_t size = sizeof...(Types);

    template <class... More>
    constexpr TypeList<Types..., More...> operator+(TypeList<More...> /*more*/) const {
        return {};
    }
};

template <class Field>
concept StorableField = !std::is_const_v<Field> && sizeof(Field) <= sizeof(std::uint64_t) &&
                        (std::is_arithmetic_v<Field> || std::is_enum_v<Field> || std::same_as<Field, Entity>);

struct FieldInfo {
    const char* name;
    std::uint32_t offset;
    std::uint32_t size;
    FieldType type;
};

template <class Field>
constexpr FieldInfo field_info(const char* name, std::size_t offset) {
    return {name, static_cast<std::uint32_t>(offset), sizeof(Field), field_type_of<Field>()};
}

template <class T, class First, class... Rest>
struct FieldTypes {
    using FirstField = First;
    using Mutable = TypeList<First, Rest...>;
    using Constant = TypeList<const First, const Rest...>;
    static constexpr std::size_t count = 1 + sizeof...(Rest);
    static constexpr std::size_t bytes = (sizeof(First) + ... + sizeof(Rest));
    static constexpr bool storable = (StorableField<First> && ... && StorableField<Rest>);
    static constexpr bool one_width = ((sizeof(First) == sizeof(Rest)) && ...);
    static constexpr bool one_type = (std::same_as<First, Rest> && ...);
};

// The macro may stand in a namespace that has nothing to do with the type, where neither a specialisation nor plain
// argument-dependent lookup reaches. So it defines this friend, whose result type leads lookup to that namespace.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif
template <class T>
struct FieldsKey {
    friend auto shoal_description(FieldsKey);
};
#pragma GCC diagnostic pop

template <class T, class Description>
struct FieldsRegistration {
    friend auto shoal_description(FieldsKey<T> /*key*/) { return Description{}; }
};

template <template <class> class Wrap>
struct Wrapper {};

/// A type that is stored as one column per field.
template <class T>
concept Split = requires { shoal_description(FieldsKey<std::remove_const_t<T>>{}); };

template <Split T>
using DescriptionOf = decltype(shoal_description(FieldsKey<std::remove_const_t<T>>{}));

template <Split T>
using FieldsOf = typename DescriptionOf<T>::Types;

template <Split T>
inline constexpr auto field_infos = DescriptionOf<T>::fields();

/// A struct with T's field names, each of type `Wrap<field's type>`.
template <Split T, template <class> class Wrap>
using Mirror = decltype(shoal_mirror(DescriptionOf<T>{}, Wrapper<Wrap>{}));

/// Calls `visitor(field, index)` on each field of a T or of a mirror of T.
template <Split T>
constexpr void visit_fields(auto& value, const auto& visitor) {
    shoal_visit(DescriptionOf<T>{}, visitor, value);
}

/// As above, with `visitor(first's field, second's field, index)`.
template <Split T>
constexpr void visit_fields(auto& first, auto& second, const auto& visitor) {
    shoal_visit(DescriptionOf<T>{}, visitor, first, second);
}

/// A value whose fields are about to be filled in.
template <class T>
    requires std::is_trivially_copyable_v<T>
constexpr T blank() noexcept {
    if constexpr (std::is_nothrow_default_constructible_v<T>) {
        return T();
    } else {
        return std::bit_cast<T>(std::array<unsigned char, sizeof(T)>{});
    }
}

template <class T, class Description>
constexpr bool lists_every_member() {
    using Types = typename Description::Types;
    if constexpr (Types::bytes >= sizeof(T)) {
        return true;
    } else if constexpr (std::is_aggregate_v<T>) {
        return member_count<T>() <= Types::count;
    } else if constexpr (Types::count * alignof(T) < sizeof(T)) {
        return false;
    } else {
        // What looks like padding may hide a member. Only a structured binding can tell.
        return shoal_bind(Description{}, static_cast<T*>(nullptr));
    }
}

template <std::size_t Count>
constexpr bool are_distinct(const std::array<FieldInfo, Count>& fields) {
    for (std::size_t i = 0; i < Count; ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            if (fields[i].offset == fields[j].offset) {
                return false;
            }
        }
    }
    return true;
}

template <class T, class Description>
constexpr bool register_fields() {
    static_assert(Description::Types::storable,
                  "SHOAL_FIELDS takes only numbers, enums and Entity, not const and of at most 8 bytes: move the other "
                  "members to a component of their own, or drop the macro to store the type whole");
    static_assert(!Description::Types::storable || std::is_trivially_copyable_v<T>,
                  "SHOAL_FIELDS needs a trivially copyable type: drop the macro to store it whole");
    static_assert(are_distinct(Description::fields()), "SHOAL_FIELDS lists a member twice: list each once");
    static_assert(lists_every_member<T, Description>(),
                  "SHOAL_FIELDS leaves a member out: list every member, or drop the macro to store the type whole");
    return std::is_empty_v<FieldsRegistration<T, Description>>; // True; asking is what defines the friend.
}

} // namespace shoal::detail
