// How a search runs: how it is split into tasks, and what it multiplies.

#include "query/star.hpp"
#include "support/catch.hpp"

#include <shoal/query.hpp>
#include <shoal/scheduler/executor.hpp>

#include <array>
#include <atomic>
#include <cmath>

namespace searches {
namespace {

using namespace shoal;
using namespace star;

/// It claims four threads, and notes the most work that any one task did.
class MeasuringRunner final : public LoopRunner {
public:
    explicit MeasuringRunner(const std::size_t& work) : work_(work) {}

    [[nodiscard]] std::size_t threads() const noexcept override { return 4; }
    void run(std::size_t count, detail::FunctionRef<void(std::size_t)> task) const override {
        for (std::size_t i = count; i-- > 0;) {
            const std::size_t before = work_;
            task(i);
            largest_task = std::max(largest_task, work_ - before);
            in_tasks += work_ - before;
        }
    }

    mutable std::size_t largest_task = 0;
    mutable std::size_t in_tasks = 0;

private:
    const std::size_t& work_;
};

} // namespace

TEST_CASE("a hub's work is split, is done once, and runs only a little ahead of the visitor") {
    constexpr std::size_t leaves = 1500;
    World world;
    const Entity hub = spawn_star(world, leaves).front();
    std::size_t tested = 0;
    const auto counted = [&tested](const Mass&, const Mass&) { return ++tested != 0; };
    const auto query = QueryTerms()
                           .related<Knows>("hub", "a")
                           .related<Knows>("hub", "b")
                           .where(counted, "a", "b")
                           .query()
                           .select<Entity>("a")
                           .select<Entity>("b");
    const MeasuringRunner runner(tested);
    std::size_t visited = 0;
    std::size_t furthest_ahead = 0;
    std::pair<Entity, Entity> last;
    bool is_in_order = true;
    query.on(world, runner).pin("hub", hub).each([&](Entity a, Entity b) {
        furthest_ahead = std::max(furthest_ahead, tested - visited++);
        is_in_order = is_in_order && std::exchange(last, {a, b}) < std::pair(a, b);
    });
    CHECK(is_in_order);
    CHECK(visited == leaves * leaves);
    CHECK(tested == visited);
    CHECK(runner.in_tasks > tested * 9 / 10);
    CHECK(runner.largest_task < tested / 100);
    CHECK(furthest_ahead < 500'000);

    tested = visited = 0;
    query.on(world, runner).each([&](Entity, Entity) { return ++visited < 3; });
    CHECK(visited == 3);
    CHECK(tested < 1000);
    tested = 0;
    CHECK(query.on(world, runner).exists());
    CHECK(tested < 1000);
}

TEST_CASE("one list that is longer than a piece is split too, and sums and errors don't depend on the threads") {
    constexpr int leaves = 150'000;
    World world;
    spawn_star(world, leaves);
    const auto throws_late = [](const Mass& mass) { return mass.grams != leaves - 5 ? true : throw Error("late"); };
    const auto masses = QueryTerms().related<Knows>("hub", "a").query().select<const Mass&>("a");
    const auto failing =
        QueryTerms().related<Knows>("hub", "a").where(throws_late, "a").query().select<const Mass&>("a");
    const auto share = [](const Mass& mass) { return 1.0F / static_cast<float>(mass.grams); };
    const float serial = masses.on(world).sum(share);
    CHECK(serial == Approx(std::log(leaves) + 0.57722));
    for (const std::size_t threads : {1, 2, 7}) {
        const Executor executor({.threads = threads});
        CHECK(masses.on(world, executor).sum(share) == serial);
        int next = 1;
        failing.on(world, executor).each([&](const Mass& mass) {
            next += mass.grams == next ? 1 : 0;
            return next < leaves - 1000;
        });
        CHECK(next == leaves - 1000);
        CHECK_REFUSED(failing.on(world, executor).count(), "late");
    }
}

TEST_CASE("a count multiplies, and refuses to overflow") {
    World world;
    spawn_star(world, 10'000);
    const auto count_of = [&](std::string_view text) {
        return QueryTerms::parse(text, world).query().on(world).count();
    };
    CHECK(count_of("Knows($h, $a), Knows($h, $b), Mass($b), Knows($h, $c), ?Knows($h, $d)") == 10'000'000'000'000'000U);
    CHECK(count_of("Mass($a), Mass($b), Knows($c, $d), Mass($d).grams > 9990") == 1'000'200'010U);
    CHECK_REFUSED(count_of("Mass($a), Mass($b), Mass($c), Mass($d), Mass($e)"), "64 bits");
}

TEST_CASE("a sum of integers is exact or refused, and one of floats doesn't drift") {
    World world;
    world.spawn_many(2000, [](std::size_t i) { return std::tuple{Mass{i < 1000 ? 2'000'000'000 : -2'000'000'000}}; });
    const auto masses = QueryTerms().with<Mass>("a").query().select<const Mass&>("a").on(world);
    CHECK(masses.sum([](const Mass& mass) { return mass.grams; }) == 0);
    CHECK_REFUSED(masses.sum([](const Mass& mass) { return std::abs(mass.grams); }), "sum", "int", "wider");
    CHECK_REFUSED(masses.sum([](const Mass&) { return std::uint8_t{1}; }), "doesn't fit");
    CHECK_REFUSED(masses.sum([](const Mass&) { return INT64_MIN / 1000; }), "doesn't fit");
    const Matches<> pairs = QueryTerms().with<Mass>("a").with<Mass>("b").query().on(world);
    CHECK(pairs.sum([](std::span<const Entity>) { return 0.1F; }) == 400'000.F);
}

TEST_CASE("a path is finite on a loop, and goes 100,000 deep") {
    World world;
    std::vector<Entity> ring(100'000);
    world.spawn_many(ring.size(), [](std::size_t) { return std::tuple{Rare{}}; }, ring);
    for (std::size_t i = 0; i < ring.size(); ++i) {
        world.relate<Knows>(ring[i], ring[(i + 1) % ring.size()]);
    }
    const Matches<> paths = QueryTerms().reaches<Knows>("a", "b").query().on(world);
    CHECK(paths.pin("a", ring[5]).count() == ring.size());
    CHECK(paths.pin("a", ring[5]).pin("b", ring[5]).exists());
    world.unrelate<Knows>(ring[9], ring[10]);
    CHECK(paths.pin("a", ring[5]).count() == 4);
    CHECK(paths.pin("b", ring[5]).count() == ring.size() - 5);
}

TEST_CASE("a query that is kept follows its sources as they change archetypes, and through a trim") {
    World world;
    const std::vector<Entity> nodes = spawn_star(world, 10);
    const Query<> common = QueryTerms().related<Knows>("a", "b").without<Rare>("b").query();
    const Query<> rare = QueryTerms().related<Knows>("a", "b").with<Rare>("b").query();
    const auto counts = [&] { return std::array{common.on(world).count(), rare.on(world).count()}; };
    using Counts = std::array<std::uint64_t, 2>;
    CHECK(counts() == Counts{10, 0});
    world.insert(nodes[1], Rare{});
    world.insert(nodes[2], Rare{}, SwitchedOff{});
    world.insert(nodes[3], SwitchedOff{});
    CHECK(counts() == Counts{7, 1});
    world.remove<Rare>(nodes[1]);
    world.remove<Mass>(nodes[4]);
    world.trim();
    CHECK(counts() == Counts{8, 0});
    world.remove<SwitchedOff>(nodes[2]);
    CHECK(counts() == Counts{8, 1});
}

} // namespace searches
