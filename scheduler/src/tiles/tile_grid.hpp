#pragma once

// The geometry of the tiles. They are numbered along a space-filling curve, so a run of numbers is compact in space.

#include <shoal/kernel/detail/tiles/tiling.hpp>

#include <optional>
#include <string>
#include <vector>

namespace shoal::detail {

class TileGrid {
public:
    static constexpr std::uint32_t most_tiles = 1U << 20U;

    struct Shape {
        CellTriple counts{1, 1, 1};
        /// A bit for each periodic axis.
        std::uint32_t wrapping = 0;
        Coordinates3 low{};
        Coordinates3 length{1, 1, 1};

        [[nodiscard]] bool wraps(std::size_t axis) const noexcept { return ((wrapping >> axis) & 1U) != 0; }
    };

    TileGrid() : TileGrid(Shape{}) {}
    explicit TileGrid(const Shape& shape);

    [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
    [[nodiscard]] std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(places_.size()); }
    [[nodiscard]] bool is_split(std::size_t axis) const noexcept { return shape_.counts[axis] > 1; }
    /// As in "(2, 0)".
    [[nodiscard]] std::string name_of(std::uint32_t tile) const;

    // Points are finite.
    [[nodiscard]] std::uint32_t tile_at(const Coordinates3& point) const noexcept;
    /// The first and the last tile along each axis, as whole numbers that may lie off the grid.
    using Span = std::pair<Coordinates3, Coordinates3>;
    /// That of the tiles that are at most `width` from a point along each axis.
    [[nodiscard]] Span span_around(const Coordinates3& point, double width) const noexcept;
    void list_box(const Coordinates3& first, const Coordinates3& last, std::vector<std::uint32_t>& tiles) const;
    /// Lists those that are so near to any point of a tile. Each of two tiles lists the other, or neither does.
    void tiles_near(std::uint32_t tile, double width, std::vector<std::uint32_t>& tiles) const;
    /// The one that is a step of -1, 0 or 1 away along each axis.
    [[nodiscard]] std::optional<std::uint32_t> neighbor(std::uint32_t tile, CellTriple step) const noexcept;

    /// Its box, made wider by `width` on all sides.
    [[nodiscard]] Cover cover_of(std::uint32_t tile, double width = 0) const noexcept;
    /// A cell belongs to the tile that holds its centre.
    [[nodiscard]] CellBox cells_of(std::uint32_t tile, const CellGeometry& grid) const noexcept;
    [[nodiscard]] std::int32_t first_cell(std::size_t axis, std::int32_t slab, const CellGeometry& grid) const noexcept;

private:
    void number_tiles(CellBox box, bool is_reversed);
    [[nodiscard]] double side(std::size_t axis) const noexcept { return shape_.length[axis] / shape_.counts[axis]; }
    /// In tiles from the low end, and within the grid on a periodic axis.
    [[nodiscard]] double scaled(std::size_t axis, double x) const noexcept;
    [[nodiscard]] std::uint32_t tile_in(CellTriple place) const noexcept;

    Shape shape_;
    /// By tile, and the other way round.
    std::vector<CellTriple> places_;
    std::vector<std::uint32_t> numbers_;
};

} // namespace shoal::detail
