#pragma once

// A world in other programs' formats. A file is replaced once the new one is whole and on the disk, and not before.

#include <shoal/harness/view.hpp>

namespace shoal::harness {

/// Spawns an entity for each row of a CSV table, and returns them. Its columns may be of `types`, and of any component
/// that the world holds. If the table is refused, the world is unchanged.
std::vector<Entity> read_table(World& world, const std::string& path, const std::vector<ComponentType>& types = {});

/// Writes CSV, extended XYZ or VTKHDF, by the path's ending. Returns the names of what that format has no place for.
std::vector<std::string> export_world(const World& world, const std::string& path, const View& view = {});
/// The same for any program's snapshot, with no need of its types.
std::vector<std::string> export_snapshot(const std::string& snapshot, const std::string& path);

/// Writes a PNG of the world from above.
void draw_picture(const World& world, const std::string& path, const View& view = {});

} // namespace shoal::harness
