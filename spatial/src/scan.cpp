#include <shoal/kernel/detail/row_mask.hpp>
#include <shoal/spatial/detail/scan.hpp>

namespace shoal::detail {
namespace {

template <std::unsigned_integral Position>
constexpr std::array<std::array<Position, 8>, 256> list_set_bits() noexcept {
    std::array<std::array<Position, 8>, 256> table{};
    for (std::size_t mask = 0; mask < table.size(); ++mask) {
        std::size_t count = 0;
        for_each_bit(mask, 0, [&](std::size_t bit) { table[mask][count++] = static_cast<Position>(bit); });
    }
    return table;
}

} // namespace

alignas(cache_line) constinit const std::array<std::array<std::uint32_t, 8>, 256> set_bit_positions =
    list_set_bits<std::uint32_t>();
alignas(cache_line) constinit const std::array<std::uint64_t, 256> set_bit_bytes =
    std::bit_cast<std::array<std::uint64_t, 256>>(list_set_bits<std::uint8_t>());

} // namespace shoal::detail
