#pragma once

// What a type may say about itself besides its fields. Write each macro in any namespace, after the type and before
// its first use as a component.

#include <type_traits>

/// The type's values lie in a set of their own, so that inserting or removing one moves no row.
#define SHOAL_SPARSE(...) static_assert(::shoal::detail::grant_trait<__VA_ARGS__, ::shoal::detail::SparseTrait>)

/// The type's values can be replaced but not changed in place, so its hooks see every one.
#define SHOAL_IMMUTABLE(...) static_assert(::shoal::detail::grant_trait<__VA_ARGS__, ::shoal::detail::ImmutableTrait>)

namespace shoal::detail {

struct SparseTrait {};
struct ImmutableTrait {};

// As with SHOAL_FIELDS, a friend can be defined from any namespace and a specialisation can't.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif
template <class T, class Trait>
struct TraitKey {
    friend auto shoal_has_trait(TraitKey);
};
#pragma GCC diagnostic pop

template <class T, class Trait>
struct TraitGrant {
    friend auto shoal_has_trait(TraitKey<T, Trait> /*key*/) { return true; }
};

/// True; asking is what defines the friend.
template <class T, class Trait>
inline constexpr bool grant_trait = std::is_empty_v<TraitGrant<T, Trait>>;

template <class T>
concept Sparse = requires { shoal_has_trait(TraitKey<std::remove_const_t<T>, SparseTrait>{}); };

template <class T>
concept Immutable = requires { shoal_has_trait(TraitKey<std::remove_const_t<T>, ImmutableTrait>{}); };

/// Always true: it is the one place that says why a write doesn't compile.
template <class T>
constexpr bool may_change() {
    static_assert(!Immutable<T>, "an immutable component can't be changed in place: take it as const, and replace it "
                                 "with `insert` or `insert_resource`");
    return true;
}

} // namespace shoal::detail
