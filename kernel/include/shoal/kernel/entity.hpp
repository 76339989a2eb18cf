#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>

namespace shoal {

/// A handle that stops being alive when its entity is despawned, and never revives. The zero value is null.
struct Entity {
    std::uint32_t index = 0;
    std::uint32_t generation = 0;

    constexpr explicit operator bool() const noexcept { return generation != 0; }
    friend constexpr std::strong_ordering operator<=>(const Entity&, const Entity&) = default;
};

/// "12v3" for index 12 and generation 3.
[[nodiscard]] std::string to_string(Entity entity);

namespace detail {

/// Generations from here up mark the placeholders that queued spawns return.
inline constexpr std::uint32_t first_placeholder_generation = 0xF000'0000;

constexpr bool is_placeholder(Entity entity) noexcept { return entity.generation >= first_placeholder_generation; }

constexpr std::uint64_t bits_of(Entity entity) noexcept {
    return (std::uint64_t{entity.generation} << 32U) | entity.index;
}

/// These numbers compare as their handles do.
constexpr std::uint64_t order_of(Entity entity) noexcept {
    return (std::uint64_t{entity.index} << 32U) | entity.generation;
}

[[noreturn]] void throw_misplaced_placeholder();

inline void refuse_placeholder(Entity entity) {
    if (is_placeholder(entity)) [[unlikely]] {
        throw_misplaced_placeholder();
    }
}

} // namespace detail
} // namespace shoal

template <>
struct std::hash<shoal::Entity> {
    std::size_t operator()(shoal::Entity entity) const noexcept { return shoal::detail::bits_of(entity); }
};
