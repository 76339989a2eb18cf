// What change detection costs the systems that write, and saves those that read.

#include "features/rows.hpp"
#include "timing/simulation.hpp"

namespace shoal::bench::features {
namespace ticks {
namespace {

struct Spot {
    float x, y, z;
};
SHOAL_FIELDS(Spot, x, y, z);
struct Pace {
    float x, y, z;
};
SHOAL_FIELDS(Pace, x, y, z);

/// This many rows and their ticks take 256 KiB, which any second-level cache holds.
constexpr std::size_t cached = 8192;

// Both bodies move the rows that head right, which are a random half.

constexpr auto move_rows = [](Spot& spot, const Pace& pace) {
    if (pace.x > 0) {
        spot = {spot.x + pace.x, spot.y + pace.y, spot.z + pace.z};
    }
};

constexpr auto move_mut_rows = [](Mut<Spot> spot, const Pace& pace) {
    if (pace.x > 0) {
        spot.write() = {spot->x + pace.x, spot->y + pace.y, spot->z + pace.z};
    }
};

struct Movers : Simulation {
    Movers(std::size_t entities, std::size_t threads, Detect detected) : Simulation({.threads = threads}) {
        world.enable_change_detection<Spot>(detected);
        world.spawn_many(entities, [](std::size_t i) {
            Random random(1, "pace", i);
            return std::tuple{Spot{}, Pace{random.uniform(-1.0F, 1.0F), random.uniform(), random.uniform()}};
        });
    }

    template <class Body>
    static std::shared_ptr<Movers> make(Body body, Detect detected, std::size_t systems = 1, std::size_t threads = 1) {
        const auto movers = std::make_shared<Movers>(cached, threads, detected);
        for (std::size_t i = 0; i < systems; ++i) {
            movers->schedule.add("move " + std::to_string(i), body);
        }
        movers->schedule.run(movers->world);
        return movers;
    }
};

Side side_of(const std::string& name, const std::shared_ptr<Movers>& movers, std::size_t steps = 1) {
    return {name, [movers, steps] { movers->step(steps); }};
}

bool marks_just_the_movers(Movers& movers) {
    const ChangeTick since = movers.world.advance_tick();
    movers.schedule.run(movers.world);
    bool agrees = true;
    movers.world.each([&](Entity entity, const Pace& pace) {
        agrees = agrees && movers.world.ticks<Spot>(entity, since).is_changed() == (pace.x > 0);
    });
    return agrees;
}

template <Detect Detected>
Comparison against_no_store() {
    const auto marking = Movers::make(move_mut_rows, Detected);
    const auto plain = Movers::make(move_rows, Detect::nothing);
    require_agreement(marking->world.hash() == plain->world.hash(), "the loops with and without a tick store");
    require_agreement(Detected == Detect::nothing || marks_just_the_movers(*marking), "the ticks and the writes");
    return {{side_of("mut", marking)}, {side_of("no-store", plain)}, cached, "entity"};
}

/// With detection off, `Mut` stores its ticks to a sink that each thread has to itself. Two threads that shared one
/// would be slower than one thread. One system is over too soon to share out, so a step has many.
Comparison on_threads() {
    constexpr std::size_t systems = 256;
    constexpr std::size_t steps = 50;
    ExpectedChecksum hash;
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        const auto movers = Movers::make(move_mut_rows, Detect::nothing, systems, threads);
        require_same(hash, movers->world.hash(), "one thread and two");
        return side_of(name, movers, steps);
    };
    return one_thread_over_two(side_on, steps * systems * cached, "row");
}

/// Each side copies positions into a second component. Only that is timed, and not the changes before it.
template <class... Filter>
Side copying_side(const std::string& name, ExpectedChecksum& hash) {
    constexpr std::size_t entities = 1'000'000;
    constexpr std::size_t changed = 1000;
    const auto movers = std::make_shared<Movers>(entities, 1, Detect::changed);
    movers->schedule.add("copy", [](const Spot& spot, Pace& copy, Filter...) { copy = {spot.x, spot.y, spot.z}; });
    Side side = side_of(name, movers);
    side.prepare = [movers, all = Untyped(movers->world).entities(), first = std::size_t{0}]() mutable {
        first = (first + 123'457) % (entities - changed);
        for (const Entity entity : std::span(all).subspan(first, changed)) {
            movers->world.modify<Spot>(entity, [](Spot& spot) { spot.x += 1; });
        }
    };
    for (int step = 0; step < 3; ++step) {
        side.prepare();
        side.step();
    }
    require_same(hash, movers->world.hash(), "visiting all rows and the changed ones");
    return side;
}

Comparison skipping_unchanged() {
    ExpectedChecksum hash;
    return {{copying_side<>("all", hash)}, {copying_side<Changed<Spot>>("changed", hash)}, 1, "step"};
}

} // namespace
} // namespace ticks

std::vector<Row> ticks_rows() {
    using namespace ticks;
    const char* const over_plain = "Mut / the same loop with no tick store";
    return {
        {"ticks-off", over_plain, at_most(1.25), against_no_store<Detect::nothing>},
        {"ticks-on", over_plain, at_most(1.55), against_no_store<Detect::ticks>},
        {"ticks-threads", "one thread / two", at_least(1.5), on_threads},
        {"changed-skip", "visiting all / visiting Changed", at_least(100), skipping_unchanged},
    };
}

} // namespace shoal::bench::features
