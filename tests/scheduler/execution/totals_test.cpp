// Sums that would overflow, drift or be lost.

#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

struct Tallies {
    std::int8_t i8;
    std::uint16_t u16;
    std::int32_t i32;
    std::uint32_t u32;
    std::int64_t i64;
    std::uint64_t u64;
    float f32;
    bool any;
};
SHOAL_FIELDS(Tallies, i8, u16, i32, u32, i64, u64, f32, any);
struct Takings {
    int coins;
};
SHOAL_FIELDS(Takings, coins);
struct Volume {
    float litres;
};
SHOAL_FIELDS(Volume, litres);

World numbered_world(std::size_t rows) {
    World world;
    world.spawn_many(rows, numbered);
    return world;
}

void run_once(World& world, auto body) {
    Schedule schedule;
    schedule.add("sum", body);
    schedule.run(world);
}

/// Row i adds term i.
Tallies tally(const std::vector<Tallies>& terms) {
    World world = numbered_world(terms.size());
    run_once(world, [&terms](const Number& row, Reduce<Tallies> total) { total.add(terms[row.value]); });
    return world.resource<Tallies>();
}

template <std::integral Integer>
void check_exact_or_refused(Integer Tallies::* field, const char* name) {
    __extension__ using Exact = __int128;
    using Limits = std::numeric_limits<Integer>;
    Random random(1, name);
    int refusals = 0;
    constexpr int rounds = 40;
    for (int round = 0; round < rounds; ++round) {
        std::vector<Tallies> terms(600);
        Exact sum = 0;
        for (int count = 0; count < 3; ++count) {
            Integer& term = terms[(200 * count) + random.below(200)].*field;
            term =
                static_cast<Integer>(static_cast<Integer>(random.bits()) / (Limits::is_signed ? 1 : 1 + (round % 2)));
            sum += term;
        }
        if (sum < Limits::min() || sum > Limits::max()) {
            CHECK_REFUSED(tally(terms), name, "wider");
            ++refusals;
        } else {
            CHECK((tally(terms).*field == sum));
        }
    }
    CHECK((refusals > 0 && refusals < rounds));
}

} // namespace

TEST_CASE("an integer total is exact, or is refused by its field's name") {
    check_exact_or_refused(&Tallies::i8, "Tallies::i8");
    check_exact_or_refused(&Tallies::u16, "Tallies::u16");
    check_exact_or_refused(&Tallies::i32, "Tallies::i32");
    check_exact_or_refused(&Tallies::u32, "Tallies::u32");
    check_exact_or_refused(&Tallies::i64, "Tallies::i64");
    check_exact_or_refused(&Tallies::u64, "Tallies::u64");

    std::vector<Tallies> terms(512);
    terms[0].any = terms[256].any = true;
    CHECK(tally(terms).any);
    terms[0].f32 = terms[1].f32 = 3e38F;
    CHECK_REFUSED(tally(terms), "Tallies::f32");
}

TEST_CASE("an overflow is refused in every form of sum, and leaves the last total") {
    World world = numbered_world(3'000'000);
    world.insert_resource(Takings{5});
    CHECK_REFUSED(run_once(world, [](With<Number>, Reduce<Takings> total) { total.add({1000}); }), "Takings::coins");
    CHECK_REFUSED(
        run_once(world, [](const Lanes<Number>&, ReduceLanes<Takings> total) { total.add({{Batch<int>(1000)}}); }),
        "Takings::coins");
    CHECK_REFUSED(run_once(world,
                           [](ParallelFor parallel) {
                               static_cast<void>(parallel.sum(3'000'000, [](std::size_t) { return 1000; }));
                           }),
                  "parallel loop", "int");
    CHECK(world.resource<Takings>().coins == 5);
}

TEST_CASE("a float total doesn't drift in any form of sum") {
    constexpr std::size_t count = 10'000'000;
    World world = numbered_world(count);
    const auto check_total = [&](auto body) {
        run_once(world, body);
        CHECK(world.resource<Volume>().litres == Approx(1e6).epsilon(1e-7));
    };
    check_total([](With<Number>, Reduce<Volume> total) { total.add({0.1F}); });
    check_total([](const Lanes<Number>&, ReduceLanes<Volume> total) { total.add({{Batch<float>(0.1F)}}); });
    check_total([](Reduce<Volume> total) {
        for (std::size_t i = 0; i < count; ++i) {
            total.add({0.1F});
        }
    });
    check_total([](ParallelFor parallel, ResMut<Volume> total) {
        total->litres = parallel.sum(count, [](std::size_t) { return 0.1F; });
    });
}

TEST_CASE("a total that would be replaced before anything has read it is refused") {
    World world = numbered_world(1);
    world.insert_resource(Total{0});
    const auto adding = [](int coins) { return [coins](With<Number>, Reduce<Takings> total) { total.add({coins}); }; };
    Schedule schedule;
    SystemOptions first = schedule.add("first", adding(100));
    SECTION("at once") {
        schedule.add("second", adding(7));
        CHECK_REFUSED(schedule.run(world), "\"first\" and \"second\"", "Takings", "type of its own");
        CHECK(!world.has_resource<Takings>());
    }
    SECTION("or, with conditions, when both run") {
        first.run_if([](Res<Total> turn) { return turn->value >= 1; });
        schedule.add("second", adding(7)).run_if([](Res<Total> turn) { return turn->value != 1; });
        for (const int expected : {7, 100}) {
            schedule.run(world);
            CHECK(world.resource<Takings>().coins == expected);
            world.insert_resource(Total{world.resource<Total>().value + 1});
        }
        CHECK_REFUSED(schedule.run(world), "\"first\" and \"second\"");
    }
    SECTION("but not if something reads it between") {
        schedule.add("keep", [](Res<Takings> takings, ResMut<Total> kept) { kept->value = takings->coins; });
        schedule.add("second", adding(7));
        schedule.run(world);
        CHECK(world.resource<Total>().value == 100);
        CHECK(world.resource<Takings>().coins == 7);
    }
}
