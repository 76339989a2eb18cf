#pragma once

// Each tile has its own cells of a grid field, and a margin of copies, which is renewed after every write.

#include "tile_set.hpp"

namespace shoal::detail {

/// Throws unless every tile gets enough of the field's cells, and both have the same periodic axes.
void check_field(const TypeInfo& type, const CellGeometry& field, const TileGrid& grid);

/// Gives the world a resource of the field's type, which has these of its cells.
void insert_cells(Storage& storage, const TypeInfo& type, const void* field, const CellBox& own);

/// Cuts down the fields that a system or a command has made anew.
void cut_new_fields(TileSet& set);

/// Comes after a stage that may have written the field. It passes on deposits, and finishes what the system left.
void share_field(TileSet& set, const TypeInfo& type, bool has_deposits);

void renew_all_margins(TileSet& set);

/// How far an entity may be outside its tile, for its samples to lie within the margin.
[[nodiscard]] double slack_of_field(const TileSet& set, const TypeInfo& type);

} // namespace shoal::detail
