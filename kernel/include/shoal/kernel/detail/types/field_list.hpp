#pragma once

// The fields of a split type: the numbers at the leaves of its members, depth first. Each is stored as one column.

#include <shoal/kernel/detail/types/aggregate.hpp>
#include <shoal/kernel/detail/types/member_list.hpp>
#include <shoal/kernel/field_type.hpp>

#include <array>
#include <bit>

namespace shoal::detail {

/// Every field is unrolled into the loop around a body, so this bounds the time to compile one.
inline constexpr std::size_t most_fields = 256;

template <class First, class... Rest>
struct FieldTypes {
    using FirstField = First;
    using Mutable = TypeList<First, Rest...>;
    using Constant = TypeList<const First, const Rest...>;
    static constexpr std::size_t count = 1 + sizeof...(Rest);
    static constexpr std::size_t bytes = (sizeof(First) + ... + sizeof(Rest));
    static constexpr bool one_width = ((sizeof(First) == sizeof(Rest)) && ...);
    static constexpr bool one_type = (std::same_as<First, Rest> && ...);
};

template <class Element, std::size_t... Index>
TypeList<Repeat<Element, Index>...> repeated(std::index_sequence<Index...> places);

/// The types one level down in a member.
template <class Member>
auto parts_of() {
    if constexpr (StorableField<Member>) {
        return TypeList<Member>{};
    } else if constexpr (is_array_member<Member>) {
        return decltype(repeated<ArrayElement<Member>>(std::make_index_sequence<stated_length<Member>()>{})){};
    } else {
        return typename DescriptionOf<Member>::Members{};
    }
}

/// Replaces the members by their parts until all are fields.
template <class... Members>
auto flattened(TypeList<Members...> /*members*/) {
    if constexpr ((StorableField<Members> && ...)) {
        return FieldTypes<Members...>{};
    } else {
        return flattened((parts_of<Members>() + ...));
    }
}

template <Split T>
using FieldsOf = decltype(flattened(typename DescriptionOf<T>::Members{}));

// The visit is unrolled, so that each index is a constant and a staged value can stay in registers. Don't mark it
// `always_inline`: g++ then stops flattening the loop around a body, and the lanes form runs 15 times slower at -O2.

template <class Member>
inline std::size_t visit_member(const auto& visitor, std::size_t index, auto&... values);

template <class Element, std::size_t... Place>
inline std::size_t visit_elements(std::index_sequence<Place...> /*places*/, const auto& visitor, std::size_t index,
                                  auto&... arrays) {
    const auto visit_at = [&](std::size_t place) {
        index = visit_member<Element>(visitor, index, element_at(arrays, place)...);
    };
    (visit_at(Place), ...);
    return index;
}

/// Visits the fields of one member, the first of which has the number `index`. Returns the number after the last.
template <class Member>
inline std::size_t visit_member(const auto& visitor, std::size_t index, auto&... values) {
    if constexpr (StorableField<Member>) {
        visitor(values..., index);
        return index + 1;
    } else if constexpr (is_array_member<Member>) {
        return visit_elements<ArrayElement<Member>>(std::make_index_sequence<stated_length<Member>()>{}, visitor, index,
                                                    values...);
    } else {
        return shoal_visit(DescriptionOf<Member>{}, visitor, index, values...);
    }
}

/// Calls `visitor(field, index)` on each field of a T or of a mirror of T, in the order of the columns.
template <Split T>
inline void visit_fields(auto& value, const auto& visitor) {
    shoal_visit(DescriptionOf<T>{}, visitor, 0, value);
}

/// As above, with `visitor(first's field, second's field, index)`.
template <Split T>
inline void visit_fields(auto& first, auto& second, const auto& visitor) {
    shoal_visit(DescriptionOf<T>{}, visitor, 0, first, second);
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

} // namespace shoal::detail
