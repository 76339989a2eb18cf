#pragma once

#include "formats/points/point_file.hpp"

#include <shoal/spatial/options.hpp>

#include <functional>
#include <span>

namespace shoal::harness::command {

/// Gets each point in turn with the later ones that are near it, in their order, and their distances.
using PairLister = std::function<void(std::size_t first, std::span<const std::pair<std::size_t, double>> later)>;

/// Returns how many unordered pairs lie within `radius`, at their nearest images in the file's cell or else in the box
/// of `space`. `list` may be empty.
[[nodiscard]] std::uint64_t search_pairs(const PointFile& file, const SpatialOptions& space, double radius,
                                         const PairLister& list);

} // namespace shoal::harness::command
