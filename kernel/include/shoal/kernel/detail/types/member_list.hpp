#pragma once

// What SHOAL_FIELDS records about a type's members, and how the library finds that record again. A member is a single
// field, another split type, or a fixed array of members. `field_list.hpp` flattens them into the list of fields.

#include <shoal/kernel/entity.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace shoal::detail {

template <class... Types>
struct TypeList {
    static constexpr std::size_t size = sizeof...(Types);

    template <class... More>
    constexpr TypeList<Types..., More...> operator+(TypeList<More...> /*more*/) const {
        return {};
    }
};

/// What one column can hold.
template <class Field>
concept StorableField = !std::is_const_v<Field> && sizeof(Field) <= sizeof(std::uint64_t) &&
                        (std::is_arithmetic_v<Field> || std::is_enum_v<Field> || std::same_as<Field, Entity>);

/// The owner comes first only so that the macro can put a comma before each member's type.
template <class Owner, class... Members>
using MemberTypes = TypeList<Members...>;

struct MemberInfo {
    const char* name;
    std::size_t offset;
    std::size_t size;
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

/// Instantiating this defines the friend, and so makes T a split type.
template <class T, class Description>
struct FieldsRegistration {
    friend auto shoal_description(FieldsKey<T> /*key*/) { return Description{}; }
};

/// A type with SHOAL_FIELDS, which is stored as one column per field.
template <class T>
concept Split = requires { shoal_description(FieldsKey<std::remove_const_t<T>>{}); };

/// Has `Members`, a `TypeList` of the members' types, and `members()`, an array with the `MemberInfo` of each.
template <Split T>
using DescriptionOf = decltype(shoal_description(FieldsKey<std::remove_const_t<T>>{}));

template <class Array>
using ArrayElement = std::remove_reference_t<decltype(std::declval<Array&>()[0])>;

/// A type whose `[]` gives an element that it owns. A view is told apart by giving a writable one even when it is
/// const.
template <class T>
concept Subscriptable = std::is_trivially_copyable_v<T> && requires(T& value, const T& constant) {
    sizeof(value[0]);
    requires std::is_lvalue_reference_v<decltype(value[0])>;
    requires !std::same_as<decltype(constant[0]), decltype(value[0])>;
};

/// The length that a type states for all of its values, or 0.
template <Subscriptable T>
constexpr std::size_t stated_length() {
    if constexpr (std::is_array_v<T>) {
        return std::extent_v<T>;
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
        return std::tuple_size_v<T>;
    } else if constexpr (requires { typename std::bool_constant<T::size() == 0>; }) {
        return T::size();
    } else if constexpr (requires { typename std::bool_constant<T::length() == 0>; }) {
        return T::length();
    } else if constexpr (requires { T::length(); } && alignof(T) == alignof(ArrayElement<T>)) {
        // With its intrinsics on, glm's `length` is not constexpr. Equal alignments leave no room for padding.
        return sizeof(T) / sizeof(ArrayElement<T>);
    } else {
        return 0;
    }
}

/// A C array, a `std::array`, or a class such as `glm::mat4` that holds nothing but a fixed number of elements.
template <class T>
concept FixedArray = Subscriptable<T> && stated_length<T>() * sizeof(ArrayElement<T>) == sizeof(T);

/// Whether a member is split by index. A class like `glm::vec3` is, unless its own SHOAL_FIELDS names the elements.
/// This is a variable so that it keeps its first answer, by which a SHOAL_FIELDS that comes too late is detected.
template <class T>
inline constexpr bool is_array_member = FixedArray<T> && !Split<T>;

/// Goes by address, not through the class's `[]`, so that it always agrees with the offsets in the list of fields.
template <class Array, class Element = ArrayElement<std::remove_const_t<Array>>>
inline auto& element_at(Array& array, std::size_t index) noexcept {
    using Pointer = std::conditional_t<std::is_const_v<Array>, const Element*, Element*>;
    return reinterpret_cast<Pointer>(__builtin_addressof(array))[index];
}

} // namespace shoal::detail
