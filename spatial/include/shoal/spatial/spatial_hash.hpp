#pragma once

#include <shoal/spatial/detail/point_table.hpp>
#include <shoal/spatial/detail/radius_scan.hpp>
#include <shoal/spatial/options.hpp>

#include <concepts>
#include <span>

namespace shoal {

/// Finds points by distance, with no need of a world. Results come in an order that depends on the points alone.
template <class Real, std::size_t Dim>
    requires detail::Space<Real, Dim>
class SpatialHash {
public:
    using Point = std::array<Real, Dim>;

    struct Neighbor {
        /// Among the points given to `rebuild`.
        std::size_t index;
        /// From the centre to the point's nearest image.
        Point offset;
        Real distance_squared;
    };

    explicit SpatialHash(const SpatialOptions& options = {}) : table_(options) {}

    /// Replaces the contents with a copy of `points`.
    void rebuild(std::span<const Point> points, const LoopRunner& runner = {}) { table_.rebuild(points, runner); }

    [[nodiscard]] std::size_t size() const noexcept { return table_.size(); }
    /// How many points had a coordinate that is NaN or infinite. They are never found.
    [[nodiscard]] std::size_t left_out() const noexcept { return table_.left_out(); }

    /// Calls `visit(neighbor)` once for each point at a distance of at most `radius`. It may return false to stop.
    template <std::invocable<const Neighbor&> Visit, class = detail::Isa>
    void within(const Point& centre, Real radius, Visit visit) const {
        detail::visit_within(table_, centre, radius, [&](std::uint32_t slot, const Point& offset) {
            return detail::visit_and_continue(visit, neighbor(slot, offset));
        });
    }

    /// Calls `visit(index, neighbor)` for each point and each other point within `radius` of it. One point's calls
    /// come together on one thread, and returning false ends them.
    template <std::invocable<std::size_t, const Neighbor&> Visit, class = detail::Isa>
    void all_neighbors(Real radius, const Visit& visit, const LoopRunner& runner = {}) const {
        const auto visit_slots = [&](std::uint32_t slot, std::uint32_t other, const Point& offset) {
            return detail::visit_and_continue(visit, std::size_t{table_.indices()[slot]}, neighbor(other, offset));
        };
        detail::visit_all_neighbors(table_, radius, visit_slots, runner);
    }

private:
    [[nodiscard]] Neighbor neighbor(std::uint32_t slot, const Point& offset) const noexcept {
        return {table_.indices()[slot], offset, detail::length_squared(offset)};
    }

    detail::PointTable<Real, Dim> table_;
};

} // namespace shoal
