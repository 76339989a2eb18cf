#pragma once

#include <shoal/spatial/detail/index/run_walker.hpp>
#include <shoal/spatial/detail/index/tiles.hpp>

#include <cstring>
#include <numeric>

namespace shoal::detail {

/// The tiles that some runs of slots cover, each with the lanes that lie in its run. One loop over this has one end to
/// mispredict, where a loop per run has one for each.
class TileList {
public:
    /// A run may start and end within a tile, and a sweep may cut one run in two.
    static constexpr std::uint32_t most_tiles = (RunWalker::most_slots / tile_slots) + (2 * (RunWalker::most_runs + 1));

    /// Not a plain byte, through which a store could change anything.
    enum class LaneBits : std::uint8_t {};

    /// Apart from the list, whose size can then stay in a register.
    struct Room {
        std::array<std::uint32_t, most_tiles + 8> tiles;
        std::array<LaneBits, most_tiles + 8> lanes;
    };

    explicit TileList(Room& room) noexcept : room_(&room) {}

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] std::uint32_t tile(std::size_t index) const noexcept { return room_->tiles[index]; }

    // The tiles from `first` on, and their lanes. For two at a time, the list must be closed.
    template <std::size_t Count>
    [[nodiscard]] TileStep<Count> step(std::size_t first) const noexcept {
        if constexpr (Count == 1) {
            return {tile(first)};
        } else {
            return {tile(first), tile(first + 1)};
        }
    }
    template <std::size_t Count>
    [[nodiscard]] unsigned lanes(std::size_t first) const noexcept {
        std::conditional_t<Count == 1, std::uint8_t, std::uint16_t> bits = 0;
        std::memcpy(&bits, &room_->lanes[first], Count);
        return bits;
    }

    /// The same lanes, in tiles that count from 0.
    [[nodiscard]] TileList renumbered(Room& room) const noexcept {
        TileList copy(room);
        copy.size_ = size_;
        std::iota(room.tiles.begin(), room.tiles.begin() + size_, 0);
        std::copy_n(room_->lanes.begin(), size_, room.lanes.begin());
        copy.close();
        return copy;
    }

    /// Repeats a tile after the last, with no lanes.
    void close() noexcept {
        if (size_ != 0) {
            room_->tiles[size_] = room_->tiles[0];
            room_->lanes[size_] = {};
        }
    }
    void clear() noexcept { size_ = 0; }

    /// It writes eight entries at a time, even for an empty run, which costs less than asking.
    [[gnu::always_inline]] void add(SlotRun run) noexcept {
        using Eight = std::uint32_t __attribute__((vector_size(32)));
        const std::uint32_t first = run.first / tile_slots;
        const std::uint32_t is_used = run.first < run.end ? 1 : 0;
        const std::uint32_t last_slot = run.end - is_used;
        const std::uint32_t more = (last_slot / tile_slots) - first;

        const auto write_eight = [&](std::uint32_t done) {
            const Eight tiles = Eight{0, 1, 2, 3, 4, 5, 6, 7} + (first + done);
            std::memcpy(&room_->tiles[size_ + done], &tiles, sizeof(tiles));
            std::memset(&room_->lanes[size_ + done], all_lanes, 8);
        };
        write_eight(0);
        for (std::uint32_t done = 8; done <= more; done += 8) [[unlikely]] {
            write_eight(done);
        }
        const unsigned from_first = all_lanes << (run.first % tile_slots);
        const unsigned to_last = all_lanes >> (tile_slots - 1 - (last_slot % tile_slots));
        room_->lanes[size_ + more] = static_cast<LaneBits>(to_last);
        room_->lanes[size_] = static_cast<LaneBits>(from_first & (more == 0 ? to_last : all_lanes));
        size_ += more + is_used;
    }

private:
    static constexpr unsigned all_lanes = 255;

    std::size_t size_ = 0;
    Room* room_;
};

} // namespace shoal::detail
