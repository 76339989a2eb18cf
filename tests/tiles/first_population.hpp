#pragma once

#include "tiles/staging.hpp"
#include "tiles/thread_ranks.hpp"

#include <shoal/scheduler/tiled_world.hpp>

namespace shoal::test {

struct StartOutcome {
    /// Before the first step.
    std::uint64_t digest = 0;
    /// After it.
    std::uint64_t hash = 0;
    /// The most that any call of `populate` has had on the rank.
    std::size_t rows = 0;
    std::string warnings;
};

/// Starts a model in tiles, and takes one step.
inline std::deque<StartOutcome> start_on(std::uint32_t count, const TiledWorld::Populate& populate,
                                         const TiledWorld::AddSystems& add_systems,
                                         const std::function<std::uint64_t(const World&)>& digest_of = {}) {
    return on_ranks(count, [&](const Ranks& ranks) {
        StartOutcome outcome;
        const auto watched = [&](World& world) {
            world.set_warning_handler([&outcome](std::string_view text) { outcome.warnings += text; });
            populate(world);
            world.validate();
            const detail::Storage& common = detail::storage_of(world);
            const detail::Staging& staging = *common.staging;
            const std::size_t own = staging.part != nullptr ? staging.part->entities.alive_count() : 0;
            outcome.rows =
                std::max({outcome.rows, own + staging.most_common_rows, own + common.entities.alive_count()});
        };
        TiledWorld tiles(watched, add_systems, {.counts = {4, 4}, .ranks = ranks, .settings = {.threads = 1}});
        outcome.digest = digest_of ? tiles.sum(digest_of) : 0;
        tiles.step();
        outcome.hash = tiles.hash();
        return outcome;
    });
}

} // namespace shoal::test
