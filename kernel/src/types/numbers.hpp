#pragma once

// Numbers whose type is known only as a `FieldType`.

#include <shoal/kernel/untyped_value.hpp>

namespace shoal::detail {

inline constexpr std::size_t field_type_count = 12;

constexpr std::uint32_t size_of(FieldType type) noexcept {
    constexpr std::array<std::uint32_t, field_type_count> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, sizeof(Entity)};
    return sizes[static_cast<std::size_t>(type)];
}

[[nodiscard]] FieldValue read_number(FieldType type, const void* place);
/// False if the type can't hold the value. A floating-point type rounds it.
[[nodiscard]] bool write_number(FieldType type, void* place, FieldValue value);
/// As `write_number`, but false if it had to round too.
[[nodiscard]] bool write_number_exactly(FieldType type, void* place, FieldValue value);

} // namespace shoal::detail
