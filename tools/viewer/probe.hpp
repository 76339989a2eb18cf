#pragma once

// The questions that every tile must answer for itself. A plain world answers them as one tile would.

#include "viewer/raster.hpp"

namespace shoal::detail {
class TileSet;
} // namespace shoal::detail

namespace shoal::harness {

struct Probe {
    /// The full names of the components that a view may name, and of those among them that some entity has.
    std::vector<std::string> components;
    std::vector<std::string> stored;
    std::optional<SampleRequest> sample;
    std::optional<RasterRequest> raster;
    GlobalId described{};
    bool lists_tiles = false;
};

struct TileFacts {
    std::string name;
    std::uint32_t rank;
    std::uint64_t entities;
    /// Of work, since tiles were last dealt out.
    double seconds;
    Region region;
};

struct Findings {
    Sample sample;
    Raster raster;
    /// JSON, or nothing if the entity doesn't exist.
    std::string description;
    std::vector<TileFacts> tiles;
};

[[nodiscard]] Findings probe_world(const World& world, const View& view, const Probe& probe, const Marks* marks);
/// All ranks call it together, and the first gets the findings.
[[nodiscard]] Findings probe_tiles(detail::TileSet& set, const View& view, const Probe& probe);

} // namespace shoal::harness
