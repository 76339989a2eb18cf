// Whole frames of the scenarios, at sizes beyond the cache.

#include "features/rows.hpp"
#include "peers/flecs.hpp"
#include "peers/plain_loops.hpp"
#include "peers/swarm_frame.hpp"

namespace shoal::bench::features {
namespace frames {
namespace {

constexpr std::size_t swarm_size = 1'000'000;

/// Reads and writes each byte of a swarm once, in one stream that the hardware prefetches.
class StreamingPass {
public:
    [[gnu::noinline]] void step() {
        for (float& value : values_) {
            value = 3 - value;
        }
    }

private:
    static constexpr std::size_t floats_per_entity = 13;

    alignas(64) std::array<float, swarm_size * floats_per_entity> values_{};
};

Comparison against_streaming() {
    return {{shoal_swarm_side(swarm_size)},
            {{"pass", [pass = std::make_shared<StreamingPass>()] { pass->step(); }}},
            swarm_size,
            "entity"};
}

Comparison against_peers() {
    std::vector<Side> peers{peer_swarm_side<ArraysOfStructs, swarm_size>("loops")};
#ifdef SHOAL_HAS_FLECS
    peers.push_back(peer_swarm_side<FlecsRows, swarm_size>("flecs"));
#endif
    return {peers, {shoal_swarm_side(swarm_size)}, swarm_size, "entity"};
}

Comparison flock_on_threads() {
    constexpr std::size_t boids = 200'000;
    static constexpr std::size_t steps = 20; // The scenario sorts its rows once in this many.
    ExpectedChecksum hash;
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        const auto flock = std::make_shared<Simulation>(scenarios::named("flock"), boids, Settings{.threads = threads});
        flock->step(steps);
        require_same(hash, flock->world.hash(), "one thread and two");
        return Side{name, [flock] { flock->step(steps); }};
    };
    return one_thread_over_two(side_on, steps * boids, "boid");
}

} // namespace
} // namespace frames

std::vector<Row> frames_rows() {
    return {
        {"frame-stream", "Shoal / one streaming pass", at_most(1.4), frames::against_streaming},
        {"frame-peer", "plain loops or flecs / Shoal", at_least(2.1), frames::against_peers},
        {"frame-threads", "one thread / two", at_least(1.5), frames::flock_on_threads},
    };
}

} // namespace shoal::bench::features
