#pragma once

// The entities of all tiles, brought to the first rank a page at a time, for files that hold them as one data set.

#include "tile_set.hpp"

namespace shoal::detail {

/// All ranks make each call together. The tiles must not change while it lives.
class RowPages {
public:
    /// The tiles have so many `rows` in all. Pages go by ids. If it `keeps_trees`, each lies on that of its root.
    RowPages(TileSet& set, std::uint64_t rows, bool keeps_trees);

    [[nodiscard]] std::size_t size() const noexcept { return firsts_.size(); }
    void turn_to(std::size_t page);
    /// On the first rank, a world with the page's rows and the resources, whose fields have no cells.
    [[nodiscard]] const World& world() const noexcept { return world_; }

private:
    TileSet& set_;
    /// For each tile of this rank, its entities with the ids of their roots, in the order of those.
    std::vector<std::vector<std::pair<std::uint64_t, Entity>>> by_id_;
    /// The first id of each page.
    Buffer<std::uint64_t> firsts_;
    World world_;
};

} // namespace shoal::detail
