#pragma once

// A spatial hash over plain points, with no world.

#include <shoal/spatial/detail/index/running_lookup.hpp>
#include <shoal/spatial/lookups.hpp>
#include <shoal/spatial/options.hpp>

#include <span>

namespace shoal {
namespace detail {

[[noreturn]] void throw_rebuilt_in_visitor();
void check_extent_count(std::size_t points, std::size_t extents);

template <class Real, std::size_t Dim>
struct HashSource : ArrayPoints<Real, Dim> {
    struct Member {
        /// Among the points given to `rebuild`.
        std::size_t index;

        operator std::size_t() const noexcept { return index; }
    };

    using Guard = RunningLookup;

    static constexpr bool has_indices_in_tiles = Tiles<Real, Dim>::can_have_indices;

    explicit HashSource(const SpatialOptions& options)
        : points(options, has_indices_in_tiles ? IndicesInTiles::yes : IndicesInTiles::no) {}

    [[nodiscard]] const PointTable<Real, Dim>& table() const noexcept { return points; }
    [[nodiscard]] static constexpr const Cover* cover() noexcept { return nullptr; }
    [[nodiscard]] std::uint32_t rank(std::uint32_t slot) const noexcept { return points.indices().data()[slot]; }
    [[nodiscard]] Member member(std::uint32_t slot) const noexcept { return {rank(slot)}; }

    /// For a lookup that has just read the slot's tile, and perhaps nothing else near it.
    [[nodiscard]] Member tested_member(std::uint32_t slot) const noexcept {
        if constexpr (has_indices_in_tiles) {
            return {points.tiles().index(slot)};
        } else {
            return member(slot);
        }
    }
    [[nodiscard]] SlotPayloads payloads() const noexcept {
        return has_indices_in_tiles ? SlotPayloads() : SlotPayloads(points.indices().data());
    }

    PointTable<Real, Dim> points;
};

} // namespace detail

/// Finds points by where they are, with no need of a world. Results come in an order that depends on the points alone.
template <class Real, std::size_t Dim>
    requires detail::Space<Real, Dim>
class SpatialHash : public detail::Lookups<detail::HashSource<Real, Dim>> {
public:
    using Point = std::array<Real, Dim>;

    explicit SpatialHash(const SpatialOptions& options = {}) : SpatialHash::Lookups(options) {}

    /// Replaces the contents with a copy of `points`.
    void rebuild(std::span<const Point> points, const LoopRunner& runner = {}) { fill({points}, runner); }
    /// The same for balls.
    void rebuild(std::span<const Point> centres, std::span<const Real> radii, const LoopRunner& runner = {}) {
        detail::check_extent_count(centres.size(), radii.size());
        fill({centres, detail::ExtentKind::ball, radii.data()}, runner);
    }
    /// The same for boxes along the axes.
    void rebuild(std::span<const Point> centres, std::span<const Point> half_sizes, const LoopRunner& runner = {}) {
        detail::check_extent_count(centres.size(), half_sizes.size());
        fill({centres, detail::ExtentKind::box, reinterpret_cast<const Real*>(half_sizes.data())}, runner);
    }

    [[nodiscard]] std::size_t size() const noexcept { return this->source_.points.size(); }
    /// How many points had a number that is NaN or infinite, or a negative extent. They are never found.
    [[nodiscard]] std::size_t left_out() const noexcept { return given_ - size(); }

private:
    void fill(const detail::Shapes<Real, Dim>& shapes, const LoopRunner& runner) {
        if (detail::RunningLookup::is_in(&this->source_)) {
            detail::throw_rebuilt_in_visitor();
        }
        given_ = shapes.centres.size();
        this->source_.points.rebuild(shapes, runner);
    }

    std::size_t given_ = 0;
};

} // namespace shoal
