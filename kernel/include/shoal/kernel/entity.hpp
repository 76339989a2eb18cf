#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>

namespace shoal {

namespace detail {

/// A tile's own handles have generations from here up, so that their misuse can be told.
inline constexpr std::uint32_t first_tile_generation = 0x4000'0000;
/// In a tile, the handles of other tiles' entities have generations from here up.
inline constexpr std::uint32_t first_ghost_generation = 0xE000'0000;
/// Generations from here up mark the placeholders that queued spawns return.
inline constexpr std::uint32_t first_placeholder_generation = 0xF000'0000;

constexpr bool is_ghost_generation(std::uint32_t generation) noexcept {
    return generation >= first_ghost_generation && generation < first_placeholder_generation;
}

/// Throws once the process has tiles, since two of them would not agree on such an order.
void refuse_order_of_ghosts();

} // namespace detail

/// A handle that stops being alive when its entity is despawned, and never revives. The zero value is null.
struct Entity {
    std::uint32_t index = 0;
    std::uint32_t generation = 0;

    constexpr explicit operator bool() const noexcept { return generation != 0; }
    friend constexpr bool operator==(const Entity&, const Entity&) = default;
    friend constexpr std::strong_ordering operator<=>(const Entity& a, const Entity& b) {
        if (detail::is_ghost_generation(a.generation) || detail::is_ghost_generation(b.generation)) [[unlikely]] {
            detail::refuse_order_of_ghosts();
        }
        return a.index != b.index ? a.index <=> b.index : a.generation <=> b.generation;
    }
};

/// Names an entity in all tiles of a `TiledWorld`, and in files. No two entities of a world ever share one. The
/// zero value is null.
enum class GlobalId : std::int64_t { none }; // NOLINT(performance-enum-size)

/// "12v3" for index 12 and generation 3.
[[nodiscard]] std::string to_string(Entity entity);

namespace detail {

constexpr bool is_placeholder(Entity entity) noexcept { return entity.generation >= first_placeholder_generation; }

constexpr std::uint64_t bits_of(Entity entity) noexcept {
    return (std::uint64_t{entity.generation} << 32U) | entity.index;
}

/// These numbers compare as their handles do.
constexpr std::uint64_t order_of(Entity entity) noexcept {
    return (std::uint64_t{entity.index} << 32U) | entity.generation;
}

// An entity's **key** is its id in the shape of a handle. In a plain world that is its own handle. Its **number** is
// one less than its id, and so counts from 0 as slots do.
constexpr std::uint64_t number_of_key(Entity key) noexcept { return bits_of({key.index, key.generation - 1}); }
constexpr Entity key_of_number(std::uint64_t number) noexcept {
    const auto high = static_cast<std::uint32_t>(number >> 32U);
    return high < first_placeholder_generation - 1 ? Entity{static_cast<std::uint32_t>(number), high + 1} : Entity{};
}
constexpr GlobalId id_of_key(Entity key) noexcept {
    return key ? static_cast<GlobalId>(number_of_key(key) + 1) : GlobalId::none;
}
constexpr Entity key_of_id(GlobalId id) noexcept { return key_of_number(static_cast<std::uint64_t>(id) - 1); }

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
