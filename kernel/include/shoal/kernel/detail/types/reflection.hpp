#pragma once

// Finds an aggregate's members and their names. A structured binding gives the members, but one that doesn't fit is a
// compile error. So probes first count the members, and rule out the structs that can't be bound.

#include <shoal/kernel/detail/types/aggregate.hpp>
#include <shoal/kernel/detail/types/bindings.hpp>

#include <array>
#include <memory>
#include <string_view>

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-internal"
#else
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

namespace shoal::detail {

/// g++ spells a type without a name as `<unnamed union>`, and clang as `(anonymous union at FILE)`.
template <class T>
constexpr bool is_unnamed() {
    constexpr std::string_view function = __PRETTY_FUNCTION__;
    return function.find("<unnamed ") != std::string_view::npos || function.find(" at ") != std::string_view::npos;
}

/// A packed member can't be referred to, and one of an unnamed type may be an anonymous union.
template <class Member, class Owner>
concept Unbindable = (alignof(Member) > alignof(Owner)) ||
                     (std::is_aggregate_v<Member> && !std::is_array_v<Member> && is_unnamed<Member>());

/// A probe that only the members which a structured binding can name accept.
template <class Owner>
struct BindableMember {
    template <class Member>
    operator Member() const&;

private:
    // Private and not deleted, or clang would elide braces and offer the probe to the member's own first member.
    template <Unbindable<Owner> Member>
    operator Member() const&;
};

struct ReferenceMember {
    template <class Member>
    operator Member&() const&;
};

/// How many times `{}` a T takes. Each initialises one whole member, even an array.
template <class T, std::size_t Count = 0>
constexpr std::size_t count_of_braces() {
    if constexpr (requires { requires EmptyBraces<Count + 1>::template fits<T>; }) {
        return count_of_braces<T, Count + 1>();
    } else {
        return Count;
    }
}

template <class T, std::size_t... Index>
constexpr bool are_braced_members_bindable(std::index_sequence<Index...> /*members*/) {
    using All = EmptyBraces<sizeof...(Index)>;
    constexpr bool has_more_values = All::template fits<T, AnyMember>;
    constexpr bool has_more_references = All::template fits<T, ReferenceMember>;
    return !has_more_values && !has_more_references &&
           ((EmptyBraces<Index>::template fits<T, BindableMember<T>> ||
             !EmptyBraces<Index>::template fits<T, AnyMember>) &&
            ...);
}

/// Parentheses give each probe a whole member, where braces would spread them over an array's elements.
template <class T, std::size_t... Index>
constexpr bool are_probed_members_bindable(std::index_sequence<Index...> members) {
    return accepts_probes<T, BindableMember<T>>(members) && std::is_constructible_v<T, Repeat<AnyMember, Index>...> &&
           !accepts_probe_at<T, ReferenceMember, sizeof...(Index)>(std::make_index_sequence<sizeof...(Index) + 1>{});
}

/// Counts the members of a struct in which one can't be initialised from `{}`. Too few probes fail there, just as too
/// many do, so each count is tried in turn.
template <class T, std::size_t Count = 1>
constexpr std::size_t count_of_probes() {
    if constexpr (Count > std::min(sizeof(T), most_bound_members)) {
        return 0;
    } else if constexpr (accepts_probes<T, AnyMember>(std::make_index_sequence<Count>{}) &&
                         !accepts_probes<T, AnyMember>(std::make_index_sequence<Count + 1>{})) {
        return are_probed_members_bindable<T>(std::make_index_sequence<Count>{}) ? Count : 0;
    } else {
        return count_of_probes<T, Count + 1>();
    }
}

/// The number of an aggregate's bases and members, with an array counted as one. 0 if they can't be counted or bound.
template <class T>
constexpr std::size_t element_count() {
    constexpr std::size_t braces = count_of_braces<T>();
    if constexpr (braces != 0 && are_braced_members_bindable<T>(std::make_index_sequence<braces>{})) {
        return braces;
    } else {
        return count_of_probes<T>();
    }
}

// Converting a probe to a base defines this friend, whose result type then tells what the base was.
template <class T>
struct BaseKey {
    friend auto shoal_base_of(BaseKey);
};

template <class T, class Base>
struct BaseRegistration {
    friend auto shoal_base_of(BaseKey<T> /*key*/) { return std::type_identity<Base>{}; }
};

template <class Base, class T>
concept ProperBaseOf = std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>;

/// Converts to the bases of T for which `Test` holds.
template <class T, template <class> class Test>
struct BaseProbe : InertProbe {
    template <class Base>
    static constexpr bool admits = std::conjunction_v<std::bool_constant<ProperBaseOf<Base, T>>, Test<Base>>;

