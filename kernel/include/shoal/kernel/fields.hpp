#pragma once

#include <shoal/kernel/detail/types/field_list.hpp>
#include <shoal/kernel/detail/types/macro_map.hpp>
#include <shoal/kernel/traits.hpp>

#include <array>
#include <cstddef>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names.
#define SHOAL_DETAIL_FIELD_INFO(Type, name) \
    ::shoal::detail::field_info<decltype(Type::name)>(#name, offsetof(Type, name)),
#define SHOAL_DETAIL_FIELD_TYPE(Type, name) , decltype(Type::name)
#define SHOAL_DETAIL_FIELD_MIRROR(Type, name) ShoalWrap<decltype(Type::name)> name;
#define SHOAL_DETAIL_FIELD_VISIT(Type, name) shoal_visitor(shoal_values.name..., shoal_index++);
#define SHOAL_DETAIL_DESCRIPTION(Type) decltype(shoal_describe(::shoal::detail::FieldsKey<Type>{}))
// A type with fields in a base class too is not standard-layout, but g++ and clang give its offsets all the same.
#define SHOAL_DETAIL_ALLOW_OFFSETOF \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")
#define SHOAL_DETAIL_END_ALLOW _Pragma("GCC diagnostic pop")

/// Names every member of `Type`, which is then stored as one column per field. Write it in any namespace, after the
/// type and before its first use as a component. A type whose name holds a comma needs an alias.
#define SHOAL_FIELDS(Type, ...) \
    SHOAL_DETAIL_ALLOW_OFFSETOF \
    [[maybe_unused]] constexpr auto shoal_describe(::shoal::detail::FieldsKey<Type>) { \
        struct ShoalDescription { \
            using Types [[maybe_unused]] = \
                ::shoal::detail::FieldTypes<Type SHOAL_DETAIL_MAP(SHOAL_DETAIL_FIELD_TYPE, Type, __VA_ARGS__)>; \
            static constexpr auto fields() { \
                return std::array{SHOAL_DETAIL_MAP(SHOAL_DETAIL_FIELD_INFO, Type, __VA_ARGS__)}; \
            } \
        }; \
        return ShoalDescription{}; \
    } \
    SHOAL_DETAIL_END_ALLOW \
    template <template <class> class ShoalWrap> \
    [[maybe_unused]] auto shoal_mirror(SHOAL_DETAIL_DESCRIPTION(Type), ::shoal::detail::Wrapper<ShoalWrap>) { \
        struct ShoalMirror { \
            SHOAL_DETAIL_MAP(SHOAL_DETAIL_FIELD_MIRROR, Type, __VA_ARGS__) \
        }; \
        return ShoalMirror{}; \
    } \
    [[maybe_unused]] constexpr void shoal_visit(SHOAL_DETAIL_DESCRIPTION(Type), const auto& shoal_visitor, \
                                                auto&... shoal_values) { \
        std::size_t shoal_index = 0; \
        SHOAL_DETAIL_MAP(SHOAL_DETAIL_FIELD_VISIT, Type, __VA_ARGS__) \
    } \
    [[maybe_unused]] constexpr bool shoal_bind(SHOAL_DETAIL_DESCRIPTION(Type), auto* shoal_value) { \
        if (shoal_value != nullptr) { \
            [[maybe_unused]] auto& [__VA_ARGS__] = *shoal_value; /* SHOAL_FIELDS must list every member */ \
        } \
        return true; \
    } \
    static_assert(::shoal::detail::register_fields<Type, SHOAL_DETAIL_DESCRIPTION(Type)>())
// NOLINTEND(bugprone-macro-parentheses)
