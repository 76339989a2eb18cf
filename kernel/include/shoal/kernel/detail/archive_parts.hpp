#pragma once

// The kinds of part that an `Archive` tells apart.

#include <shoal/kernel/detail/value_traits.hpp>

#include <iterator>
#include <optional>
#include <span>
#include <typeinfo>
#include <utility>

namespace shoal {

class Archive;

namespace detail {

template <class T>
concept HasSerializer = requires(Archive& archive, T& value) { shoal_serialize(archive, value); };

template <class T>
concept Pair = requires(T& value) {
    value.first, value.second;
    typename T::first_type;
};

template <class T>
inline constexpr bool is_optional = false;
template <class Element>
inline constexpr bool is_optional<std::optional<Element>> = true;

template <class T>
concept Sequence = requires(T& value) {
    std::size(value);
    *std::begin(value);
} && !requires { typename T::hasher; };

/// An archive takes it apart, rather than taking its bytes.
template <class T>
concept HasParts = HasSerializer<T> || Pair<T> || is_optional<T> || Sequence<T>;

/// Whether `char` has a sign differs between processors.
template <StorableField Number>
inline constexpr FieldType part_type_of = std::same_as<Number, char> ? FieldType::u8 : field_type_of<Number>();

template <class Element>
struct Unkeyed : std::type_identity<Element> {};
template <class Key, class Mapped>
struct Unkeyed<std::pair<const Key, Mapped>> : std::type_identity<std::pair<Key, Mapped>> {};

template <Sequence List>
using ElementOf = typename Unkeyed<std::iter_value_t<decltype(std::begin(std::declval<List&>()))>>::type;

template <class List>
concept Growable = std::is_default_constructible_v<ElementOf<List>> && std::is_move_constructible_v<ElementOf<List>> &&
                   requires(List& list, ElementOf<List> element) {
                       list.clear();
                       list.insert(list.end(), std::move(element));
                   };

/// An array of any kind, but no view.
template <class List>
concept FixedLength = !std::ranges::enable_borrowed_range<List> && !requires(List& list) { list.clear(); } &&
                      std::same_as<decltype(*std::begin(std::declval<List&>())), ElementOf<List>&>;

template <class List>
concept PackedNumbers = StorableField<ElementOf<List>> && !HasSerializer<ElementOf<List>> && requires(List& list) {
    { std::data(list) } -> std::convertible_to<const ElementOf<List>*>;
};

[[noreturn]] void throw_not_serializable(const std::type_info& type);
[[noreturn]] void throw_not_loadable(const std::type_info& type, const char* cause);
/// Throws if a list that can't grow was saved with another length.
void require_length(std::size_t length, std::size_t saved);

template <Sequence List>
void set_length(List& list, std::size_t length) {
    if constexpr (requires { list.clear(), list.resize(length); }) {
        if (std::size(list) != length) {
            list.resize(length);
        }
    }
    require_length(std::size(list), length);
}

template <Growable List>
void append(List& list, ElementOf<List>&& element) {
    if constexpr (requires { list.push_back(std::move(element)); }) {
        list.push_back(std::move(element));
    } else {
        list.insert(list.end(), std::move(element));
    }
}

} // namespace detail
} // namespace shoal