    template <class Base>
        requires admits<Base>
    operator Base() const&;

private:
    template <class Other>
        requires(!admits<Other> && !std::is_base_of_v<InertProbe, Other>)
    operator Other() const&;
};

/// Tells a base from a member when the type's constructor takes any argument. For a base, this conversion and that
/// constructor are ambiguous, so only a base rejects the probe.
template <class T>
struct TyingProbe : InertProbe {
    template <ProperBaseOf<T> Base>
    operator Base() &&;
};

/// Converting this probe records the base's type in `shoal_base_of`.
template <class T>
struct RegisteredBase : InertProbe {
    template <ProperBaseOf<T> Base, std::size_t = sizeof(BaseRegistration<T, Base>)>
    operator Base() const&;
};

template <class T, class Probe, std::size_t Count, std::size_t Place>
constexpr bool fits_element() {
    if constexpr (Place >= Count) {
        return false;
    } else {
        return EmptyBraces<Place>::template fits<T, Probe> ||
               accepts_probe_at<T, Probe, Place>(std::make_index_sequence<Count>{});
    }
}

template <class T, template <class> class Test, std::size_t Count, std::size_t Place>
constexpr bool fits_base() {
    return !fits_element<T, InertProbe, Count, Place>() && fits_element<T, BaseProbe<T, Test>, Count, Place>();
}

template <class T, std::size_t Count, std::size_t Place>
constexpr bool is_base() {
    return fits_base<T, std::is_class, Count, Place>() ||
           (fits_element<T, InertProbe, Count, Place>() && !fits_element<T, TyingProbe<T>, Count, Place>());
}

/// How many names a structured binding of a T takes, or 0 if T can't be bound. The language requires all
/// members to be declared in one class, so this skips empty bases, and descends into a base that has all the members.
template <class T, std::size_t EmptyBases = 0>
constexpr std::size_t binding_size() {
    if constexpr (!std::is_class_v<T> || !std::is_aggregate_v<T> || std::is_empty_v<T> ||
                  requires { std::tuple_size<T>::value; }) { // NOLINT(bugprone-branch-clone): the rest needs a struct.
        return 0;
    } else if constexpr (constexpr std::size_t count = element_count<T>(); !is_base<T, count, EmptyBases>()) {
        return count > EmptyBases ? count - EmptyBases : 0;
    } else if constexpr (fits_base<T, std::is_empty, count, EmptyBases>()) {
        return binding_size<T, EmptyBases + 1>();
    } else if constexpr (count == EmptyBases + 1 && fits_base<T, std::is_aggregate, count, EmptyBases>()) {
        static_assert(fits_element<T, RegisteredBase<T>, count, EmptyBases>());
        return binding_size<typename decltype(shoal_base_of(BaseKey<T>{}))::type>();
    } else {
        return 0;
    }
}

/// Returns `use(members...)`.
template <class T, class Use>
constexpr auto bind_members(T& value, const Use& use) {
    return Binding<binding_size<std::remove_const_t<T>>()>::bind(value, use);
}

/// Holds a T that is never constructed, so that the addresses of its members are constants.
template <class T>
union Unmade {
    constexpr Unmade() : nothing() {}
    constexpr ~Unmade() {} // NOLINT(modernize-use-equals-default): that would be deleted.

    char nothing;
    T value;
};
template <class T>
inline constexpr Unmade<T> unmade;

struct MemberAddress {
    const volatile void* address;
};

struct ListAddresses {
    template <class... Members>
    constexpr std::array<MemberAddress, sizeof...(Members)> operator()(const Members&... members) const noexcept {
        return {MemberAddress{static_cast<const volatile void*>(std::addressof(members))}...};
    }
};

/// An aggregate whose members can be visited by name. A bit-field or a reference has no constant address.
template <class T>
concept Reflected = binding_size<T>() != 0 &&
                    requires { typename std::bool_constant<(bind_members(unmade<T>.value, ListAddresses{}), true)>; };

/// The compiler spells out the address, which ends in the member's name.
template <MemberAddress Address>
constexpr const char* spelling_of() noexcept {
    return __PRETTY_FUNCTION__;
}

template <Reflected T>
inline constexpr auto member_addresses = bind_members(unmade<T>.value, ListAddresses{});

} // namespace shoal::detail

#pragma GCC diagnostic pop
