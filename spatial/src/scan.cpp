#include <shoal/spatial/detail/scan.hpp>

namespace shoal::detail {

alignas(cache_line) constinit const std::array<std::array<std::uint32_t, 8>, 256> set_bit_positions = [] {
    std::array<std::array<std::uint32_t, 8>, 256> table{};
    for (std::uint32_t mask = 0; mask < table.size(); ++mask) {
        std::size_t count = 0;
        for (std::uint32_t bit = 0; bit < 8; ++bit) {
            if (((mask >> bit) & 1U) != 0) {
                table[mask][count++] = bit;
            }
        }
    }
    return table;
}();

} // namespace shoal::detail
