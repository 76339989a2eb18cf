#pragma once

// Decides whether a type is plain: nothing but numbers, with no padding or pointer, so that its bytes can be hashed
// and saved. `std::has_unique_object_representations` won't do, since it rejects floats and accepts pointers.

#include <shoal/kernel/detail/types/compound_types.hpp>
#include <shoal/kernel/detail/types/field_list.hpp>
#include <shoal/kernel/detail/types/reflection.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

namespace shoal::detail {

/// Only g++ can tell for every type. Elsewhere, a type with floats gets the answer `when_unknown`.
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

/// An aggregate that is initialised from these adds up the sizes of its plain members.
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

/// True if every byte of a T is part of a number. It appends the types of the numbers that it finds to `member_types`.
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
    } else if constexpr (!HasProbedMembers<T>) {
        if constexpr (FixedArray<T>) {
            if (is_plain<ArrayElement<T>>()) {
                return true;
            }
        }
        return alignof(T) < alignof(void*) && lacks_padding<T>(false); // Too loosely aligned to hide a pointer.
    } else {
        std::size_t plain_bytes = 0;
        apply_probe<T>(PlainBytesProbe{&plain_bytes, member_types}, std::make_index_sequence<member_count<T>()>{});
        // A bit-field counts as its whole type here, though it may leave bits unused.
        constexpr bool may_have_bit_fields = alignof(T) > 1 && binding_size<T>() != 0 && !Reflected<T>;
        return plain_bytes == sizeof(T) && lacks_padding<T>(!may_have_bit_fields);
    }
}

} // namespace shoal::detail
