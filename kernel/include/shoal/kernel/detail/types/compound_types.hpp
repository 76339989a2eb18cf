#pragma once

// The kinds of type that Shoal can take apart: structs, pairs and tuples, optionals, variants and containers.

#include <shoal/kernel/detail/types/member_list.hpp>
#include <shoal/kernel/detail/types/reflection.hpp>

#include <array>
#include <iterator>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

namespace shoal::detail {

template <class T>
inline constexpr bool is_std_array = false;
template <class Element, std::size_t Count>
inline constexpr bool is_std_array<std::array<Element, Count>> = true;

/// True for an instance of a template whose parameters are all types.
template <class T>
inline constexpr bool is_over_types = false;
template <template <class...> class Holder, class... Parts>
inline constexpr bool is_over_types<Holder<Parts...>> = true;

template <class T>
concept Pair = requires(T& value) {
    value.first, value.second;
    typename T::first_type;
};

template <class T>
inline constexpr bool is_tuple = false;
template <class... Elements>
inline constexpr bool is_tuple<std::tuple<Elements...>> = (std::is_object_v<Elements> && ...);

template <class T>
inline constexpr bool is_optional = false;
template <class Element>
inline constexpr bool is_optional<std::optional<Element>> = true;

template <class T>
concept Variant = is_over_types<T> && requires(const T& value) { value.valueless_by_exception(), get<0>(value); };

template <template <class...> class Holder, class... Types>
TypeList<Types...> type_arguments(const Holder<Types...>& holder);

template <Variant T>
using AlternativesOf = decltype(type_arguments(std::declval<T>()));

/// Calls `use` with the alternative that the variant holds, if it has one.
template <Variant T, std::size_t Index = 0>
void use_alternative(const T& variant, const auto& use) { // NOLINT(misc-no-recursion): a type may hold itself.
    if constexpr (Index < AlternativesOf<T>::size) {
        variant.index() == Index ? use(*get_if<Index>(&variant)) : use_alternative<T, Index + 1>(variant, use);
    }
}

template <class T>
concept HasMembers = Pair<T> || is_tuple<T> || Reflected<T>;

/// Returns `use(members...)`.
template <HasMembers T>
constexpr auto use_members(const T& value, const auto& use) { // NOLINT(misc-no-recursion): a type may hold itself.
    if constexpr (Pair<T>) {
        return use(value.first, value.second);
    } else if constexpr (is_tuple<T>) {
        return std::apply(use, value);
    } else {
        return bind_members(value, use);
    }
}

struct ListTypes {
    template <class... Members>
    TypeList<std::remove_cv_t<Members>...> operator()(const Members&... /*members*/) const noexcept {
        return {};
    }
};

template <HasMembers T>
using MembersOf = decltype(use_members(std::declval<const T&>(), ListTypes{}));

template <class List>
using IteratedBy = std::iter_value_t<decltype(std::begin(std::declval<const List&>()))>;

/// This leaves out types such as a JSON value or a path. They iterate over their own type, and hold more than that.
template <class T>
concept Container = requires(const T& value) {
    std::size(value), *std::begin(value), std::begin(value) != std::end(value);
    requires !std::same_as<IteratedBy<T>, T>;
};

/// One of the standard's unordered containers.
template <class T>
concept HashTable = std::swappable<typename T::hasher> && std::swappable<typename T::key_equal> && requires(T& table) {
    T(table.bucket_count(), table.hash_function(), table.key_eq(), table.get_allocator());
    table.insert(table.extract(table.begin()));
};

/// A container that a snapshot can hold. Non-standard hash tables are left out, since loading would change their order.
template <class T>
concept Sequence = Container<T> && (HashTable<T> || !requires { typename T::hasher; });

/// The standard's durations, time points, complex numbers and bit sets, which hold nothing but numbers.
template <class T>
concept StandardNumber = std::is_trivially_copyable_v<T> &&
                         (requires { requires sizeof(typename T::rep) == sizeof(T) && StorableField<typename T::rep>; typename T::period; } ||
                          requires(T& value) { requires 2 * sizeof(value.imag()) == sizeof(T) && StorableField<typename T::value_type>; } ||
                          requires(T& value) { value.flip().to_ullong(); });

/// Takes the const off the key of a map's element, so that one can be filled in before it is inserted.
template <class Element>
struct Unkeyed : std::type_identity<Element> {};
template <class Key, class Mapped>
struct Unkeyed<std::pair<const Key, Mapped>> : std::type_identity<std::pair<Key, Mapped>> {};

template <Container List>
using ElementOf = typename Unkeyed<IteratedBy<List>>::type;

template <class List>
concept Growable = std::is_default_constructible_v<ElementOf<List>> && std::is_move_constructible_v<ElementOf<List>> &&
                   requires(List& list, ElementOf<List> element) {
                       list.clear();
                       list.insert(list.end(), std::move(element));
                   };

/// A container that owns its elements and can't change their number, so loading overwrites them in place.
template <class List>
concept FixedLength = !std::ranges::enable_borrowed_range<List> && !requires(List& list) { list.clear(); } &&
                      std::same_as<decltype(*std::begin(std::declval<List&>())), ElementOf<List>&>;

template <class List>
concept Contiguous = requires(const List& list) {
    { std::data(list) } -> std::convertible_to<const ElementOf<List>*>;
};

} // namespace shoal::detail
