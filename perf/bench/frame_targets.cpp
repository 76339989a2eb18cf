#include "bench/contest.hpp"
#include "bench/hand_blocks.hpp"
#include "bench/plain_loops.hpp"
#include "bench/sparks.hpp"
#include "scenarios/scenario.hpp"
#include "scenarios/swarm.hpp"

#include <memory>

namespace shoal::bench {
namespace {

namespace swarm = scenarios::swarm;

struct Simulation {
    World world{1};
    Schedule schedule;

    Simulation(const scenarios::Scenario& scenario, std::size_t entities, std::size_t threads)
        : schedule(Settings{.threads = threads}) {
        scenario.populate(world, entities);
        scenario.add_systems(schedule);
    }

    void step(int steps = 1) {
        for (; steps > 0; --steps) {
            schedule.run(world);
        }
    }
};

struct SwarmFrame {
    template <template <class...> class Store>
    using In = Store<swarm::Position, swarm::Velocity, swarm::Acceleration, swarm::Heat, swarm::Life>;
    using Loops = In<PlainLoops>;

    static scenarios::Scenario scenario() { return scenarios::named("swarm"); }
    static void step(auto& loops) {
        loops.step(swarm::attract, swarm::accelerate, swarm::limit_speed, swarm::drift, swarm::bounce, swarm::warm,
                   swarm::grow_old);
    }
};

struct SparksFrame {
    using Loops = PlainLoops<sparks::Place, sparks::Motion, sparks::Spin, sparks::Glow, sparks::Fuse>;

    static scenarios::Scenario scenario() { return {"sparks", {}, 0, sparks::populate, sparks::add_systems, nullptr}; }
    static void step(auto& loops) {
        loops.step(sparks::fall, sparks::swirl, sparks::drag, sparks::fly, sparks::rebound, sparks::tumble,
                   sparks::burn);
    }
};

template <class Frame, std::size_t Entities>
Contest against_loops() {
    const auto shoal = std::make_shared<Simulation>(Frame::scenario(), Entities, 1);
    const auto loops = std::make_shared<typename Frame::Loops>(shoal->world);
    for (int step = 0; step < 3; ++step) {
        shoal->step();
        Frame::step(*loops);
    }
    require_agreement(loops->agrees_with(shoal->world), "Shoal and the plain loops");
    return {{{"loops", [loops] { Frame::step(*loops); }}}, {{"shoal", [shoal] { shoal->step(); }}}, Entities, "entity"};
}

template <class Frame, std::size_t Entities>
Side streaming_side() {
    const auto pass = std::make_shared<StreamingPass>(Entities * Frame::Loops::entity_bytes);
    pass->step();
    require_agreement(pass->holds_only(2), "the streaming pass and its arithmetic");
    return {"pass", [pass] { pass->step(); }};
}

/// It steps `Blocks` again and again, for as many rows as the whole blocks of `Entities` have.
template <std::size_t Entities, std::size_t Blocks>
Side hand_side(const std::string& name) {
    Simulation shoal(SwarmFrame::scenario(), Entities, 1);
    const auto blocks = std::make_shared<SwarmFrame::In<HandBlocks>>(shoal.world, Blocks);
    shoal.step();
    SwarmFrame::step(*blocks);
    require_agreement(blocks->agrees_with(shoal.world), "Shoal and the blocks that are stepped by hand");
    return {name, [blocks] {
                for (std::size_t done = 0; done < Entities / detail::block_rows; done += Blocks) {
                    SwarmFrame::step(*blocks);
                }
            }};
}

template <class Frame, std::size_t Entities>
Contest against_streaming() {
    return {against_loops<Frame, Entities>().below, {streaming_side<Frame, Entities>()}, Entities, "entity"};
}

/// With what the same loops cost with no library: over all the rows, and over one block that stays in the cache.
template <std::size_t Entities>
Contest swarm_against_loops() {
    Contest contest = against_loops<SwarmFrame, Entities>();
    contest.controls = {hand_side<Entities, Entities / detail::block_rows>("by-hand"),
                        hand_side<Entities, 1>("one-block")};
    return contest;
}

Contest flock_on_threads() {
    constexpr std::size_t boids = 200'000;
    constexpr int steps = 20; // They hold one sort of the rows.
    std::optional<std::uint64_t> hash;
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        const auto simulation = std::make_shared<Simulation>(scenarios::named("flock"), boids, threads);
        simulation->step(steps);
        require_same(hash, simulation->world.hash(), "one thread and two");
        return Side{name, [=] { simulation->step(steps); }};
    };
    return one_thread_over_two(side_on, double{steps} * boids, "boid");
}

} // namespace

std::vector<Target> frame_targets() {
    constexpr std::size_t million = 1'000'000;
    constexpr std::size_t cached = 16'384;
    return {
        {"frame-stream", "Shoal / one streaming pass", Goal::at_most, 1.25, against_streaming<SwarmFrame, million>},
        {"frame-peer", "plain loops / Shoal", Goal::at_least, 2.5, swarm_against_loops<million>},
        {"frame-cached", "plain loops / Shoal", Goal::at_least, 1.8, swarm_against_loops<cached>},
        {"sparks-stream", "Shoal / one streaming pass", Goal::at_most, 1.25, against_streaming<SparksFrame, million>},
        {"sparks-peer", "plain loops / Shoal", Goal::at_least, 2.5, against_loops<SparksFrame, million>},
        {"sparks-cached", "plain loops / Shoal", Goal::at_least, 1.8, against_loops<SparksFrame, cached>},
        {"frame-threads", "one thread / two", Goal::at_least, 1.8, flock_on_threads},
    };
}

} // namespace shoal::bench
