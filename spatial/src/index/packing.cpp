#include <shoal/spatial/detail/index/packing.hpp>

namespace shoal::detail {
namespace {

template <std::unsigned_integral Position>
constexpr BitPositions<Position> find_bit_positions() noexcept {
    BitPositions<Position> table{};
    for (std::uint32_t mask = 0; mask < table.size(); ++mask) {
        std::size_t count = 0;
        for (Position bit = 0; bit < 8; ++bit) {
            if (((mask >> bit) & 1U) != 0) {
                table[mask][count++] = bit;
            }
        }
    }
    return table;
}

} // namespace

alignas(cache_line) constinit const BitPositions<std::uint32_t> set_bit_positions = find_bit_positions<std::uint32_t>();
alignas(cache_line) constinit const BitPositions<std::uint16_t> narrow_bit_positions =
    find_bit_positions<std::uint16_t>();

} // namespace shoal::detail
