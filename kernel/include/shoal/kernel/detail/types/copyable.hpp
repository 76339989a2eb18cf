#pragma once

// Decides whether a type's copy will compile. `std::is_copy_constructible` says yes for a vector of `unique_ptr`, and
// for a struct that holds one.

#include <shoal/kernel/detail/types/compound_types.hpp>

#include <algorithm>
#include <type_traits>

namespace shoal::detail {

template <class T, int Depth = 5>
constexpr bool is_deeply_copyable();

/// A probe that converts only to the types that can't be copied.
template <int Depth>
struct UncopyableMember : InertProbe {
    template <class Member>
        requires(!std::is_base_of_v<InertProbe, Member> && !is_deeply_copyable<Member, Depth>())
    operator Member() const&;
};

/// Searches for one bad member. Asking whether all are copyable would fail on a variant, which accepts such a probe
/// if any one of its alternatives is.
template <class T, int Depth, std::size_t... Index>
constexpr bool has_uncopyable_member([[maybe_unused]] std::index_sequence<Index...> members) {
    return ((accepts_probe_at<T, UncopyableMember<Depth>, Index>(members) &&
             !accepts_probe_at<T, InertProbe, Index>(members)) ||
            ...);
}

template <int Depth, template <class...> class Holder, class... Parts>
constexpr bool are_parts_copyable(std::type_identity<Holder<Parts...>> /*holder*/) {
    return (is_deeply_copyable<std::remove_cvref_t<Parts>, Depth>() && ...);
}

template <class T>
concept PairTupleOrVariant =
    is_over_types<std::remove_const_t<T>> &&
    (requires { std::tuple_size<T>::value; } || requires(T& value) { value.valueless_by_exception(); });

/// Looks through containers and aggregates, `Depth` levels down. The bound ends the search in a type that holds itself.
template <class T, int Depth>
constexpr bool is_deeply_copyable() {
    if constexpr (!std::is_copy_constructible_v<T> || Depth == 0 || std::is_trivially_copyable_v<T>) {
        return std::is_copy_constructible_v<T>;
    } else if constexpr (PairTupleOrVariant<T>) {
        return are_parts_copyable<Depth>(std::type_identity<std::remove_const_t<T>>{});
    } else if constexpr (requires { sizeof(typename T::value_type); }) {
        return is_deeply_copyable<typename T::value_type, Depth - 1>();
    } else if constexpr (std::is_aggregate_v<T>) {
        constexpr std::size_t members = std::min<std::size_t>(member_count<T>(), 64);
        return !has_uncopyable_member<T, Depth - 1>(std::make_index_sequence<members>{});
    } else {
        return true;
    }
}

} // namespace shoal::detail
