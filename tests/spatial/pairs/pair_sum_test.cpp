#include "spatial/pairs/crowd.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

namespace crowd {

struct Tally {
    double squares;
    std::int64_t pairs;
};
SHOAL_FIELDS(Tally, squares, pairs);

struct Draws {
    float first, second;
};
SHOAL_FIELDS(Draws, first, second);

namespace {

constexpr double range = 1.5;

/// It differs between the two ends of a pair, and reads every kind of field.
double uneven(const Pair& pair) {
    return (pair.squared * pair.own.kind.rank) +
           (pair.other.kind.species == Species::two ? pair.offset[0] * pair.other.kind.charge : pair.offset[1]);
}

auto uneven_lanes(const auto& own, const auto& other, const auto& x, const auto& y, const auto& squared) {
    return (squared * own.rank) + select(other.species == decltype(own.rank)(2), x * other.charge, y);
}

struct FromBothEnds {
    static constexpr double cutoff = range;

    template <class Pairs>
    auto operator()(const Pairs& pair) const {
        const auto& [x, y] = std::tie(pair.offset.at[0], pair.offset.at[1]);
        return typename Pairs::template Lanes<Got>{
            {uneven_lanes(pair.template own<Kind>(), pair.template other<Kind>(), x, y, pair.distance_squared), 1}};
    }
};

struct OnceWithTotals {
    double cutoff = range;

