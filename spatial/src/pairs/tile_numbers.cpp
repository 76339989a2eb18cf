#include <shoal/spatial/detail/index/tiles.hpp>
#include <shoal/spatial/detail/pairs/tile_numbers.hpp>

namespace shoal::detail {

TileNumbers::TileNumbers(Buffer<std::uint32_t>& tiles, std::uint32_t step)
    : tiles_(tiles), step_(step), entries_(std::size_t{1} << first_bits) {
    tiles_.clear();
}

std::size_t TileNumbers::position_of(std::uint32_t tile) const noexcept {
    std::size_t position = (tile * 0x9E37'79B9U) >> shift_;
    while (entries_[position].tile != tile && entries_[position].tile != not_found) [[unlikely]] {
        position = position == 0 ? entries_.size() - 1 : position - 1;
    }
    return position;
}

std::uint32_t TileNumbers::add(std::uint32_t tile) {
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

std::uint32_t TileNumbers::of(std::uint32_t tile) {
    const Entry entry = entries_[position_of(tile)];
    return entry.tile == tile ? entry.number : add(tile);
}

[[gnu::flatten]] void TileNumbers::turn_into_places(std::span<std::uint32_t> slots) {
    const std::uint32_t step = step_;
    for (std::uint32_t& slot : slots) {
        slot = ((of(slot / tile_slots) * tile_slots) + (slot % tile_slots)) * step;
    }
}

} // namespace shoal::detail
