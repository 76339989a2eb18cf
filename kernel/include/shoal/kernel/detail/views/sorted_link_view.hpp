#pragma once

// One end of a relation as adjacency lists, which is how joins read it. An entity's list holds the indices of the
// entities at the far end of its links, side by side and in ascending order.

#include <shoal/kernel/detail/support/address_map.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace shoal::detail {

using Indices = std::span<const std::uint32_t>;

/// Returns how far `index` lies above `first`, or `limit` if it lies further than that or below `first`.
inline std::size_t clamped_offset(std::uint32_t index, std::uint32_t first, std::size_t limit) noexcept {
    std::size_t offset = index - first;
    __asm__("" : "+r"(offset)); // Or g++ takes the minimum in a vector register, and moves it there and back.
    return std::min(offset, limit);
}

/// Valid until a link of the relation changes. It is small enough for a loop to keep a copy in registers.
class SortedLinkView {
public:
    /// This many indices can be read past the end of any list.
    static constexpr std::size_t slack = 16;
    /// A group is this many consecutive entity indices.
    static constexpr std::uint32_t group_size = 256;

    /// A list's signature is a Bloom filter of 32 bits, in which each far end sets this bit.
    static constexpr std::uint32_t signature_bit(std::uint32_t far) noexcept { return 1U << (far % 32); }

    [[nodiscard]] Indices of(std::uint32_t index) const noexcept {
        const std::size_t place = place_of(index);
        return {lengths_[place] <= 1 ? starts_ + place : pool_ + starts_[place], lengths_[place]};
    }
    /// Tests the list's signature, which rules out most entities that are not in a short list without reading it.
    [[nodiscard]] bool may_link(std::uint32_t index, std::uint32_t far) const noexcept {
        return (signatures_[place_of(index)] & signature_bit(far)) != 0;
    }
    /// Writes the far end of each entity's only link, or `not_found` if it has none. Returns whether all have one.
    bool follow(Indices near, bool are_scattered, std::uint32_t* far) const noexcept;
    /// The groups in which some entity has a link, in ascending order.
    [[nodiscard]] Indices groups() const noexcept { return groups_; }

private:
    friend class SortedLinks;

    /// The start, and then the length and the signature, of the empty list.
    static constexpr std::array<std::uint32_t, 2 + slack> no_links{not_found};

    [[nodiscard]] std::size_t place_of(std::uint32_t index) const noexcept {
        return clamped_offset(index, first_, count_);
    }

    const std::uint32_t* starts_ = no_links.data();
    const std::uint32_t* lengths_ = no_links.data() + 1;
    const std::uint32_t* signatures_ = no_links.data() + 1;
    const std::uint32_t* pool_ = nullptr;
    std::uint32_t first_ = 0;
    std::uint32_t count_ = 0;
    Indices groups_;
};

} // namespace shoal::detail