    template <class Pairs>
    auto operator()(const Pairs& pair) const {
        const auto& [x, y] = std::tie(pair.offset.at[0], pair.offset.at[1]);
        const typename Pairs::template Lanes<Got> other{
            {uneven_lanes(pair.template other<Kind>(), pair.template own<Kind>(), -x, -y, pair.distance_squared), 1}};
        return pair.each_end(FromBothEnds{}(pair), other)
            .with_totals(typename Pairs::template Lanes<Tally>{{pair.distance_squared, 1}});
    }
};

enum class Sets : std::uint8_t { one, own_of_two, both_of_two };

/// In two sets, the first is those that aren't `Marked`.
template <class Position, class Source, class Law>
void check_against_double_loop(const Source& source, const Triple& box, std::size_t count, std::uint32_t spread,
                               bool is_sized = false, Sets sets = Sets::one) {
    Crowd<Position> crowd(count, spread, box);
    crowd.world.insert_resource(source);
    crowd.world.insert_resource(OnceWithTotals{});
    Schedule schedule(Settings{.threads = 2});
    schedule.add("sum", store_sum<Source, Law>);
    std::size_t seen = 0;
    for (int step = 0; step < 11; ++step) {
        CAPTURE(count, step);
        schedule.run(crowd.world);
        Sums expected;
        Tally tally{};
        const auto range_of = [=](const Member& a, const Member& b) {
            return is_sized ? range * (a.radius + b.radius) : range;
        };
        crowd.each_pair(range_of, [&](const Pair& pair) {
            const bool is_between = pair.own.is_marked != pair.other.is_marked;
            if (sets == Sets::one || (is_between && (sets == Sets::both_of_two || !pair.own.is_marked))) {
                add(expected, pair.own.entity, uneven(pair));
                tally = {tally.squares + pair.squared, tally.pairs + 1};
            }
        });
        REQUIRE((crowd.take_sums() == expected));
        if constexpr (std::same_as<Law, OnceWithTotals>) {
            CHECK(2 * crowd.world.template resource<Tally>().pairs == tally.pairs);
            CHECK(2 * crowd.world.template resource<Tally>().squares == tally.squares);
        }
        seen += expected.size();
        crowd.change(step);
    }
    CHECK(seen >= (count > 9 ? count : 0));
}

using Solid = NeighborList<SolidFloat, Without<Stunned>, Carry<Kind>>;

struct Sides {
    auto operator()(const Solid::Pairs& pair) const { return pair.opposite(pair.offset); }
};
struct Inverse {
    auto operator()(const Solid::Pairs& pair) const {
        return pair.same(Lanes<Draws>{{1 / pair.distance_squared, 1 + pair.distance_squared}});
    }
};
struct Noise {
    auto operator()(const Solid::Pairs& /*pair*/, PairRandom<float>& random) const {
        const Batch<float> first = random.uniform();
        return Lanes<Draws>{{first, random.uniform()}};
    }
};

/// Nothing in it is exact, so any change in the order of a sum shows.
template <class Real>
struct Rough {
    template <class Pairs>
    auto operator()(const Pairs& pair, PairRandom<Real>& random) const {
        const Batch<Real> strength =
            (random.uniform() + pair.template own<Kind>().charge) / sqrt(pair.distance_squared + 1);
        using Values = typename Pairs::template Lanes<Got>;
        return pair.each_end(Values{{(strength * pair.offset.at[0]) + strength, 1}}, Values{{strength, 1}})
            .with_totals(typename Pairs::template Lanes<Tally>{{strength, 1}});
    }
};

template <class Position, class List>
std::uint64_t bits_of_rough_sums(const Settings& settings) {
    const Triple box{20, 21, 0};
    Crowd<Position> crowd(3000, 80, box);
    crowd.world.insert_resource(List({.cutoff = range, .box = box}));
    Schedule schedule(settings);
    schedule.add("sum", store_sum<List, Rough<detail::RealOf<Position>>>);
    std::uint64_t bits = 0;
    for (int step = 0; step < 4; ++step) {
        schedule.run(crowd.world);
        for (const auto& [entity, got] : crowd.take_sums()) {
            bits = detail::mix_key(bits, std::bit_cast<std::uint64_t>(got.value));
        }
        bits = detail::mix_key(bits, std::bit_cast<std::uint64_t>(crowd.world.template resource<Tally>().squares));
        crowd.change(step);
    }
    return bits;
}

} // namespace

TEST_CASE("a sum over a list's pairs is that of a double loop, whatever happens to the world") {
    const double skin = GENERATE(0.0, 0.75);
    const auto solid = [skin](const Triple& box) { return Solid({.cutoff = range, .skin = skin, .box = box}); };
    for (const std::size_t count : {0, 1, 2, 17}) {
        check_against_double_loop<SolidFloat, Solid, FromBothEnds>(solid({}), {}, count, 6);
    }
    // Several partitions, and then a box so small that a pair's nearest image changes.
    check_against_double_loop<SolidFloat, Solid, FromBothEnds>(solid({12, 0, 11}), {12, 0, 11}, 1200, 48);
    check_against_double_loop<SolidFloat, Solid, OnceWithTotals>(solid({3, 3.25, 4}), {3, 3.25, 4}, 150, 30);

    // The law's cutoff is shorter than the list's.
    check_against_double_loop<SolidFloat, Solid, FromBothEnds>(Solid({.cutoff = 2, .skin = skin}), {}, 300, 24);

    using Sized = NeighborList<FlatDouble, Without<Stunned>, SizedBy<Size<double>>, Carry<Kind>>;
    const Triple box{30, 28.5, 0};
    check_against_double_loop<FlatDouble, Sized, OnceWithTotals>(Sized({.cutoff = range, .skin = skin, .box = box}),
                                                                 box, 1100, 130, true);
}

TEST_CASE("so is a sum between two sets") {
    using Between = NeighborList<SolidDouble, Without<Stunned, Marked>, Carry<Kind>,
                                 Against<With<Marked>, Without<Stunned>, Carry<Size<double>, Kind>>>;
    const Triple box{0, 10, 10};
    const Between list({.cutoff = range, .box = box});
    check_against_double_loop<SolidDouble, Between, FromBothEnds>(list, box, 1000, 40, false, Sets::own_of_two);
    check_against_double_loop<SolidDouble, Between, OnceWithTotals>(list, box, 1000, 40, false, Sets::both_of_two);
    check_against_double_loop<SolidDouble, Between, OnceWithTotals>(list, box, 1, 40, false, Sets::both_of_two);
}

TEST_CASE("so is a sum over an index") {
    using Index = SpatialIndex<FlatFloat, Without<Stunned>, Carry<test::Total, Kind>>;
    using Plain = SpatialIndex<FlatFloat, Without<Stunned>, Carry<Kind>>;
    const Triple box{GENERATE(0.0, 30.0), 25, 0};
    check_against_double_loop<FlatFloat, Plain, OnceWithTotals>(Plain({.box = box}), box, 1200, 120);

    World world;
    world.insert_resource(Index({.box = {2, 0, 0}}));
    CHECK_REFUSED(world.each(store_sum<Index, FromBothEnds>), "cutoff is 1.5", "half the box");
}

TEST_CASE("sums have the same bits under any settings, and for vectors of any width") {
    // The builds of these tests differ in their instruction sets.
    using Flat = NeighborList<FlatDouble, Carry<Kind>, SizedBy<Size<double>>, PerContact<Size<double>>>;
    for (const Settings& settings : test::varied_settings()) {
        INFO(test::describe(settings));
        CHECK(bits_of_rough_sums<SolidFloat, Solid>(settings) == 0x622F'03D9'2F11'1B08U);
        CHECK(bits_of_rough_sums<FlatDouble, Flat>(settings) == 0x7B0C'7514'8BCA'56C4U);
    }
}

TEST_CASE("a body may write what its law reads, and the next system sees that") {
    World world;
    world.insert_resource(Solid({.cutoff = range, .skin = 1}));
    const Entity left = world.spawn(SolidFloat{{0, 0, 0}}, Kind{{}, 1, 0}, Got{});
    const Entity right = world.spawn(SolidFloat{{1, 0, 0}}, Kind{{}, 2, 0}, Got{});
    Schedule schedule;
    schedule.add("write", [](Kind& kind, PairSum<Solid, FromBothEnds> sum) {
        kind.rank = static_cast<std::int16_t>(10 * sum->value);
    });
    schedule.add("close in", [](SolidFloat& place, PairSum<Solid, Sides> sum) { place.at[0] += sum->at[0] / 4; });
    schedule.add("read", store_sum<Solid, FromBothEnds>);
    schedule.run(world);
    CHECK(world.get<Got>(left).value == 10 * 0.25);
    CHECK(world.get<Got>(right).value == 20 * 0.25);
    CHECK(world.resource<Solid>().builds() == 1);
}

TEST_CASE("a body that takes a list again sees it as the outer body does") {
    Crowd<SolidFloat> crowd(600, 24, {});
    World& world = crowd.world;
    world.insert_resource(Solid({.cutoff = range}));
    World undisturbed = world;
    undisturbed.each(store_sum<Solid, FromBothEnds>);
    bool is_first = true;
    world.each([&](Entity self, Got& got, PairSum<Solid, FromBothEnds> sum) {
        got = *sum;
        if (std::exchange(is_first, false)) {
            world.modify<SolidFloat>(self, [](SolidFloat& place) { place.at[2] += 100; });
            world.each([](Neighbors<Solid>) {});
        }
    });
    const Sums disturbed = crowd.take_sums();
    world.each([](Neighbors<Solid>) {});
    CHECK(world.resource<Solid>().builds() == 2);
    world = undisturbed;
    CHECK((disturbed == crowd.take_sums()));
}

TEST_CASE("members in one place, and those with a NaN, spoil no sum") {
    World world;
    world.insert_resource(Solid({.cutoff = 2}));
    const Entity first = world.spawn(SolidFloat{{0, 0, 0}}, Kind{}, Draws{});
    world.spawn(SolidFloat{{0, 0, 0}}, Kind{});
    world.spawn(SolidFloat{{0, 0.5, 0}}, Kind{});
    world.spawn(SolidFloat{{0, NAN, 0}}, Kind{});
    const Entity odd = world.spawn(SolidFloat{{1, 0, 0}}, Kind{{}, 0, NAN}, Draws{7, 7});
    world.each([](Draws& draws, PairSum<Solid, Inverse> sum) {
        draws = *sum;
        CHECK(sum.left_out() == 2);
    });
    // The pair at a distance of 0 has no inverse, and still counts in the other field.
    CHECK(world.get<Draws>(first).first == 4);
    CHECK(world.get<Draws>(first).second == 2.25);
    CHECK(world.get<Draws>(odd).second == 0);
    CHECK(world.resource<Solid>().left_out() == 2);
    world.each([&](Entity self, Neighbors<Solid> neighbors) {
        const auto inverse = [](const Lanes<SolidFloat>&, Batch<float> squared) {
            return Lanes<Draws>{{1 / squared, 1}};
        };
        CHECK((self != first || (neighbors.sum(inverse).first == 4 && neighbors.sum(inverse).second == 2)));
    });
}

TEST_CASE("both ends of a pair draw the same numbers, which are new in each step and evenly spread") {
    constexpr std::size_t pairs = 5000;
    World world(7);
    world.insert_resource(Solid({.cutoff = 1}));
    std::vector<Entity> all(2 * pairs);
    const auto in_couple = [](std::size_t i) {
        return std::tuple{SolidFloat{{static_cast<float>(3 * (i % pairs)), i < pairs ? 0 : 0.5F, 0}}, Kind{}, Draws{}};
    };
    world.spawn_many(all.size(), in_couple, all);
    Schedule schedule;
    schedule.add("draw", [](Draws& draws, PairSum<Solid, Noise> sum, Random /*own*/) { draws = *sum; });
    std::array<double, 16> counts{};
    std::vector<float> before(pairs, 0.5F);
    std::array<double, 3> products{};
    constexpr int steps = 8;
    for (int step = 0; step < steps; ++step) {
        schedule.run(world);
        for (std::size_t i = 0; i < pairs; ++i) {
            const auto [first, second] = world.get<Draws>(all[i]);
            REQUIRE((first == world.get<Draws>(all[pairs + i]).first && first >= 0 && first < 1));
            ++counts[static_cast<std::size_t>(first * 16)];
            const std::array others{second, std::exchange(before[i], first),
                                    world.get<Draws>(all[(i + 1) % pairs]).first};
            for (std::size_t k = 0; k < others.size(); ++k) {
                products[k] += 12 * (first - 0.5) * (others[k] - 0.5) / (pairs * steps);
            }
        }
    }
    // These are five standard deviations.
    std::ranges::for_each(counts, [](double count) { CHECK(count == Approx(2500).margin(250)); });
    std::ranges::for_each(products, [](double correlation) { CHECK(std::abs(correlation) < 0.025); });
}

TEST_CASE("a list chooses a wider skin for faster members, and keeps one that it is given") {
    const auto after_drifting = [](float speed, double skin) {
        World world;
        world.insert_resource(Solid({.cutoff = 2, .skin = skin}));
        world.spawn_many(2,
                         [](std::size_t i) { return std::tuple{SolidFloat{{static_cast<float>(i), 0, 0}}, Kind{}}; });
        for (int step = 0; step < 300; ++step) {
            world.each([speed](SolidFloat& place, PairSum<Solid, Sides>) { place.at[1] += speed; });
        }
        return std::pair{world.resource<Solid>().skin(), world.resource<Solid>().builds()};
    };
    const auto [slow_skin, slow_builds] = after_drifting(0.002F, 0);
    const auto [fast_skin, fast_builds] = after_drifting(0.03F, 0);
    CHECK((slow_builds < 15 && fast_builds < 60 && fast_skin > 2 * slow_skin));
    CHECK(after_drifting(5, 0).first < 0.05); // No skin would last.
    CHECK(after_drifting(0.03F, 0.125).first == 0.125);
}

TEST_CASE("groups stay compact beside far outliers, in clusters and on a lattice") {
    constexpr std::size_t count = 40'000;
    const int shape = GENERATE(0, 1, 2);
    Random random(1, "shapes");
    World world;
    world.insert_resource(Solid({.cutoff = 1}));
    world.spawn_many(count, [&](std::size_t i) {
        const std::array<std::size_t, 3> site{i % 32, i / 32 % 32, i / 1024};
        SolidFloat place{};
        for (std::size_t axis = 0; axis < site.size(); ++axis) {
            place.at[axis] = static_cast<float>(site[axis]) + (shape == 0 ? 0 : random.uniform());
        }
        place.at[0] += shape == 1 && i % 50 == 0 ? random.uniform(1e4F, 1e30F) : 0;
        place.at[1] += shape == 2 ? 1e4F * static_cast<float>(site[2] / 10) : 0; // NOLINT(bugprone-integer-division)
        return std::tuple{place, Kind{}};
    });
    world.each([](PairSum<Solid, Sides>) {});
    detail::with_context(world, LoopRunner{}, [&](SystemContext context) {
        detail::PairSource<Solid> source;
        source.attach(context);
        std::size_t listed = 0;
        for (const auto& partition : source.refreshed(context).half_lists().partitions) {
            listed += partition.groups.size();
        }
        // A cube touches 26 others, half of which come later.
        CHECK((listed > count / detail::group_size && listed < 14 * count / detail::group_size));
    });
}

TEST_CASE("what a sum over pairs can't get right is refused") {
    World world;
    using Counted = NeighborList<FlatFloat, Carry<Kind, Tally>>;
    world.insert_resource(Counted({.cutoff = range}));
    const Entity entity =
        world.spawn(FlatFloat{}, Kind{}, Tally{1e30, (1 << 24) + 1}, Got{}, Size<float>{2.75F}, Marked{});
    CHECK_REFUSED(world.each(store_sum<Counted, FromBothEnds>), "Tally::pairs", "below 2^24");

    using Overlapping = NeighborList<FlatFloat, Against<With<Marked>>>;
    world.insert_resource(Overlapping());
    CHECK_REFUSED(world.each([](Neighbors<Overlapping>) {}), to_string(entity), "in both sets");

    using Plain = NeighborList<FlatFloat, Carry<Kind>>;
    world.insert_resource(Plain({.cutoff = 1.25}));
    CHECK_REFUSED(world.each(store_sum<Plain, FromBothEnds>), "a law's cutoff is 1.5", "pairs would be missed");

    using Sized = NeighborList<FlatFloat, SizedBy<Size<float>>>;
    world.insert_resource(Sized({.box = {10, 0, 0}}));
    CHECK_REFUSED(world.each([](Neighbors<Sized>) {}), "radius of " + to_string(entity), "around the periodic box");
    world.insert(entity, Size<float>{2.5F});
    world.each([](Neighbors<Sized>) {});
    CHECK(world.resource<Sized>().builds() == 1);
}

} // namespace crowd
