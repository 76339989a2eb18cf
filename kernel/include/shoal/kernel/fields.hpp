#pragma once

#include <shoal/kernel/detail/types/field_checks.hpp>
#include <shoal/kernel/detail/types/macro_map.hpp>
#include <shoal/kernel/traits.hpp>

#include <array>
#include <cstddef>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names.
#define SHOAL_DETAIL_MEMBER_INFO(Type, name) \
    ::shoal::detail::MemberInfo{#name, offsetof(Type, name), sizeof(Type::name)},
#define SHOAL_DETAIL_MEMBER_TYPE(Type, name) , decltype(Type::name)
#define SHOAL_DETAIL_MEMBER_MIRROR(Type, name) typename ShoalRule::template Mirrored<decltype(Type::name)> name;
#define SHOAL_DETAIL_MEMBER_VISIT(Type, name) \
    shoal_index = ::shoal::detail::visit_member<decltype(Type::name)>(shoal_visitor, shoal_index, shoal_values.name...);
#define SHOAL_DETAIL_DESCRIPTION(Type) decltype(shoal_describe(::shoal::detail::FieldsKey<Type>{}))
// A type with fields in a base class too is not standard-layout, but g++ and clang give its offsets all the same.
#define SHOAL_DETAIL_ALLOW_OFFSETOF \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")
#define SHOAL_DETAIL_END_ALLOW _Pragma("GCC diagnostic pop")

/// Names every member of `Type`, which is then stored as one column per field. A member is a number, an enum, an
/// `Entity`, a type that already has SHOAL_FIELDS, or a fixed array of any of these. Write the macro in any namespace,
/// after the type and before its first use as a component or a member. A type whose name holds a comma needs an alias.
#define SHOAL_FIELDS(Type, ...) \
    SHOAL_DETAIL_ALLOW_OFFSETOF \
    [[maybe_unused]] constexpr auto shoal_describe(::shoal::detail::FieldsKey<Type>) { \
        struct ShoalDescription { \
            using Members [[maybe_unused]] = \
                ::shoal::detail::MemberTypes<Type SHOAL_DETAIL_MAP(SHOAL_DETAIL_MEMBER_TYPE, Type, __VA_ARGS__)>; \
            static constexpr auto members() { \
                return std::array{SHOAL_DETAIL_MAP(SHOAL_DETAIL_MEMBER_INFO, Type, __VA_ARGS__)}; \
            } \
        }; \
        return ShoalDescription{}; \
    } \
    SHOAL_DETAIL_END_ALLOW \
    template <class ShoalRule> \
    [[maybe_unused]] auto shoal_mirror(SHOAL_DETAIL_DESCRIPTION(Type), ShoalRule) { \
        struct ShoalMirror { \
            SHOAL_DETAIL_MAP(SHOAL_DETAIL_MEMBER_MIRROR, Type, __VA_ARGS__) \
        }; \
        return ShoalMirror{}; \
    } \
    [[maybe_unused]] inline std::size_t shoal_visit(SHOAL_DETAIL_DESCRIPTION(Type), const auto& shoal_visitor, \
                                                    std::size_t shoal_index, auto&... shoal_values) { \
        SHOAL_DETAIL_MAP(SHOAL_DETAIL_MEMBER_VISIT, Type, __VA_ARGS__) \
        return shoal_index; \
    } \
    [[maybe_unused]] constexpr bool shoal_bind(SHOAL_DETAIL_DESCRIPTION(Type), auto* shoal_value) { \
        if (shoal_value != nullptr) { \
            [[maybe_unused]] auto& [__VA_ARGS__] = *shoal_value; /* SHOAL_FIELDS must list every member */ \
        } \
        return true; \
    } \
    static_assert(::shoal::detail::register_fields<Type, SHOAL_DETAIL_DESCRIPTION(Type)>( \
        SHOAL_DETAIL_DESCRIPTION(Type)::Members{}))
// NOLINTEND(bugprone-macro-parentheses)
