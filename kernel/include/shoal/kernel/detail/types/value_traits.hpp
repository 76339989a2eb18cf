#pragma once

// Two questions that the standard traits get wrong: may a type's bytes be hashed, and will its copy compile?

#include <shoal/kernel/detail/types/aggregate.hpp>
#include <shoal/kernel/detail/types/field_list.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <type_traits>

namespace shoal::detail {

template <class T>
inline constexpr bool is_std_array = false;
template <class Element, std::size_t Count>
inline constexpr bool is_std_array<std::array<Element, Count>> = true;

template <class T>
bool lacks_padding(bool when_unknown) {
#if __has_builtin(__builtin_clear_padding)
    static_cast<void>(when_unknown);
    alignas(T) std::array<unsigned char, sizeof(T)> bytes;
    bytes.fill(1);
    __builtin_clear_padding(reinterpret_cast<T*>(bytes.data()));
    return std::ranges::count(bytes, 1) == sizeof(T);
#else
    return when_unknown || std::has_unique_object_representations_v<T>;
#endif
}

template <class T>
bool is_plain(std::string* member_types = nullptr);

struct PlainBytesProbe {
    std::size_t* plain_bytes;
    std::string* member_types;

    template <class Member>
        requires std::is_trivially_copyable_v<Member>
    operator Member() const& {
        if constexpr (StorableField<Member>) {
            if (member_types != nullptr) {
                member_types->append(" ").append(
                    to_string(std::same_as<Member, char> ? FieldType::u8 : field_type_of<Member>()));
            }
        }
        *plain_bytes += is_plain<Member>(member_types) ? sizeof(Member) : 0;
        return blank<Member>();
    }
};

template <class T>
concept HasProbedMembers = std::is_aggregate_v<T> && member_count<T>() > 0 &&
                           member_count<T>() < most_probed_members&& accepts_probes<T, PlainBytesProbe>(
                                                   std::make_index_sequence<member_count<T>()>{});

/// True if every byte of a T is part of a number: no padding and no address. It lists the members that it can see.
template <class T>
bool is_plain([[maybe_unused]] std::string* member_types) {
    if constexpr (StorableField<T>) {
        return true;
    } else if constexpr (Split<T>) {
        return FieldsOf<T>::bytes == sizeof(T);
    } else if constexpr (is_std_array<T>) {
        return is_plain<typename T::value_type>(member_types);
    } else if constexpr (!std::is_class_v<T> || !std::is_trivially_copyable_v<T> || std::is_empty_v<T>) {
        return false;
    } else if constexpr (!HasProbedMembers<T> && FixedArray<T>) {
        return is_plain<ArrayElement<T>>();
    } else if constexpr (!HasProbedMembers<T>) {
        return alignof(T) < alignof(void*) && lacks_padding<T>(false); // Too loosely aligned to hide a pointer.
    } else {
        std::size_t plain_bytes = 0;
        apply_probe<T>(PlainBytesProbe{&plain_bytes, member_types}, std::make_index_sequence<member_count<T>()>{});
        return plain_bytes == sizeof(T) && lacks_padding<T>(true);
    }
}

template <class T, int Depth = 5>
constexpr bool is_deeply_copyable();

template <int Depth>
struct UncopyableMember : InertProbe {
    template <class Member>
        requires(!std::is_base_of_v<InertProbe, Member> && !is_deeply_copyable<Member, Depth>())
    operator Member() const&;
};

/// Member by member, since a variant would take a probe for copyable types as one of its copyable alternatives.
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
inline constexpr bool is_over_types = false;
template <template <class...> class Holder, class... Parts>
inline constexpr bool is_over_types<Holder<Parts...>> = true;

template <class T>
concept PairTupleOrVariant =
    is_over_types<std::remove_const_t<T>> &&
    (requires { std::tuple_size<T>::value; } || requires(T& value) { value.valueless_by_exception(); });

/// A vector of unique_ptr claims to be copyable, and so does a struct that holds one. `Depth` ends recursive types.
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
