#pragma once

// The table of a spatial hash: points sorted by bucket. A point's position in that order is its slot.

#include <shoal/spatial/detail/index/layer.hpp>
#include <shoal/spatial/detail/index/shapes.hpp>
#include <shoal/spatial/detail/index/tiles.hpp>
#include <shoal/spatial/options.hpp>

#include <span>

namespace shoal::detail {

/// Whether each tile also holds its points' indices. Only tiles of floats can.
enum class IndicesInTiles : std::uint8_t { no, yes };

/// Coordinates are stored in tiles, and extents in a column per number. An erased slot holds NaN, which fails every
/// lookup's test.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class PointTable {
public:
    using Point = std::array<Real, Dim>;

    /// What a rebuild's survey decided.
    struct Fit {
        Bounds core;
        Triple largest_extent{};
        double cell_size = 0;
    };

    /// An erased slot, and the coordinate that the NaN replaced. With these a layer can be built again as it was.
    struct Erasure {
        std::uint32_t slot;
        Real x;
    };

    struct Move {
        Entity entity;
        /// `not_found` for a point that has none yet.
        std::uint32_t slot;
        Shape<Real, Dim> shape;
        bool is_done = false;
    };

    explicit PointTable(const SpatialOptions& options, IndicesInTiles in_tiles = IndicesInTiles::no);

    /// Leaves out the shapes that aren't valid.
    void rebuild(const Shapes<Real, Dim>& shapes, const LoopRunner& runner);
    void rebuild(const Shapes<Real, Dim>& shapes, const Fit& fit, const LoopRunner& runner);
    /// Replaces the second layer.
    void set_recent(const Shapes<Real, Dim>& shapes);
    /// Gives each point its new shape where that needs no other slot, and says so in `is_done`.
    void move(std::span<Move> moves) noexcept;
    void erase(std::uint32_t slot);
    /// Call it after a series of erasures, to keep lookups of the nearest fast.
    void compact_coincident();

    [[nodiscard]] const SpatialOptions& options() const noexcept { return options_; }
    /// Returns half of each periodic side, and infinity for an open axis.
    [[nodiscard]] const Point& half_box() const noexcept { return half_box_; }
    [[nodiscard]] bool is_periodic() const noexcept { return is_periodic_; }
    [[nodiscard]] ExtentKind extent_kind() const noexcept { return kind_; }
    [[nodiscard]] const Layers& layers() const noexcept { return layers_; }
    [[nodiscard]] const Fit& fit() const noexcept { return fit_; }
    [[nodiscard]] std::span<const Erasure> erasures(std::size_t layer) const noexcept { return erased_[layer]; }
    [[nodiscard]] BucketMarks& marks() noexcept { return marks_; }
    /// The marks are empty until there is a second layer.
    [[nodiscard]] const BucketMarks& marks() const noexcept { return marks_; }
    /// Whether a region may have hits in the second layer. `marked` joins the marks of its buckets in the first.
    [[nodiscard]] bool needs_second_layer(std::uint64_t marked, const Region& region) const noexcept {
        const Layer& first = layers_[0];
        const std::uint32_t outliers = first.grid.outlier_bucket();
        return layers_[1].slot_count != 0 &&
               (marked != 0 || first.slot_count == 0 ||
                (marks_.marks_in({outliers, outliers + 1}) != 0 && first.reaches_outliers<Dim>(region)));
    }

    [[nodiscard]] std::uint32_t slot_count() const noexcept { return layers_[0].slot_count + layers_[1].slot_count; }
    [[nodiscard]] std::size_t size(std::size_t layer) const noexcept {
        return layers_[layer].slot_count - erased_[layer].size();
    }
    [[nodiscard]] std::size_t size() const noexcept { return size(0) + size(1); }

    /// For each of a layer's slots, its point's index among those that the layer was made from.
    [[nodiscard]] std::span<const std::uint32_t> indices(std::size_t layer = 0) const noexcept {
        return layers_[layer].buckets.order().first(layers_[layer].slot_count);
    }
    /// The coordinates are wrapped into the periodic box.
    [[nodiscard]] Tiles<const Real, Dim> tiles() const noexcept { return {coordinates_.data(), tile_columns_}; }
    /// The half sizes on one axis, which for balls are the radii.
    [[nodiscard]] const Real* extents(std::size_t axis) const noexcept {
        return extents_[kind_ == ExtentKind::box ? axis : 0].data();
    }

    [[nodiscard]] bool is_erased(std::size_t slot) const noexcept { return std::isnan(tiles().at(slot, 0)); }
    [[nodiscard]] Point point(std::size_t slot) const noexcept { return tiles().point(slot); }
    [[nodiscard]] Shape<Real, Dim> shape(std::size_t slot) const noexcept {
        Shape<Real, Dim> result{point(slot)};
        for (std::size_t axis = 0; kind_ != ExtentKind::none && axis < Dim; ++axis) {
            result.half_sizes[axis] = extents(axis)[slot];
        }
        return result;
    }

private:
    void fill(Layer& layer, const Shapes<Real, Dim>& shapes, const LoopRunner& runner);
    void make_room(std::size_t kept, std::size_t slots);
    void find_keys(const Grid& grid, const Shapes<Real, Dim>& shapes, const LoopRunner& runner);
    void copy_extents(const Layer& layer, const Shapes<Real, Dim>& shapes, const LoopRunner& runner);

    [[nodiscard]] Tiles<Real, Dim> writable_tiles() noexcept { return {coordinates_.data(), tile_columns_}; }

    Buffer<Real> coordinates_;
    std::array<Buffer<Real>, Dim> extents_;
    Point half_box_{};
    bool is_periodic_ = false;
    ExtentKind kind_ = ExtentKind::none;
    std::uint8_t tile_columns_;
    Layers layers_;
    BucketMarks marks_;
    std::array<std::vector<Erasure>, 2> erased_;
    Fit fit_;
    Buffer<std::uint32_t> keys_;
    SpatialOptions options_;
};

/// The size of a parallel task in a pass that does little for each point.
inline constexpr std::size_t points_per_task = 2048;

} // namespace shoal::detail
