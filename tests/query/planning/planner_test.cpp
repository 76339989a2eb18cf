// Which plan a query gets.

#include "query/star.hpp"
#include "support/catch.hpp"

#include <shoal/query.hpp>

#include <cmath>

namespace plans_of_queries {

using namespace shoal;
using namespace star;

TEST_CASE("the plan starts from what is rare, follows the counts, and intersects on a cycle") {
    World world;
    const std::vector<Entity> nodes = spawn_star(world, 4096);
    world.insert(nodes[7], Rare{});
    const Matches<> matches =
        QueryTerms().with<Mass>("a").related<Knows>("b", "a").with<Rare>("a").with<Mass>("b").query().on(world);
    const std::string plan = matches.explain();
    INFO(plan);
    CHECK(plan.starts_with(" estimated     actual  step\n         1          1  scan $a: "));
    CHECK(plan.ends_with("1 tuple\n"));
    for (const Entity node : nodes) {
        world.insert(node, Rare{});
    }
    CHECK(matches.explain().find("1          1  scan $b: ") != std::string::npos);
    CHECK(matches.explain().find("4096       4096  follow $a: ") != std::string::npos);
    const std::string triangles =
        QueryTerms::parse("Knows($a, $b), Knows($b, $c), Knows($a, $c)", world).query().on(world).explain();
    CHECK(triangles.find("intersect") != std::string::npos);
}

TEST_CASE("a plan for triangles doesn't read a hub's list anew for each link in it") {
    for (const bool hubs_are_sources : {true, false}) {
        World world;
        std::vector<Entity> nodes(6000);
        std::ranges::generate(nodes, [&] { return world.spawn(); });
        Random random(1, "hubs");
        const auto any_node = [&] { return static_cast<std::size_t>(6000 * std::pow(random.uniform(0.0, 1.0), 3)); };
        for (int link = 0; link < 60'000; ++link) {
            const auto [low, high] = std::minmax({any_node(), any_node()});
            world.relate<Knows>(nodes[hubs_are_sources ? low : high], nodes[hubs_are_sources ? high : low]);
        }
        // Only the middle source is reached by one end of a link and left by the other.
        const std::string plan =
            QueryTerms::parse("Knows($a, $b), Knows($b, $c), Knows($a, $c)", world).query().on(world).explain();
        INFO(plan);
        CHECK(plan.find("follow $b") != std::string::npos);
    }
}

TEST_CASE("the largest queries are planned and run") {
    World world;
    std::vector<Entity> nodes(32);
    std::ranges::generate(nodes, [&] { return world.spawn(); });
    QueryTerms ladder;
    for (std::size_t i = 1; i < nodes.size(); ++i) {
        for (const std::size_t earlier : {i - 1, i - std::min<std::size_t>(i, 2)}) {
            world.relate<Knows>(nodes[earlier], nodes[i]);
            ladder.related<Knows>(std::to_string(earlier), std::to_string(i));
        }
    }
    CHECK(ladder.query().on(world).first() == nodes);
    CHECK(ladder.query().on(world).count() == 1);
    CHECK_REFUSED(QueryTerms(ladder).with<Rare>("32").query(), "more than 32 sources");
    CHECK_REFUSED(QueryTerms(ladder).with<Rare>("0").with<Mass>("0").with<Rare>("1").query(), "more than 64 terms");
}

} // namespace plans_of_queries
