#include "bench/contest.hpp"

#include <shoal/shoal.hpp>

#include <memory>

namespace shoal::bench::ticks {
namespace {

struct Spot {
    float x, y, z;
};
SHOAL_FIELDS(Spot, x, y, z);
struct Pace {
    float x, y, z;
};
SHOAL_FIELDS(Pace, x, y, z);

/// A row's cell in one sink that all threads store to, which is what Shoal avoids. The race is the point.
struct SharedSink {
    std::uint32_t& stamp;
};

} // namespace
} // namespace shoal::bench::ticks

template <>
struct shoal::Parameter<shoal::bench::ticks::SharedSink> : ParameterBase {
    static bench::ticks::SharedSink fetch(NoCursor /*cursor*/, RowRange rows) noexcept {
        alignas(64) static std::array<std::uint32_t, 256> sink;
        return {sink[rows.first]};
    }
};

namespace shoal::bench {
namespace ticks {
namespace {

/// With their ticks they take 256 KiB, which any second-level cache holds.
constexpr std::size_t cached = 8192;

// Each moves the rows that head right, which are half of them, at random.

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

constexpr auto move_rows_with_shared_sink = [](Spot& spot, const Pace& pace, SharedSink sink) {
    move_rows(spot, pace);
    sink.stamp = pace.x > 0 ? 1 : sink.stamp;
};

constexpr auto move_lanes = [](Lanes<Spot>& spot, const Lanes<Pace>& pace) {
    const auto moves = pace.x > Batch<float>(0);
    spot = {xsimd::select(moves, spot.x + pace.x, spot.x), xsimd::select(moves, spot.y + pace.y, spot.y),
            xsimd::select(moves, spot.z + pace.z, spot.z)};
};

constexpr auto move_mut_lanes = [](Mut<Lanes<Spot>> spot, const Lanes<Pace>& pace) {
    spot.set_where(pace.x > Batch<float>(0), {spot->x + pace.x, spot->y + pace.y, spot->z + pace.z});
};

struct Movers {
    World world;
    Schedule schedule;

    Movers(std::size_t entities, std::size_t threads, Detect detected) : schedule(Settings{.threads = threads}) {
        world.enable_change_detection<Spot>(detected);
        world.spawn_many(entities, [](std::size_t i) {
            Random random(1, "pace", i);
            return std::tuple{Spot{}, Pace{random.uniform(-1.0F, 1.0F), random.uniform(), random.uniform()}};
        });
    }

    void step(std::size_t steps) {
        for (; steps > 0; --steps) {
            schedule.run(world);
        }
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

template <const auto& MutBody, const auto& PlainBody, Detect Detected>
Contest against_no_store() {
    const auto marking = Movers::make(MutBody, Detected);
    const auto plain = Movers::make(PlainBody, Detect::nothing);
    require_agreement(marking->world.hash() == plain->world.hash(), "the loops with and without a tick store");
    require_agreement(Detected == Detect::nothing || marks_just_the_movers(*marking), "the ticks and the writes");
    return {{side_of("mut", marking)}, {side_of("no-store", plain)}, cached, "entity"};
}

/// With the same store written by hand, and no `Mut`.
Contest against_no_store_and_by_hand() {
    Contest contest = against_no_store<move_mut_rows, move_rows, Detect::nothing>();
    contest.controls = {side_of("by-hand", Movers::make(move_rows_with_shared_sink, Detect::nothing))};
    return contest;
}

/// One such system is over in microseconds, so a step is many. Fused, they lean on the sink as hard as anything can.
Contest on_threads() {
    constexpr std::size_t systems = 256;
    constexpr std::size_t steps = 50;
    std::optional<std::uint64_t> hash;
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        const auto movers = Movers::make(move_mut_rows, Detect::nothing, systems, threads);
        require_same(hash, movers->world.hash(), "one thread and two");
        return side_of(name, movers, steps);
    };
    Contest contest = one_thread_over_two(side_on, steps * systems * cached, "row");
    const auto shared = Movers::make(move_rows_with_shared_sink, Detect::nothing, systems, 2);
    require_same(hash, shared->world.hash(), "own sinks and a shared one");
    contest.controls.push_back(side_of("2-sharing-a-sink", shared, steps));
    return contest;
}

/// Each side copies positions into a second component. Only that is timed, and not the changes before it.
template <class... Filter>
Side copying_side(const std::string& name, std::uint64_t& hash) {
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
    hash = movers->world.hash();
    return side;
}

Contest skipping_unchanged() {
    std::array<std::uint64_t, 2> hashes{};
    Contest contest{{copying_side<>("all", hashes[0])}, {copying_side<Changed<Spot>>("changed", hashes[1])}, 1, "step"};
    require_agreement(hashes[0] == hashes[1], "visiting all rows and the changed ones");
    return contest;
}

} // namespace
} // namespace ticks

std::vector<Target> tick_targets() {
    using namespace ticks;
    const char* const over_plain = "Mut / the same loop with no tick store";
    return {
        {"ticks-off", over_plain, Goal::at_most, 1.15, against_no_store_and_by_hand},
        {"ticks-on", over_plain, Goal::at_most, 1.4, against_no_store<move_mut_rows, move_rows, Detect::ticks>},
        {"lanes-ticks-off", over_plain, Goal::at_most, 1.15,
         against_no_store<move_mut_lanes, move_lanes, Detect::nothing>},
        {"lanes-ticks-on", over_plain, Goal::at_most, 1.4, against_no_store<move_mut_lanes, move_lanes, Detect::ticks>},
        {"ticks-threads", "one thread / two", Goal::at_least, 1.8, on_threads},
        {"changed-skip", "visiting all / visiting Changed", Goal::at_least, 50, skipping_unchanged},
    };
}

} // namespace shoal::bench
