#pragma once

// Tiles as bytes, for a checkpoint or for another rank.

#include "tile_set.hpp"

namespace shoal::detail {

/// A snapshot of its world, with the rest of it as a note. It leaves out the margins of its fields.
[[nodiscard]] std::vector<std::byte> pack_tile(const Tile& tile);
/// The tile gets the types and the listeners of `program`.
[[nodiscard]] std::unique_ptr<Tile> unpack_tile(const TileSet& set, const Storage& program, ByteSpan bytes,
                                                const SnapshotMigration& migration);

void save_tiles(TileSet& set, const std::string& path, const SnapshotNotes& notes);
/// Fills a set that has no tiles yet. `counts` are zeros, or those that the file must have.
void load_tiles(TileSet& set, Storage& program, const std::string& path, const SnapshotMigration& migration,
                std::array<std::uint32_t, 3> counts);
void copy_tiles(TileSet& set, const TileSet& original);

struct TileCensus {
    std::uint64_t entities = 0;
    /// By the name of a type, how many entities of all tiles have it, whether on or off.
    std::map<std::string, std::uint64_t> components;
    std::uint64_t links = 0;
};

[[nodiscard]] TileCensus take_tile_census(TileSet& set);

} // namespace shoal::detail
