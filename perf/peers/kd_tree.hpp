#pragma once

// nanoflann in its fastest form: a fixed dimension, and hits handed to the visitor with no list and no sort.

#include <nanoflann.hpp>

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <span>

namespace shoal::bench {

class KdTreePeer {
public:
    using Point = std::array<float, 3>;

    /// The points must outlive it.
    KdTreePeer(std::span<const Point> points, std::size_t leaf_size) : cloud_{points}, tree_(3, cloud_, {leaf_size}) {}

    void rebuild() { tree_.buildIndex(); }
    /// The points' indices, leaf by leaf.
    [[nodiscard]] std::span<const std::uint32_t> order() const noexcept { return tree_.vAcc_; }

    template <std::invocable<std::size_t> Visit>
    [[gnu::flatten]] void within(const Point& centre, float radius, Visit visit) const {
        // Its radius is exclusive.
        Results<Visit> results{std::nextafter(radius * radius, INFINITY), visit};
        tree_.findNeighbors(results, centre.data(), {0, false});
    }

private:
    // NOLINTBEGIN(readability-identifier-naming): nanoflann's names.
    struct Cloud {
        [[nodiscard]] std::size_t kdtree_get_point_count() const noexcept { return points.size(); }
        [[nodiscard]] float kdtree_get_pt(std::size_t index, std::size_t axis) const noexcept {
            return points[index][axis];
        }
        static bool kdtree_get_bbox(auto& /*box*/) noexcept { return false; }

        std::span<const Point> points;
    };

    template <class Visit>
    struct Results {
        using DistanceType = float;

        [[nodiscard]] float worstDist() const noexcept { return limit; }
        static bool full() noexcept { return true; }
        static void sort() noexcept {}
        bool addPoint(float /*distance*/, std::uint32_t index) {
            visit(index);
            return true;
        }

        float limit;
        Visit visit;
    };
    // NOLINTEND(readability-identifier-naming)

    Cloud cloud_;
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Cloud>, Cloud, 3> tree_;
};

} // namespace shoal::bench
