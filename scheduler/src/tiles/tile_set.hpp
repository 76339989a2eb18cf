#pragma once

// One rank's tiles, and what all of them know. Each tile is an ordinary world with a schedule of its own. Ranks own
// runs of tiles, and decide nothing else: tiles talk in the same way, and in the same order, wherever they are.

#include "changes/command_buffer.hpp"
#include "plan/schedule_core.hpp"
#include "positions.hpp"
#include "team.hpp"
#include "tiles/packed_rows.hpp"
#include "tiles/tile_state.hpp"

#include <shoal/kernel/detail/iteration/row_selector.hpp>
#include <shoal/kernel/global_id.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/scheduler/detail/contest.hpp>
#include <shoal/scheduler/tiled_world.hpp>

#include <deque>
#include <unordered_map>

namespace shoal::detail {

/// What one tile keeps for one index or list.
struct GhostSends {
    struct Set {
        /// The members that each other tile has ghosts of.
        std::map<std::uint32_t, std::vector<Entity>> by_tile;
        /// For a list: all members, and their positions and radii when those were chosen.
        Buffer<Entity> members;
        std::array<Buffer<double>, 4> shapes;

        // These are caches.
        Match match;
        RowSelector selector;
        std::map<std::uint32_t, std::vector<Location>> rows;
        std::uint64_t rows_version = 0;
    };

    std::array<Set, 2> sets;
};

/// What all tiles know of one index or list. Its ghosts were chosen to be those within `width` of a tile.
struct GhostState {
    double width = 0;
    /// How far outside its tile the furthest row then was.
    double overhang = 0;
    double largest_extent = 0;
    double reach = 0;
    // The rest are for a list.
    double skin = 0;
    double moved = 0;
    /// It is 0 until ghosts have been chosen.
    std::uint64_t uses = 0;
};

/// Finds an entity by its id. Each tile keeps the entries of the ids that leave its number as their remainder.
struct Directory {
    struct Page {
        std::array<Home, 64> homes{};
        std::size_t used = 0;
    };

    std::unordered_map<std::uint64_t, Page> pages;
    /// By slot, the handle and the key that this tile has last reported.
    std::vector<std::pair<Entity, Entity>> reported;
    std::uint64_t reported_version = 0;
};

/// The address of a resource that is stored whole, or null.
[[nodiscard]] void* resource_in(const Storage& storage, const TypeInfo& type);

struct Tile {
    explicit Tile(World its_world, Schedule its_schedule)
        : world(std::move(its_world)), schedule(std::move(its_schedule)) {}

    [[nodiscard]] Storage& storage() const { return storage_of(world); }
    [[nodiscard]] TileState& state() const { return *storage().tile; }
    [[nodiscard]] ScheduleCore& core() const { return core_of(schedule); }
    [[nodiscard]] std::uint32_t number() const { return state().number; }
    /// A rank with no tile has one of these, which has the resources and no rows, and talks to none.
    [[nodiscard]] bool is_stand_in() const { return number() == not_found; }
    [[nodiscard]] void* resource(const TypeInfo& type) const { return resource_in(storage(), type); }
    /// For commands that have come from other tiles. They go to the end of the queue once `fill` has added them.
    void queue_more(FunctionRef<void(CommandBuffer&)> fill);

    World world;
    Schedule schedule;

    // A checkpoint has these.
    std::map<std::string, GhostSends> sends;
    /// Entities have migrated since some of its unread claims were made.
    bool has_stale_claims = false;

    // These last for a step at most.
    std::vector<QueuedBuffer> queued;
    std::deque<CommandBuffer> arrived_commands;
    std::map<TypeId, Buffer<Verdict>> verdicts;

