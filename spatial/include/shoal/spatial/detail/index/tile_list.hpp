#pragma once

// The broad phase of a lookup: from a region to the tiles that may hold its hits. It runs in the library, since it
// depends neither on the exact test nor on the visitor.

#include <shoal/spatial/detail/index/point_table.hpp>

#include <cstring>

namespace shoal::detail {

/// An array with an element per slot, which the lookup's caller will read for each hit. Lookups prefetch it.
class SlotPayloads {
public:
    SlotPayloads() = default;
    template <class Payload>
    explicit SlotPayloads(const Payload* by_slot) noexcept
        : bytes_(reinterpret_cast<const std::byte*>(by_slot)), size_(sizeof(Payload)) {}

    [[gnu::always_inline]] void fetch(std::size_t slot) const noexcept {
        if (size_ != 0) {
            fetch_soon(bytes_ + (slot * size_));
        }
    }

private:
    const std::byte* bytes_ = nullptr;
    std::size_t size_ = 0;
};

struct ScanOptions {
    SlotPayloads payloads{}; // NOLINT(readability-redundant-member-init): it may be left out.
    /// The lookup leaves these slots out.
    SlotRun skipped{0, 0};
    /// The lookup is one of many in the order of the slots, which the hardware prefetches by itself.
    bool is_in_sweep = false;
};

/// The tiles that some runs of slots cover, each with a mask of the lanes that lie in its run. One loop over this list
/// has one exit to mispredict, where a loop per run would have one for each.
struct TileList {
    /// A list covers at most so many slots, in at most so many runs.
    static constexpr std::uint32_t most_slots = 1024;
    static constexpr std::uint32_t most_runs = 64;
    /// A run may start and end within a tile, and the skipped slots may cut one run in two.
    static constexpr std::uint32_t most_tiles = (most_slots / tile_slots) + (2 * (most_runs + 1));

    /// This is not a plain byte, because the compiler must assume that a store of one changes anything.
    enum class LaneBits : std::uint8_t {};

    // These give `Count` tiles from `first` on. A tile with no lanes follows the last, so two can always be read.
    template <std::size_t Count>
    [[nodiscard]] TileStep<Count> step(std::size_t first) const noexcept {
        if constexpr (Count == 1) {
            return {tiles[first]};
        } else {
            return {tiles[first], tiles[first + 1]};
        }
    }
    template <std::size_t Count>
    [[nodiscard]] unsigned lanes(std::size_t first) const noexcept {
        std::conditional_t<Count == 1, std::uint8_t, std::uint16_t> bits = 0;
        std::memcpy(&bits, &lane_masks[first], Count);
        return bits;
    }

    /// Returns a list with the same lanes, whose tiles count from 0.
    [[nodiscard]] TileList renumbered() const noexcept;

    std::size_t size = 0;
    std::array<std::uint32_t, most_tiles + 8> tiles;
    std::array<LaneBits, most_tiles + 8> lane_masks;
};

/// Lists a region's tiles. Most regions take one list, and a large one or one with overfull cells takes several.
class TileFinder {
public:
    /// Makes the first list, which may be empty.
    template <class Real, std::size_t Dim>
    TileFinder(const PointTable<Real, Dim>& table, const Region& region, const ScanOptions& options) noexcept;

    [[nodiscard]] const TileList& list() const noexcept { return list_; }
    [[nodiscard]] bool may_have_more() const noexcept { return is_walking_; }
    /// Makes the next list, or returns false. It may leave out points further than `radius` from the region's box.
    [[nodiscard]] bool advance(double radius) noexcept;

private:
    TileList list_;
    SlotRun skipped_;
    bool is_walking_ = false;
    /// Holds a `RunWalker` if `is_walking_`.
    alignas(double) std::array<std::byte, 1280> walker_;
};

} // namespace shoal::detail
