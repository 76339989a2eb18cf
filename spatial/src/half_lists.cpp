#include "option_checks.hpp"

#include <shoal/kernel/detail/address_map.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/half_lists.hpp>

namespace shoal::detail {
namespace {

/// Numbers tiles in the order in which they are first asked for. It is asked once for each pair, where
/// std::unordered_map would cost as much as finding the pair.
class TileNumbers {
public:
    explicit TileNumbers(Buffer<std::uint32_t>& tiles) noexcept : tiles_(tiles) { tiles_.clear(); }

    std::uint32_t of(std::uint32_t tile) {
        const Entry entry = entries_[position_of(tile)];
        return entry.tile == tile ? entry.number : add(tile);
    }

private:
    struct Entry {
        std::uint32_t tile = not_found;
        std::uint32_t number = 0;
    };

    [[nodiscard]] std::size_t position_of(std::uint32_t tile) const noexcept {
        std::size_t position = (tile * 0x9E37'79B9U) >> shift_;
        while (entries_[position].tile != tile && entries_[position].tile != not_found) [[unlikely]] {
            position = position == 0 ? entries_.size() - 1 : position - 1;
        }
        return position;
    }

    [[gnu::noinline]] std::uint32_t add(std::uint32_t tile) {
        auto number = static_cast<std::uint32_t>(tiles_.size());
        tiles_.push_back(tile);
        if (4 * tiles_.size() > entries_.size()) {
            entries_.assign(2 * entries_.size(), {});
            --shift_;
            number = 0;
        }
        for (; number < tiles_.size(); ++number) {
            entries_[position_of(tiles_[number])] = {tiles_[number], number};
        }
        return number - 1;
    }

    static constexpr unsigned first_bits = 11;

    Buffer<std::uint32_t>& tiles_;
    std::vector<Entry> entries_ = std::vector<Entry>(std::size_t{1} << first_bits);
    unsigned shift_ = 32 - first_bits;
};

} // namespace

// An infinite offset would spoil the sums even at a strength of 0.
void HalfLists::check_reach(double reach, double square) {
    check_option(std::isfinite(square), "the cutoff plus the skin", reach,
                 "small enough that its square is finite in the position's type, for NeighborForce");
}

void HalfLists::cut_into_pieces(std::size_t slots) {
    // Larger pieces copy fewer tiles, but leave fewer tasks.
    const std::size_t size = std::clamp<std::size_t>(std::bit_floor(slots / 256), 1024, 8192);
    pieces_.resize(divide_up(slots, size));
    for (std::size_t first = 0; first < slots; first += size) {
        pieces_[first / size].first_slot = first;
        pieces_[first / size].own_slots = std::min(size, slots - first);
    }
}

void HalfLists::number_places(Piece& piece, std::uint32_t step) {
    TileNumbers numbers(piece.tiles);
    for (std::size_t slot = piece.first_slot; slot < piece.first_slot + piece.own_slots; slot += tile_slots) {
        numbers.of(static_cast<std::uint32_t>(slot / tile_slots));
    }
    const std::size_t pairs = piece.starts[piece.own_slots];
    for (std::uint32_t& other : std::span(piece.others.data(), pairs)) {
        other = ((numbers.of(other / tile_slots) * tile_slots) + (other % tile_slots)) * step;
    }
    pad_after(piece.others, pairs);
}

void HalfLists::sort_copies(std::size_t slots, const LoopRunner& runner) {
    std::size_t copies = 0;
    std::size_t most_tiles = 0;
    for (Piece& piece : pieces_) {
        most_tiles = std::max(most_tiles, piece.tiles.size());
        piece.first_copy = std::exchange(copies, copies + piece.tiles.size());
    }
    // Floats share the limit of doubles.
    if (std::max(copies, most_tiles * tile_slots * place_step<double>) >= UINT32_MAX) {
        throw Error("a neighbour list has too many pairs for NeighborForce: shorten the cutoff or the skin");
    }
    resize_for_overwrite(copied_tiles_, copies);
    runner.run(pieces_.size(), [this](std::size_t index) {
        std::ranges::copy(pieces_[index].tiles, &copied_tiles_[pieces_[index].first_copy]);
    });
    copies_.sort(copied_tiles_, divide_up(slots, tile_slots), runner);
}

} // namespace shoal::detail
