#pragma once

// What the untyped side of a sum over pairs knows of a list's declaration, and of its space.

#include <shoal/kernel/detail/types/type_info.hpp>

#include <array>
#include <span>

namespace shoal::detail {

/// Members are sorted into groups of this many. Every sum is kept in as many lanes, whatever the width of the
/// processor's vectors, which is why its bits don't depend on that width.
inline constexpr std::size_t group_size = 16;

/// Contacts are gathered from memory four numbers at a time.
inline constexpr std::size_t quad = 4;

/// Members come in four **parts**: the first set, its ghosts, the second set, and its ghosts. Only a tile has ghosts.
inline constexpr std::size_t member_parts = 4;

/// A member's numbers are its **columns**: the position, the fields of what its set reads, and last its id.
struct PairRules {
    /// How many numbers a member takes in the table.
    [[nodiscard]] constexpr std::size_t stride() const noexcept {
        return has_contacts() ? (id_column + quad) / quad * quad : id_column + 1;
    }
    /// Where one of them is. With contacts they lie slot by slot, and otherwise column by column in each group.
    [[nodiscard]] constexpr std::size_t place_of(std::size_t slot, std::size_t column) const noexcept {
        return has_contacts() ? (slot * stride()) + column
                              : (((slot / group_size * stride()) + column) * group_size) + (slot % group_size);
    }
    [[nodiscard]] constexpr bool has_contacts() const noexcept { return contact_stride != 0; }

    const TypeInfo* position;
    /// For each set, the radius if there is one, and then the carried components.
    std::array<std::span<const TypeInfo* const>, 2> reads;
    std::size_t set_count;
    bool is_sized;
    std::size_t id_column;
    /// How many numbers a contact's state takes, in whole quads.
    std::size_t contact_stride;
};

/// Which pairs are near enough to count, or to be listed.
template <class Real, std::size_t Dim>
struct PairRange {
    /// Infinite on an open axis.
    std::array<Real, Dim> half_box;
    // Members with radii are in range within `scale * (one radius + the other) + margin`.
    Real scale;
    Real margin;
    /// The square of the range, for members with none.
    Real limit;
};

} // namespace shoal::detail
