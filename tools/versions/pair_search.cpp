#include "versions/pair_search.hpp"

#include "command/periodic_images.hpp"

#include <shoal/scheduler/executor.hpp>
#include <shoal/spatial/spatial_hash.hpp>

#include <numeric>

namespace shoal::harness::command {
namespace {

/// The first `count` of the images are the points themselves.
template <std::size_t Dim>
class PairSearch {
public:
    PairSearch(const PeriodicImages& images, std::size_t count, const SpatialOptions& space)
        : images_(images), count_(count), points_(images.points.size()), hash_(space) {
        for (std::size_t i = 0; i < points_.size(); ++i) {
            std::copy_n(images.points[i].begin(), Dim, points_[i].begin());
        }
        hash_.rebuild(points_, executor_);
    }

    [[nodiscard]] std::uint64_t run(const PairLister& list) const {
        return list || images_.has_repeats ? visit_each_point(list) : count_in_parallel();
    }

private:
    using Hash = SpatialHash<double, Dim>;

    [[nodiscard]] std::size_t original(std::size_t image) const {
        return image < count_ ? image : images_.originals[image - count_];
    }

    [[nodiscard]] std::uint64_t count_in_parallel() const {
        std::vector<std::uint32_t> counts(points_.size());
        const auto count_pair = [&](std::size_t first, std::size_t second) {
            // A pair across a face is met from both its points, and counts from the earlier one.
            counts[first] += original(std::max(first, second)) > std::min(first, second) ? 1 : 0;
        };
        hash_.pairs(images_.radius, count_pair, executor_);
        return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
    }

    /// Point by point, so that the list is sorted without being held in memory.
    [[nodiscard]] std::uint64_t visit_each_point(const PairLister& list) const {
        std::uint64_t total = 0;
        std::vector<std::pair<std::size_t, double>> later;
        // Where each point is in `later`, if it is there at all.
        std::vector<std::size_t> places(count_);
        for (std::size_t first = 0; first < count_; ++first) {
            later.clear();
            hash_.within(points_[first], images_.radius, [&](const typename Hash::Neighbor& image) {
                const std::size_t other = original(image.index);
                if (other <= first) {
                    return;
                }
                const double distance = std::sqrt(image.distance_squared);
                if (places[other] >= later.size() || later[places[other]].first != other) {
                    places[other] = later.size();
                    later.emplace_back(other, distance);
                }
                later[places[other]].second = std::min(later[places[other]].second, distance);
            });
            total += later.size();
            if (list) {
                std::ranges::sort(later);
                list(first, later);
            }
        }
        return total;
    }

    const PeriodicImages& images_;
    std::size_t count_;
    std::vector<typename Hash::Point> points_;
    Executor executor_{Settings{}};
    Hash hash_;
};

} // namespace

std::uint64_t search_pairs(const PointFile& file, const SpatialOptions& space, double radius, const PairLister& list) {
    // The hash itself wraps a box whose edges lie along the axes.
    const std::optional<Vector3> box = file.cell.empty() ? space.box : box_of(file.cell, 0);
    const PeriodicImages images = periodic_images(file.points, box ? Cell() : file.cell, radius);
    const SpatialOptions options{.cell_size = std::min(space.cell_size, images.radius), .box = box.value_or(Vector3{})};
    return file.axes == 2 ? PairSearch<2>(images, file.points.size(), options).run(list)
                          : PairSearch<3>(images, file.points.size(), options).run(list);
}

} // namespace shoal::harness::command
