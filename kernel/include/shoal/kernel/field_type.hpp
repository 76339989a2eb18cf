#pragma once

#include <shoal/kernel/entity.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace shoal {

/// What a field holds. An enum counts as its underlying integer.
enum class FieldType : std::uint8_t { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, entity };

[[nodiscard]] std::string_view to_string(FieldType type) noexcept;

namespace detail {

template <std::size_t Bytes>
using UnsignedOfWidth = std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                                           std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

template <class Field>
constexpr FieldType field_type_of() {
    using enum FieldType;
    if constexpr (std::is_enum_v<Field>) {
        return field_type_of<std::underlying_type_t<Field>>();
    } else if constexpr (std::same_as<Field, bool>) {
        return boolean;
    } else if constexpr (std::is_floating_point_v<Field>) {
        return sizeof(Field) == sizeof(float) ? f32 : f64;
    } else if constexpr (std::is_integral_v<Field> && sizeof(Field) <= sizeof(std::uint64_t)) {
        constexpr auto by_width =
            std::is_signed_v<Field> ? std::array{i8, i16, i32, i64} : std::array{u8, u16, u32, u64};
        return by_width[std::countr_zero(sizeof(Field))];
    } else {
        return entity;
    }
}

} // namespace detail
} // namespace shoal
