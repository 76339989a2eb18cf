#include <shoal/scheduler/tiled_world.hpp>

#include "balance.hpp"
#include "checkpoint.hpp"
#include "fields.hpp"
#include "populate.hpp"
#include "refusals.hpp"
#include "step.hpp"

#include <sys/resource.h>

namespace shoal {

using detail::Bytes;
using detail::Tile;
using detail::TileSet;

TiledWorld::TiledWorld(const Populate& populate, AddSystems add_systems, const TileOptions& options)
    : tiles_(std::make_unique<TileSet>(options, std::move(add_systems), "main")) {
    tiles_->together("start", [&] { detail::populate_tiles(*tiles_, populate, options); });
}

TiledWorld::TiledWorld(const TiledWorld& other, AddSystems add_systems) {
    TileSet& original = other.detail_tiles();
    // The systems are new ones, even if their names are not.
    tiles_ = std::make_unique<TileSet>(
        TileOptions{.ranks = original.team.ranks(), .settings = original.settings, .balances = original.balances},
        std::move(add_systems), original.first().core().name() + " copy");
    original.together("copy", [&] {
        tiles_->together("copy", [&] {
            detail::examine_systems(*tiles_);
            detail::copy_tiles(*tiles_, original);
            tiles_->for_each(false, [this](Tile& tile) { detail::check_new_contents(*tiles_, tile); });
            detail::renew_all_margins(*tiles_);
        });
    });
}

TiledWorld::TiledWorld(TiledWorld&& other) noexcept = default;
TiledWorld& TiledWorld::operator=(TiledWorld&& other) noexcept = default;
TiledWorld::~TiledWorld() = default;

TileSet& TiledWorld::detail_tiles() const {
    if (!tiles_) {
        throw Error("this TiledWorld was moved from: assign it another before using it");
    }
    return *tiles_;
}

// NOLINTBEGIN(readability-make-member-function-const): they change the tiles.
void TiledWorld::step() { detail::step_tiles(detail_tiles(), nullptr); }

void TiledWorld::step(Profile& profile) { detail::step_tiles(detail_tiles(), profile.recorder_.get()); }
// NOLINTEND(readability-make-member-function-const)

Bytes TiledWorld::fold(detail::FunctionRef<Bytes(const World&)> measure, detail::MergeBytes merge) const {
    Bytes total;
    detail_tiles().together("sum", [&] {
        const auto part_of = [measure](Tile& tile) {
            const detail::Surveying surveying(tile);
            return measure(tile.world);
        };
        total = tiles_->fold(part_of, merge);
    });
    return total;
}

void TiledWorld::visit_local(detail::FunctionRef<void(const World&)> visit) const {
    static_cast<void>(first_tile());
    for (const std::unique_ptr<Tile>& tile : tiles_->tiles) {
        const detail::Surveying surveying(*tile);
        visit(tile->world);
    }
}

const World& TiledWorld::first_tile() const {
    if (detail_tiles().has_failed) {
        tiles_->together({}, [] {});
    }
    return tiles_->first().world;
}

void TiledWorld::edit_resources(detail::FunctionRef<void(World&)> edit) {
    detail_tiles().together("insert a resource", [&] {
        tiles_->for_each(false, [&](Tile& tile) {
            edit(tile.world);
            tile.state().has_edited_resources = true;
            detail::check_new_contents(*tiles_, tile);
        });
        detail::cut_new_fields(*tiles_);
        detail::require_alike_resources(*tiles_);
    });
}

std::uint64_t TiledWorld::hash() const {
    return sum([this](const World& tile) { return tile.hash(*tiles_->executor); });
}

void TiledWorld::save(const std::string& path, const SnapshotNotes& notes) const {
    detail::save_tiles(detail_tiles(), path, notes);
}

void TiledWorld::rebalance() {
    detail_tiles().together("rebalance", [this] {
        tiles_->has_failed = true; // Tiles that are half way between ranks can't go on.
        detail::rebalance(*tiles_, true);
        tiles_->team.maximise({});
        tiles_->has_failed = false;
    });
}

std::vector<RankLoad> TiledWorld::loads() const {
    std::vector<RankLoad> loads(detail_tiles().team.size());
    tiles_->together("loads", [&] {
        RankLoad own = tiles_->load;
        own.tiles = tiles_->end_tile() - tiles_->first_tile();
        visit_local([&own](const World& tile) { own.entities += tile.count(); });
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        own.peak_memory = std::uint64_t{1024} * static_cast<std::uint64_t>(usage.ru_maxrss);
        const Bytes all = tiles_->team.broadcast(tiles_->team.gather(detail::packed(own)));
        std::memcpy(static_cast<void*>(loads.data()), all.data(), all.size());
    });
    return loads;
}

std::array<std::uint32_t, 3> TiledWorld::tiles() const {
    std::array<std::uint32_t, 3> counts{};
    std::ranges::copy(detail_tiles().grid.shape().counts, counts.begin());
    return counts;
}

const Schedule& TiledWorld::schedule() const { return detail_tiles().first().schedule; }

} // namespace shoal
