#include "survey.hpp"

namespace shoal::detail {
namespace {

/// Coordinates are clamped to this, so that their sums and differences stay finite.
constexpr double largest_coordinate = 0x1p1000;

/// This is fast for a small `rank`, where few values get past the heap's first comparison.
double nth_in_order(std::span<double> values, std::size_t rank,
                    const std::strict_weak_order<double, double> auto& order) {
    std::ranges::partial_sort(values, values.begin() + static_cast<std::ptrdiff_t>(rank + 1), order);
    return std::clamp(values[rank], -largest_coordinate, largest_coordinate);
}

} // namespace

std::array<double, 2> bulk_span(std::span<double> coordinates) {
    const std::size_t trimmed = coordinates.size() / 32;
    const double inner_low = nth_in_order(coordinates, trimmed, std::less{});
    const double inner_high = nth_in_order(coordinates, trimmed, std::greater{});
    const double near = (inner_high - inner_low) / 2;
    double low = inner_low;
    double high = inner_high;
    for (const double x : coordinates) {
        low = x >= inner_low - near ? std::min(low, x) : low;
        high = x <= inner_high + near ? std::max(high, x) : high;
    }
    // The population reaches a little further than any sample of it.
    const double margin = (high - low) * std::min(0.25, 8 / static_cast<double>(coordinates.size()));
    return {low - margin, high + margin};
}

double bulk_extent(std::span<double> extents) {
    const double usual = nth_in_order(extents, extents.size() - 1 - (extents.size() * 9 / 10), std::greater{});
    double largest = usual;
    for (const double extent : extents) {
        largest = extent <= 2 * usual ? std::max(largest, extent) : largest;
    }
    return 1.1 * largest;
}

} // namespace shoal::detail
