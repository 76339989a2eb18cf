#include "versions/pair_search.hpp"

#include <shoal/scheduler/executor.hpp>
#include <shoal/spatial/spatial_hash.hpp>

#include <numeric>

namespace shoal::command {
namespace {

template <std::size_t Dim>
std::uint64_t search_in(const PointFile& file, const SpatialOptions& space, double radius, const PairLister& list) {
    using Hash = SpatialHash<double, Dim>;
    std::vector<typename Hash::Point> points(file.points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
        std::copy_n(file.points[i].begin(), Dim, points[i].begin());
    }
    const Executor executor(Settings{});
    Hash hash(space);
    hash.rebuild(points, executor);

    std::vector<std::uint32_t> counts(points.size());
    if (!list) {
        hash.pairs(radius, [&](std::size_t first, std::size_t /*second*/) { ++counts[first]; }, executor);
    }
    // Point by point, so that the list is sorted without being held in memory.
    std::vector<std::pair<std::size_t, double>> later;
    for (std::size_t first = 0; list && first < points.size(); ++first) {
        later.clear();
        hash.within(points[first], radius, [&](const typename Hash::Neighbor& other) {
            if (other.index > first) {
                later.emplace_back(other.index, std::sqrt(other.distance_squared));
            }
        });
        std::ranges::sort(later);
        list(first, later);
        counts[first] = static_cast<std::uint32_t>(later.size());
    }
    return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

} // namespace

std::uint64_t search_pairs(const PointFile& file, const SpatialOptions& space, double radius, const PairLister& list) {
    return file.axes == 2 ? search_in<2>(file, space, radius, list) : search_in<3>(file, space, radius, list);
}

} // namespace shoal::command
