#pragma once

// The compile-time checks on the arguments of SHOAL_FIELDS.

#include <shoal/kernel/detail/types/aggregate.hpp>
#include <shoal/kernel/detail/types/field_list.hpp>

namespace shoal::detail {

/// Counts without listing, so that a huge array is refused at once. 0 for a member that can't be split.
template <class Member>
constexpr std::size_t count_fields() {
    if constexpr (StorableField<Member>) {
        return 1;
    } else if constexpr (is_array_member<Member>) {
        return stated_length<Member>() * count_fields<ArrayElement<Member>>();
    } else if constexpr (Split<Member> && !std::is_const_v<Member>) {
        return FieldsOf<Member>::count;
    } else {
        static_assert(StorableField<Member>,
                      "SHOAL_FIELDS takes only numbers, enums and Entity (of at most 8 bytes), split types and fixed "
                      "arrays of these, none of them const: give this member's type its own SHOAL_FIELDS first, move "
                      "the member to a component of its own, or drop the macro to store the type whole");
        return 0;
    }
}

/// A vector class that is made from exactly these members. This vouches for glm's aligned `vec3`, which has padding
/// and whose unnamed unions rule out a structured binding.
template <class T, class... Members>
concept VectorOf = Subscriptable<T> && requires(Members... members) { T::length(), T(members...); };

template <class T, class Description, class... Members>
constexpr bool lists_every_member() {
    if constexpr ((sizeof(Members) + ...) >= sizeof(T)) { // NOLINT(bugprone-branch-clone): spares the tests below.
        return true;
    } else if constexpr (std::is_aggregate_v<T>) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): each element of a C array takes an initialiser of its own.
        return member_count<T>() <= ((sizeof(Members) / sizeof(std::remove_all_extents_t<Members>)) + ...);
    } else if constexpr (((sizeof(Members) + alignof(T) - 1) + ...) < sizeof(T)) {
        return false;
    } else if constexpr (VectorOf<T, Members...>) {
        return true;
    } else {
        // What looks like padding may hide a member. Only a structured binding can tell.
        return shoal_bind(Description{}, static_cast<T*>(nullptr));
    }
}

constexpr bool overlap(const MemberInfo* members, std::size_t count) {
    for (const MemberInfo* a = members; a != members + count; ++a) {
        for (const MemberInfo* b = members; b != a; ++b) {
            if (a->offset < b->offset + b->size && b->offset < a->offset + a->size) {
                return true;
            }
        }
    }
    return false;
}

/// Checks the description, and makes T a split type.
template <class T, class Description, class... Members>
constexpr bool register_fields(TypeList<Members...> /*members*/) {
    if constexpr (((count_fields<Members>() != 0) && ...)) {
        static_assert((count_fields<Members>() + ...) <= most_fields,
                      "SHOAL_FIELDS would give this type more than 256 columns: move the long arrays to a component "
                      "that is stored whole, or drop the macro");
        static_assert(std::is_trivially_copyable_v<T>,
                      "SHOAL_FIELDS needs a trivially copyable type: drop the macro to store it whole");
        static_assert(!overlap(Description::members().data(), sizeof...(Members)),
                      "SHOAL_FIELDS lists a member twice, or two members of one union: list each once");
        static_assert(lists_every_member<T, Description, Members...>(),
                      "SHOAL_FIELDS leaves a member out: list every member, or drop the macro to store the type whole");
        static_assert(sizeof(FieldsRegistration<T, Description>) != 0); // Instantiates it.
        static_assert(!is_array_member<T>, "an earlier SHOAL_FIELDS has already split this type as an array: put this "
                                           "macro before those of the types that hold it");
    }
    return true;
}

} // namespace shoal::detail
