#pragma once

// C++20 can't expand a pack into a structured binding or into a run of `{}`, so each length is spelled out.

#include <cstddef>

namespace shoal::detail {

inline constexpr std::size_t most_bound_members = 128;

/// `bind(value, use)` returns `use(members...)` for a struct of `Count` members.
template <std::size_t Count>
struct Binding;

/// `fits<T, Rest...>` says whether `Count` times `{}`, and then a `Rest{}` each, initialise a T.
template <std::size_t Count>
struct EmptyBraces;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wconversion"

template <>
struct EmptyBraces<0> {
    template <class T, class... Rest>
    static constexpr bool fits = requires { T{Rest{}...}; };
};

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists of names.
#define SHOAL_DETAIL_BINDING(count, ...) \
    template <> struct Binding<count> { \
        template <class T, class Use> static constexpr auto bind(T& value, const Use& use) { \
            auto& [__VA_ARGS__] = value; \
            return use(__VA_ARGS__); \
        } \
    };
#define SHOAL_DETAIL_BRACES(count, ...) \
    template <> struct EmptyBraces<count> { \
        template <class T, class... Rest> static constexpr bool fits = requires { T{__VA_ARGS__, Rest{}...}; }; \
    };
#define SHOAL_DETAIL_AS_NAME(name) name
#define SHOAL_DETAIL_AS_BRACES(name) {}

// ITEMS_n gives n items, each made by `I` from a name that starts with `p`. NEXT_n defines the n lengths that follow the
// items in `...`.
#define SHOAL_DETAIL_ITEMS_2(I, p) I(p##0), I(p##1),
#define SHOAL_DETAIL_ITEMS_4(I, p) SHOAL_DETAIL_ITEMS_2(I, p##0) SHOAL_DETAIL_ITEMS_2(I, p##1)
#define SHOAL_DETAIL_ITEMS_16(I, p) \
    SHOAL_DETAIL_ITEMS_4(I, p##0) SHOAL_DETAIL_ITEMS_4(I, p##1) SHOAL_DETAIL_ITEMS_4(I, p##2) SHOAL_DETAIL_ITEMS_4(I, p##3)
#define SHOAL_DETAIL_NEXT_4(DEFINE, I, n, ...) \
    DEFINE(n + 1, __VA_ARGS__ I(w)) DEFINE(n + 2, __VA_ARGS__ I(w), I(x)) \
    DEFINE(n + 3, __VA_ARGS__ I(w), I(x), I(y)) DEFINE(n + 4, __VA_ARGS__ I(w), I(x), I(y), I(z))
#define SHOAL_DETAIL_NEXT_8(DEFINE, I, n, ...) SHOAL_DETAIL_NEXT_4(DEFINE, I, n, __VA_ARGS__) \
    SHOAL_DETAIL_NEXT_4(DEFINE, I, n + 4, __VA_ARGS__ SHOAL_DETAIL_ITEMS_4(I, a))
#define SHOAL_DETAIL_NEXT_16(DEFINE, I, n, ...) SHOAL_DETAIL_NEXT_8(DEFINE, I, n, __VA_ARGS__) \
    SHOAL_DETAIL_NEXT_8(DEFINE, I, n + 8, __VA_ARGS__ SHOAL_DETAIL_ITEMS_4(I, b) SHOAL_DETAIL_ITEMS_4(I, c))
#define SHOAL_DETAIL_NEXT_32(DEFINE, I, n, ...) SHOAL_DETAIL_NEXT_16(DEFINE, I, n, __VA_ARGS__) \
    SHOAL_DETAIL_NEXT_16(DEFINE, I, n + 16, __VA_ARGS__ SHOAL_DETAIL_ITEMS_16(I, d))
#define SHOAL_DETAIL_NEXT_64(DEFINE, I, n, ...) SHOAL_DETAIL_NEXT_32(DEFINE, I, n, __VA_ARGS__) \
    SHOAL_DETAIL_NEXT_32(DEFINE, I, n + 32, __VA_ARGS__ SHOAL_DETAIL_ITEMS_16(I, e) SHOAL_DETAIL_ITEMS_16(I, f))
#define SHOAL_DETAIL_ALL_LENGTHS(DEFINE, I) SHOAL_DETAIL_NEXT_64(DEFINE, I, 0, ) \
    SHOAL_DETAIL_NEXT_64(DEFINE, I, 64, SHOAL_DETAIL_ITEMS_16(I, g) SHOAL_DETAIL_ITEMS_16(I, h) \
                                        SHOAL_DETAIL_ITEMS_16(I, i) SHOAL_DETAIL_ITEMS_16(I, j))
// NOLINTEND(bugprone-macro-parentheses)

SHOAL_DETAIL_ALL_LENGTHS(SHOAL_DETAIL_BINDING, SHOAL_DETAIL_AS_NAME)
SHOAL_DETAIL_ALL_LENGTHS(SHOAL_DETAIL_BRACES, SHOAL_DETAIL_AS_BRACES)
// clang-format on

#pragma GCC diagnostic pop

} // namespace shoal::detail
