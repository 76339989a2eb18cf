#pragma once

// Messages and commands for an entity that may live in any tile.

#include "post.hpp"

namespace shoal::detail {

struct Letter {
    /// A handle of the tile that gets it, which may be dead.
    Entity recipient;
    std::uint32_t from;
    std::uint32_t sequence;
    ByteSpan contents;
};

/// Serves for one delivery. A letter to a ghost goes straight to its tile. One to an id goes by way of the directory,
/// and is dropped if that has no such entity.
class Letters {
public:
    explicit Letters(TileSet& set) : set_(set), direct_(set), by_id_(set.tiles.size()), sent_(set.tiles.size()) {}

    /// `recipient` is foreign. Threads may call it for different senders.
    void add(const Tile& from, Entity recipient, FunctionRef<void(Bytes&)> write);

    /// Calls `receive` for each tile that has any, with them in the order of their senders.
    void deliver(bool is_parallel, FunctionRef<void(Tile&, std::span<const Letter>)> receive);

private:
    TileSet& set_;
    Post direct_;
    // These are by the place of a tile on this rank. The first is then by the tile of the directory.
    std::vector<std::map<std::uint32_t, Bytes>> by_id_;
    std::vector<std::uint32_t> sent_;
};

} // namespace shoal::detail
