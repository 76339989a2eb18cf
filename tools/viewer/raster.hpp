#pragma once

// A grid's field as a picture of bounded size: every so-many-th cell of a plane, averaged over some of its depth.

#include "viewer/sample.hpp"

namespace shoal::harness {

struct RasterRequest {
    /// As `grid_fields` names it.
    std::string field;
    Region region;
    /// The world's axes that run across, up and into the picture.
    std::array<std::uint32_t, 3> axes{0, 1, 2};
    std::uint32_t longest_side = 0;
};

struct Raster {
    /// Each tile fills in its own cells.
    void merge(const Raster& more);

    // These are across and up.
    std::array<std::uint32_t, 2> size{};
    std::array<double, 2> low{};
    std::array<double, 2> pixel{};
    /// Line after line, from the lowest.
    std::vector<float> values;
};

struct GridFieldFacts {
    /// As in `Heat.degrees`, and then `degrees`.
    std::string name;
    std::string path;
    Region region;
    std::size_t dimensions;
};

[[nodiscard]] std::vector<GridFieldFacts> grid_fields(const World& world);

/// Adds the cells of a plain world, or of one tile.
void add_raster(const World& world, const RasterRequest& request, Raster& raster);

} // namespace shoal::harness
