#pragma once

// Runs a model's `populate` so that each rank holds as little as it can of the world that this makes.

#include "tile_set.hpp"
#include "tiles/staging.hpp"

namespace shoal::detail {

struct Populated {
    World world;
    std::shared_ptr<Staging> staging;
    std::optional<TileExtent> extent;
    /// Its fields are whole. Otherwise they are hollow.
    bool needs_cells = false;
    bool sets_cells = false;
    /// Why the last run that had more shared was given up.
    Need need = Need::nothing;
};

/// Rows are shared out and fields are hollow, unless `populate` turns out to need them whole. It then runs again.
[[nodiscard]] Populated run_populate(Team& team, const TiledWorld::Populate& populate, const TileOptions& options);

/// If `populate` has set cells of hollow fields, it runs again now that the rank knows which of them it needs.
void set_first_cells(TileSet& set, const Populated& made, const TiledWorld::Populate& populate,
                     const TileOptions& options);

/// Warns, with the remedy, if each of several ranks holds many of the same rows or cells.
void note_what_is_whole(const Team& team, const Populated& made);

} // namespace shoal::detail
