#include "spatial/pairs/crowd.hpp"
#include "support/catch.hpp"

namespace crowd {

template <class Real>
struct History {
    Real age = 100;
    /// The sum of the offsets along x, as the own end sees them.
    Real drift = 0;
};
SHOAL_FIELDS(History<float>, age, drift);
SHOAL_FIELDS(History<double>, age, drift);

struct Line {
    double x, y;
};
SHOAL_FIELDS(Line, x, y);
struct Speed {
    double x, y;
};
SHOAL_FIELDS(Speed, x, y);

namespace {

struct Remember {
    template <class Pairs>
    auto operator()(Pairs& pair) const {
        auto& [age, drift] = pair.contact();
        age += 1;
        drift += pair.offset.at[0];
        using Values = typename Pairs::template Lanes<Got>;
        return pair.each_end(Values{{age + (8 * drift), 1}}, Values{{age - (8 * drift), 1}});
    }
};

/// A model of the contacts holds each from both of its ends, and so doesn't know which the list takes for its own.
template <class Position, class List>
void check_against_model(const NeighborListOptions& options, std::uint32_t spread, bool is_between_sets) {
    Crowd<Position> crowd(900, spread, options.box);
    crowd.world.insert_resource(List(options));
    Schedule schedule(Settings{.threads = 2});
    schedule.add("sort", sort_rows_in_space<List>).every(7);
    schedule.add("sum", store_sum<List, Remember>);
    std::map<std::pair<Entity, Entity>, History<double>> contacts;
    std::size_t ended = 0;
    double oldest = 0;
    constexpr int steps = 24;
    for (int step = 0; step < steps; ++step) {
        CAPTURE(options.skin, step);
        schedule.run(crowd.world);
        Sums expected;
        auto before = std::exchange(contacts, {});
        crowd.each_pair([](const Member& a, const Member& b) { return a.radius + b.radius; },
                        [&](const Pair& pair) {
                            if (!is_between_sets || pair.own.is_marked != pair.other.is_marked) {
                                const std::pair ends{pair.own.entity, pair.other.entity};
                                const History<double> history{before[ends].age + 1,
                                                              before[ends].drift + pair.offset[0]};
                                before.erase(ends);
                                contacts[ends] = history;
                                oldest = std::max(oldest, history.age);
                                add(expected, pair.own.entity, history.age + (8 * history.drift));
                            }
                        });
        REQUIRE((crowd.take_sums() == expected));
        ended += before.size();
        crowd.change(step);
    }
    CHECK((ended > 100 && oldest == 100 + steps));
}

using Balls = NeighborList<Line, SizedBy<Size<double>>, PerContact<History<double>>>;

/// A resource.
struct Hertz {
    double modulus;

    auto operator()(Balls::Pairs& pair) const {
        const Batch<double> r1 = pair.own<Size<double>>().radius;
        const Batch<double> r2 = pair.other<Size<double>>().radius;
        const Batch<double> distance = sqrt(pair.distance_squared);
        const Batch<double> overlap = r1 + r2 - distance;
        const Batch<double> push = -4.0 / 3 * modulus * overlap * sqrt(overlap * r1 * r2 / (r1 + r2)) / distance;
        pair.contact().age += 1;
        return pair.opposite(Lanes<Line>{{push * pair.offset.x, push * pair.offset.y}});
    }
};

World two_balls(double radius, double gap, double modulus) {
    World world;
    world.insert_resource(Balls());
    world.insert_resource(Hertz{modulus});
    world.spawn(Line{0, 0}, Speed{10, 0}, Size<double>{radius});
    world.spawn(Line{(2 * radius) + gap, 0}, Speed{-10, 0}, Size<double>{radius});
    return world;
}

} // namespace

TEST_CASE("a contact keeps its state from when two meet until they part, whatever happens to the world") {
    const double skin = GENERATE(0.0, 1.0);
    using Solid =
        NeighborList<SolidDouble, Without<Stunned>, SizedBy<Size<double>>, Carry<Kind>, PerContact<History<double>>>;
    check_against_model<SolidDouble, Solid>({.skin = skin, .box = {7, 0, 6.5}}, 28, false);
    using Between = NeighborList<FlatFloat, Without<Stunned, Marked>, SizedBy<Size<float>>, Carry<Kind>,
                                 PerContact<History<float>>, Against<With<Marked>, Without<Stunned>, Carry<Kind>>>;
    check_against_model<FlatFloat, Between>({.skin = skin}, 64, true);
}

TEST_CASE("contacts are part of a world's hash, and two in one place keep a finite state") {
    World world = two_balls(1, GENERATE(-0.5, -2.0), 1);
    const auto push = [](Speed& speed, PairSum<Balls, Hertz> force) { speed.y = force->y; };
    world.each(push);
    const std::uint64_t young = world.hash();
    world.each(push);
    const std::uint64_t older = world.hash();
    CHECK(older != young);
    test::reload(world);
    CHECK(world.hash() == older);
    int neighbors = 0;
    world.each([&](const Speed& speed, Neighbors<Balls> near) {
        CHECK(speed.y == 0);
        near.each([&](Entity, const Line&, double) { ++neighbors; });
    });
    CHECK(neighbors == 2);
}

TEST_CASE("two elastic spheres meet as Hertz's theory says") {
    // The inputs are those of Chung and Ooi's first test: glass, and limestone.
    const auto [young, poisson, density, peak_overlap, peak_force, duration] =
        GENERATE(table<double, double, double, double, double, double>(
            {{48e9, 0.20, 2800, 274.11e-6, 10'697, 40.34e-6}, {20e9, 0.25, 2500, 368.30e-6, 7108, 54.20e-6}}));
    constexpr double radius = 0.01;
    constexpr double dt = 1e-8;
    const double mass = density * 4 / 3 * std::numbers::pi * radius * radius * radius;
    World world = two_balls(radius, 1e-5, young / (2 * (1 - (poisson * poisson))));
    double overlap = 0;
    double force = 0;
    double time = 0;
    for (int step = 0; step < 7000; ++step) {
        double distance = 0;
        world.each([&](Line& at, Speed& speed, PairSum<Balls, Hertz> push) {
            force = std::max(force, push->x);
            time += push->x > 0 ? dt : 0;
            speed.x += dt * push->x / mass;
            at.x += dt * speed.x;
            distance = at.x - distance;
        });
        overlap = std::max(overlap, (2 * radius) - distance);
    }
    CHECK(overlap == Approx(peak_overlap).epsilon(1e-4));
    CHECK(force == Approx(peak_force).epsilon(1e-4));
    CHECK(time == Approx(duration).epsilon(5e-4));
}

} // namespace crowd
