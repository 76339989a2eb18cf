#pragma once

// The checkpoint of a `TiledWorld`: a head, and then an ordinary snapshot of each tile. See docs/snapshot-format.md.

#include "files.hpp"
#include "manifest.hpp"

#include <memory>
#include <optional>

namespace shoal::detail {

struct TiledHead {
    struct Entry {
        std::uint64_t size;
        /// The one that the tile's snapshot ends in.
        std::uint64_t checksum;
        std::uint64_t rows;
    };

    /// It describes the whole world.
    Manifest manifest;
    /// What the tiles have in common.
    std::string record;
    /// In the order of the file.
    std::vector<Entry> entries;
    /// Where the first tile starts. It is set by reading.
    std::uint64_t size = 0;
};

[[nodiscard]] std::vector<std::byte> write_tiled_head(const TiledHead& head);
[[nodiscard]] bool is_tiled_file(const InputFile& file);
/// Empty if the file is of another kind. It reads no tile.
[[nodiscard]] std::optional<TiledHead> read_tiled_head(const InputFile& file);
[[nodiscard]] std::vector<std::byte> read_tile(const InputFile& file, std::uint64_t position,
                                               const TiledHead::Entry& entry);

/// As `inspect_snapshot`, but of a checkpoint of tiles it checks only the head.
[[nodiscard]] SnapshotInfo inspect_head(const std::string& path);

/// Loads a tile with the types and listeners of `program`, and tells none of them.
[[nodiscard]] std::shared_ptr<Storage> load_tile(const Storage& program, std::span<const std::byte> bytes,
                                                 const SnapshotMigration& migration, SnapshotNotes& notes);

} // namespace shoal::detail
