#pragma once

#include <shoal/kernel/detail/types/field_list.hpp>

#include <bit>
#include <cstdint>
#include <type_traits>

namespace shoal::detail {

/// An integer that sorts as `key` does. NaNs come last.
template <StorableField Key>
constexpr std::uint64_t sortable_bits(Key key) noexcept {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
    if constexpr (std::same_as<Key, Entity>) {
        return std::rotl(bits_of(key), 32);
    } else if constexpr (std::is_enum_v<Key>) {
        return sortable_bits(static_cast<std::underlying_type_t<Key>>(key));
    } else if constexpr (std::is_floating_point_v<Key>) {
        const auto bits = std::bit_cast<std::uint64_t>(key == 0 ? 0.0 : static_cast<double>(key));
        if (key != key) { // NOLINT(misc-redundant-expression)
            return UINT64_MAX;
        }
        return (bits & sign) != 0 ? ~bits : bits | sign;
    } else if constexpr (std::is_signed_v<Key>) {
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(key)) ^ sign;
    } else {
        return key;
    }
}

} // namespace shoal::detail
