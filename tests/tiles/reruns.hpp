#pragma once

// Runs a model in tiles in ways that must not change a bit.

#include "support/files.hpp"
#include "tiles/thread_ranks.hpp"

#include <shoal/kernel/random.hpp>
#include <shoal/scheduler/tiled_world.hpp>

namespace shoal::test {

struct TiledModel {
    TiledWorld::Populate populate;
    TiledWorld::AddSystems add_systems;
    TileOptions options;
};

/// The seed chooses the ranks, the threads, and the step at which a checkpoint passes the run on to other ranks.
inline std::uint64_t hash_of_rerun(const TiledModel& model, int steps, std::uint64_t seed) {
    Random random(seed, "rerun");
    const ::test::Scratch scratch;
    const std::string path = scratch / "tiles.shoal";
    const auto run = [&](int count, bool resumes) {
        const std::size_t threads = 1 + random.below(2U);
        const auto on_rank = [&](const Ranks& ranks) {
            TileOptions options = resumes ? TileOptions{.resume = path} : model.options;
            options.ranks = ranks;
            options.settings.threads = threads;
            TiledWorld world(model.populate, model.add_systems, options);
            for (int step = 0; step < count; ++step) {
                world.step();
                step % 3 == 1 ? world.rebalance() : void();
            }
            resumes ? void() : world.save(path);
            return world.hash();
        };
        return on_ranks(1 + random.below(4U), on_rank).front();
    };
    const int first_part = random.below(steps);
    run(first_part, false);
    return run(steps - first_part, true);
}

} // namespace shoal::test
