#include <shoal/spatial/detail/index/packing.hpp>

namespace shoal::detail {
namespace {

constexpr BitPositions find_bit_positions() noexcept {
    BitPositions table{};
    for (std::uint32_t mask = 0; mask < table.size(); ++mask) {
        std::size_t count = 0;
        for (std::uint32_t bit = 0; bit < 8; ++bit) {
            if (((mask >> bit) & 1U) != 0) {
                table[mask][count++] = bit;
            }
        }
    }
    return table;
}

} // namespace

alignas(cache_line) constinit const BitPositions set_bit_positions = find_bit_positions();

} // namespace shoal::detail
