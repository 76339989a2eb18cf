#pragma once

// What tiles need to know of indices, lists, fields and totals. The scheduler runs the tiles, and sees the types of the
// libraries above it only through this.

#include <shoal/kernel/detail/iteration/cell_blocks.hpp>
#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/detail/tiles/bytes.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <array>
#include <functional>
#include <optional>
#include <vector>

namespace shoal::detail {

using Coordinates3 = std::array<double, 3>;

/// The hidden component that holds the key of each row of a tile. Its cells are read as `Entity`.
struct TileKey {
    std::uint32_t low, high;
};

/// Marks the ghosts in one set of an index or a list. A ghost is a row that shows another tile's entity.
template <class Source, int Set>
struct GhostOf {};

[[nodiscard]] bool is_tile(const Storage& storage) noexcept;
[[nodiscard]] bool holds_ghosts(const Storage& storage, const Archetype& archetype) noexcept;

/// What an index or a list needs of the tiles around.
struct GhostRules {
    struct Set {
        RowFilter members;
        const TypeInfo* tag;
        /// Beside the position.
        std::vector<const TypeInfo*> reads;
    };

    const TypeInfo* position = nullptr;
    const TypeInfo* extent = nullptr;
    std::size_t dimensions = 0;
    std::vector<Set> sets;
    Coordinates3 box{};
    /// How far an index's lookups go, or a list's cutoff.
    double reach = 0;
    /// Set for a position that is relative to the parent's. It writes the entity's transform in the world.
    void (*place_in_world)(const Storage& storage, Entity entity, void* transform) = nullptr;
    /// Set for a list. `speed` is how far the fastest member has come in each use.
    std::function<double(double range, std::optional<double> last, double speed)> choose_skin;
};

/// The box in which a tile has all members of an index.
struct Cover {
    Coordinates3 centre{};
    /// How far it goes from the centre.
    Coordinates3 below{};
    Coordinates3 above{};
    Coordinates3 period{};
    /// How far from any row of the tile that is, at least.
    double reach = 0;
    double largest_extent = 0;
    /// Set for a list whose ghosts have been chosen anew.
    std::optional<double> new_skin;
};

/// The contacts of a list, by the keys of their ends.
struct PackedContacts {
    Buffer<std::array<Entity, 2>> ends;
    Bytes states;
};

struct CellGeometry {
    CellTriple cells{};
    Coordinates3 origin{};
    double spacing = 1;
    std::array<bool, 3> wraps{};
    std::size_t dimensions = 0;
    /// How many cells a tile keeps beyond its own.
    std::int32_t margin = 0;
};

/// The cells of a grid field. A **part** holds one tile's own, and a margin of copies around them.
class TiledCells {
public:
    // A box may go beyond a periodic edge.
    virtual void pack(const CellBox& box, Bytes& out) const = 0;
    virtual void unpack(const CellBox& box, Unpacker& in, bool adds) = 0;
    /// Comes once all cells have been unpacked.
    virtual void renew_edges() const = 0;

    CellGeometry geometry;
    CellBox own;
    bool is_part = false;
    /// The margin holds deposits for the tiles around, and no copies.
    bool has_deposits = false;
    /// Set if a system has written cells and goes on from them, once the margin has been renewed.
    std::function<void()> rest_of_system;

protected:
    TiledCells() = default;
    TiledCells(const TiledCells&) = default;
    TiledCells(TiledCells&&) noexcept = default;
    TiledCells& operator=(const TiledCells&) = default;
    TiledCells& operator=(TiledCells&&) noexcept = default;
    ~TiledCells() = default;
};

/// Tells the fields that this thread makes not to take memory for all their cells.
struct FieldContext {
    /// While a tile is loaded, or `populate` sets a rank's cells, this gives those.
    std::function<CellBox(const CellGeometry&)> own_cells;
    /// While `populate` runs, fields are hollow: they only remember their first value. Using one sets this, and throws.
    bool* needs_cells = nullptr;
    /// Setting a cell of a hollow field sets this, and nothing else.
    bool* sets_cells = nullptr;
};

/// Null unless one applies.
[[nodiscard]] const FieldContext*& field_context() noexcept;

/// A type's `detail_tiling()`. The functions take the address of its resource.
struct Tiling {
    /// Set if it can't work in tiles. It says why, and what to do instead.
    const char* refusal = nullptr;

    // For an index or a list.
    std::array<const TypeInfo*, 2> ghost_tags{};
    GhostRules (*ghost_rules)(const void* source) = nullptr;
    void (*set_cover)(void* source, const Cover& cover, const LoopRunner& runner) = nullptr;
    /// These two are for a list with contacts. Those that are added take the place of any with the same ends.
    PackedContacts (*contacts)(void* list, const LoopRunner& runner) = nullptr;
    void (*add_contacts)(void* list, const PackedContacts& arrivals, const LoopRunner& runner) = nullptr;

    // For a field.
    TiledCells& (*cells)(void* field) = nullptr;
    /// Constructs a part with these cells at `place`, or with null a whole field. A part gives it no values.
    void (*cut)(const void* field, const CellBox* own, void* place) = nullptr;
};

/// One tile's share of a total.
struct PartialTotal {
    const TypeInfo* type;
    Bytes part;
    MergeBytes merge;
    /// Makes the total of all tiles the resource's value.
    void (*store)(Storage& storage, ByteSpan total);
};

void add_partial_total(Storage& tile, PartialTotal total);

/// A system that visits no rows runs in every tile, but what it sends and adds up counts in only one.
[[nodiscard]] bool speaks_for_all(const Storage& tile) noexcept;

} // namespace shoal::detail