    // No result depends on these.
    Directory directory;
    /// Since tiles were last dealt out.
    double seconds = 0;
    double overhang = 0;
    std::array<std::uint64_t, 2> overhang_versions{};
    std::size_t checked_shapes = 0;
};

/// Lets `each` and `count` show one tile, for as long as it lives.
class Surveying {
public:
    explicit Surveying(const Tile& tile)
        : state_(tile.state()), was_surveyed_(std::exchange(state_.is_surveyed, true)) {}
    Surveying(const Surveying&) = delete;
    Surveying& operator=(const Surveying&) = delete;
    ~Surveying() { state_.is_surveyed = was_surveyed_; }

private:
    TileState& state_;
    bool was_surveyed_;
};

class TileSet {
public:
    TileSet(const TileOptions& options, TiledWorld::AddSystems its_systems, std::string schedule_name);

    /// A schedule with the model's systems, planned for tiles.
    [[nodiscard]] Schedule make_schedule() const;
    /// Gives a tile's world its schedule.
    [[nodiscard]] std::unique_ptr<Tile> make_tile_of(std::shared_ptr<Storage> storage) const;

    [[nodiscard]] Tile& first() const noexcept { return *tiles.front(); }
    [[nodiscard]] std::uint32_t rank_of(std::uint32_t tile) const noexcept;
    /// Its place in `tiles`. The tile must be this rank's.
    [[nodiscard]] std::size_t index_of(const Tile& tile) const {
        return tile.is_stand_in() ? 0 : tile.number() - first_tile();
    }
    [[nodiscard]] std::uint32_t first_tile() const noexcept { return starts[team.rank()]; }
    [[nodiscard]] std::uint32_t end_tile() const noexcept { return starts[team.rank() + 1]; }

    /// An exception gains the names of the tile and the rank.
    void for_each(bool is_parallel, FunctionRef<void(Tile&)> work) const;
    /// Whether moving rows or applying commands may run users' code, which need not be thread-safe.
    [[nodiscard]] bool has_user_code() const;

    /// Merges a part from each tile along one fixed tree, whatever the ranks. Every rank gets the result.
    [[nodiscard]] Bytes fold(FunctionRef<Bytes(Tile&)> part_of, FunctionRef<void(Bytes&, ByteSpan)> merge);

    /// As `Team::together`, unless a step has failed.
    void together(std::string_view name, FunctionRef<void()> work);

    Team team;
    TileGrid grid;
    /// By rank, its first tile, and then the number of tiles.
    std::vector<std::uint32_t> starts;
    /// It is never empty.
    std::vector<std::unique_ptr<Tile>> tiles;
    Positions positions;
    /// By the name of the index or list.
    std::map<std::string, GhostState> ghost_states;
    TypeNames names;

    /// What the schedule uses: indices and lists, claims, and the resources that systems change in place.
    std::vector<const TypeInfo*> sources;
    std::vector<const TypeInfo*> claims;
    std::vector<const TypeInfo*> changed_resources;

    std::shared_ptr<Executor> executor;
    Settings settings;
    bool balances;
    /// What a balancing took, and how long this rank has been busy since the last.
    double balancing_seconds = 0;
    double busy_since_balancing = 0;
    RankLoad load;
    bool has_failed = false;

private:
    TiledWorld::AddSystems add_systems_;
    std::string schedule_name_;
};

/// Ranks that a launcher has not bound to cores of their own would each take all of their machine's.
[[nodiscard]] Settings sharing_cores(Settings settings, const Ranks& ranks);

/// Visits each system of a schedule, in its order.
void for_each_system(const Schedule& schedule, FunctionRef<void(const System&)> visit);

/// The types of a world's resources, by name.
[[nodiscard]] std::vector<const TypeInfo*> resource_types(const Storage& storage);

[[nodiscard]] inline bool is_source(const TypeInfo& type) noexcept {
    return type.tiling != nullptr && type.tiling().ghost_rules != nullptr;
}
[[nodiscard]] inline bool is_field(const TypeInfo& type) noexcept {
    return type.tiling != nullptr && type.tiling().cells != nullptr;
}
/// Unless it has that type.
void add_once(std::vector<const TypeInfo*>& types, const TypeInfo& type);

} // namespace shoal::detail
