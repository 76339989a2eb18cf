// A model that uses only what the manual shows, and whose state at any step is easy to work out. Boat n, whose id is
// n + 2, starts at (10 (n % 10), 10 (n / 10), 10 (n % 3)). Odd ones sail along x, and even ones are moored to boat 0.
// With "host", or under mpirun "tiles", as its first argument, it runs in a loop of its own.

#include <shoal/harness.hpp>
#if __has_include(<shoal/mpi.hpp>)
#include <shoal/mpi.hpp>
#endif

#include <iostream>

using namespace shoal;

namespace harbour {

/// It would be an element if a page took it for markup.
constexpr const char* markup = "<img src=x id=injected>";

struct Position {
    float x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);
struct Sailing {
    float knots;
};
SHOAL_FIELDS(Sailing, knots);
struct Boat {
    std::string name;
    std::vector<int> crates;
    GlobalId rival;
    bool is_leaky;
};
struct Berth {
    int x, y;
    double rent;
};
struct MooredTo {
    int fee;
};
struct Weather {
    std::string sky;
    int day;
};
struct Log {
    float miles;
};
SHOAL_FIELDS(Log, miles);
struct Water {
    std::uint8_t salt;
    double depth;
};
SHOAL_FIELDS(Water, salt, depth);
using Sea = GridField<Water, 3>;
struct Rules {
    int storm_day = -1;
    bool moors = true;
    /// The boats then have a `Berth` in place of a `Position`, and boat 0 is switched off.
    bool is_winter = false;
};

namespace {

void populate(World& world, std::size_t boats) {
    std::vector<Entity> all;
    for (int n = 0; std::cmp_less(n, boats); ++n) {
        const auto tens = [](int count) { return static_cast<float>(10 * count); };
        const Position at{tens(n % 10), tens(n / 10), tens(n % 3)};
        const Boat boat{markup + std::to_string(n), std::vector(n % 50, n), static_cast<GlobalId>(n + 1), n == 33};
        all.push_back(n % 2 == 1 ? world.spawn(at, boat, Sailing{static_cast<float>(n)}) : world.spawn(at, boat));
        if (n % 2 == 0 && n != 0 && world.resource<Rules>().moors) {
            world.relate(all.back(), all.front(), MooredTo{n});
        }
    }
    if (world.resource<Rules>().is_winter) {
        for (int n = 0; const Entity boat : all) {
            world.remove<Position>(boat);
            world.insert(boat, Berth{n, 7, n == 1 ? HUGE_VAL : 1e9 + (n / 8.0)});
            ++n;
        }
        world.insert(all.front(), SwitchedOff{});
    }
    world.insert_resource(Weather{markup, 0});
    Sea sea({.cells = {20, 16, 4}, .spacing = 5});
    for (int cell = 0; cell < 20 * 16 * 4; ++cell) {
        const std::array at{cell % 20, cell / 20 % 16, cell / 320};
        sea.set(at, {static_cast<std::uint8_t>(at[1]), at[0] + (100.0 * at[1]) + (10'000.0 * at[2])});
    }
    world.insert_resource(std::move(sea));
}

void add_systems(Schedule& schedule) {
    schedule.add("dawn", [](ResMut<Weather> weather, Res<Rules> rules) {
        if (++weather->day == rules->storm_day) {
            throw Error(std::string("a storm ") + markup);
        }
    });
    schedule.add("sail", [](Position& at, With<Sailing>) { at.x += 0.5F; });
    schedule.add(markup, [](const Position& at, With<Sailing>, Reduce<Log> log) { log.add({at.x}); });
    schedule.add("sink", [](Entity self, const Boat& boat, Res<Log> log, Res<Weather> weather, Commands& commands) {
        if (boat.is_leaky && log->miles > 0 && weather->day == 5) {
            commands.despawn(self);
        }
    });
}

harness::Model model() {
    return {.name = "harbour",
            .populate = populate,
            .add_systems = add_systems,
            .summary = markup,
            .entities = 100,
            .parameters = Rules{},
            .statistics = harness::types<Log>(),
            .view = {.kinds = {{markup, "Sailing", {1, 0, 0}}, {"Moored", "", {0, 0, 1}}}}};
}

constexpr int hosts_steps = 6;

std::uint64_t run_as_host(bool is_watched) {
    World world;
    world.insert_resource(Rules{});
    populate(world, 100);
    Schedule schedule;
    add_systems(schedule);
    Schedule idle;
    idle.add("idle", [](Res<Weather> /*weather*/) {});
    harness::Recorder recorder(world, model(), {.stats = "host.csv"});
    std::optional<harness::Viewer> viewer;
    if (is_watched) {
        viewer.emplace(world, harness::Model{.name = "host"},
                       harness::ViewerOptions{.paused = true, .save = "host.shoal", .recorder = &recorder});
    }
    for (int step = 0; step < hosts_steps; ++step) {
        viewer ? viewer->run(schedule) : schedule.run(world);
        viewer ? viewer->run(idle) : idle.run(world);
        recorder.record_step();
        viewer ? viewer->after_step() : void();
    }
    return world.hash();
}

std::uint64_t run_as_tiles(bool is_watched, const Ranks& ranks) {
    const auto fill = [](World& world) {
        world.insert_resource(Rules{.moors = false});
        populate(world, 100);
    };
    TiledWorld tiles(fill, add_systems, {.counts = {2, 2, 1}, .ranks = ranks});
    std::optional<harness::Viewer> viewer;
    if (is_watched) {
        viewer.emplace(tiles, model(), harness::ViewerOptions{.paused = true, .save = "tiles.shoal"});
    }
    for (int step = 0; step < hosts_steps; ++step) {
        viewer ? viewer->run() : tiles.step();
        viewer ? viewer->after_step() : void();
    }
    return tiles.hash();
}

/// Each rank says if the watched run has the hash of a plain one.
void compare_on(const Ranks& ranks) {
    if (run_as_tiles(true, ranks) == run_as_tiles(false, {})) {
        std::cout << "same on rank " + std::to_string(ranks.rank()) + '\n';
    }
}

void compare_on_ranks() {
#if __has_include(<shoal/mpi.hpp>)
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    compare_on(mpi_ranks(MPI_COMM_WORLD));
    MPI_Finalize();
#else
    compare_on({});
#endif
}

} // namespace
} // namespace harbour

int main(int argc, char** argv) {
    const std::string_view way = argc > 1 ? argv[1] : "";
    if (way == "host") {
        std::cout << (harbour::run_as_host(false) == harbour::run_as_host(true) ? "same" : "different") << '\n';
    } else if (way == "tiles") {
        harbour::compare_on_ranks();
    } else {
        return harness::run(argc, argv, harbour::model());
    }
}
