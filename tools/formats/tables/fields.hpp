#pragma once

// One field of a value, to and from text.

#include "types/flat_layout.hpp"

#include <fmt/format.h>

#include <cstring>

namespace shoal::harness {

using detail::FlatField;

/// Calls `visit` with a zero of the C++ type that stores this number. A bool is a byte.
template <class Visitor>
    requires std::invocable<Visitor, double>
decltype(auto) with_number_type(FieldType type, const Visitor& visit) {
    using enum FieldType;
    switch (type) {
    case i8:
        return visit(std::int8_t{});
    case i16:
        return visit(std::int16_t{});
    case i32:
        return visit(std::int32_t{});
    case i64:
        return visit(std::int64_t{});
    case boolean:
    case u8:
        return visit(std::uint8_t{});
    case u16:
        return visit(std::uint16_t{});
    case u32:
        return visit(std::uint32_t{});
    case f32:
        return visit(float{});
    case f64:
        return visit(double{});
    default:
        return visit(std::uint64_t{});
    }
}

template <class T>
    requires std::is_trivially_copyable_v<T>
[[nodiscard]] T value_at(const std::byte* place) noexcept {
    T value;
    std::memcpy(static_cast<void*>(&value), place, sizeof(value));
    return value;
}

[[nodiscard]] inline const std::string& text_at(const std::byte* place) noexcept {
    return *reinterpret_cast<const std::string*>(place);
}

[[nodiscard]] constexpr bool is_real(std::optional<FieldType> type) noexcept {
    return type == FieldType::f32 || type == FieldType::f64;
}

[[nodiscard]] double real_at(FieldType type, const std::byte* place);

/// No number takes more characters.
inline constexpr std::size_t longest_number = 32;
/// Writes the shortest text that reads back as the same number, and returns its end.
char* write_number(char* out, FieldType type, const std::byte* place);

[[nodiscard]] std::string field_text(const FlatField& field, const std::byte* value);

/// Stores what the text spells in a field of `value`, which may not be an `Entity`. If it doesn't fit, the error says
/// what would.
void parse_field(const FlatField& field, std::string_view text, std::byte* value, bool may_be_non_finite);

} // namespace shoal::harness
