// Paths that are too long for each row to walk by itself, and crowds too large for each row to list.

#include "support/catch.hpp"

#include <shoal/query.hpp>
#include <shoal/scheduler.hpp>

#include <atomic>
#include <random>
#include <set>

namespace long_paths {
namespace {

using namespace shoal;

struct Node {
    std::uint32_t number;
};
SHOAL_FIELDS(Node, number);
struct Flagged {};
struct Leads {};
struct Likes {};
struct Spot {
    float x, y;
};
SHOAL_FIELDS(Spot, x, y);

using Pairs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
constexpr std::uint32_t nobody = UINT32_MAX;

std::vector<Entity> spawn_nodes(World& world, std::size_t count) {
    std::vector<Entity> nodes(count);
    world.spawn_many(count, [](std::size_t i) { return std::tuple{Node{static_cast<std::uint32_t>(i)}}; }, nodes);
    return nodes;
}

Query<> parsed(const std::string& text) {
    return QueryTerms::parse(text, QueryNames().add<Node, Flagged, Leads, Likes, ChildOf>()).query();
}

Query<> below_large() { return parsed("Pinned($a), ChildOf+($a, $b), Node($b).number > 500"); }

/// Long strands that fork, rejoin and loop, with the closure of their links as a matrix.
class Maze {
public:
    Maze(unsigned seed, bool is_exclusive, unsigned flagged_one_in) : nodes_(spawn_nodes(world_, size)) {
        std::mt19937 random(seed);
        world_.declare_relation<Leads>({.exclusive = is_exclusive});
        const auto near_after = [&](std::uint32_t node) { return nodes_[(node + 1 + (random() % 12)) % size]; };
        for (std::uint32_t node = 0; node < size; ++node) {
            if (node + 1 < size || seed % 2 == 0) {
                world_.relate<Leads>(nodes_[node], random() % 20 == 0 ? near_after(node) : nodes_[(node + 1) % size]);
            }
            if (!is_exclusive && node > 5 && node + 13 < size && random() % 4 == 0) {
                world_.relate<Leads>(nodes_[node], random() % 8 == 0 ? nodes_[node - 5] : near_after(node));
            }
            if (random() % flagged_one_in == 0) {
                world_.insert(nodes_[node], Flagged{});
            }
            world_.relate<Likes>(nodes_[node], nodes_[random() % size]);
        }
        for (std::uint32_t node = 0; node < size; ++node) {
            close_from(node);
        }
    }

    [[nodiscard]] bool reaches(std::uint32_t a, std::uint32_t b) const { return closure_[(a * size) + b] != 0; }
    [[nodiscard]] bool is_flagged(std::uint32_t node) const { return world_.has<Flagged>(nodes_[node]); }
    [[nodiscard]] bool likes(std::uint32_t a, std::uint32_t b) const {
        return world_.related<Likes>(nodes_[a], nodes_[b]);
    }

    /// `group` names $a and $b. It is tried as it is, negated and optional.
    void check(const std::string& group, const std::function<bool(std::uint32_t, std::uint32_t)>& holds) {
        Pairs found;
        Pairs alone;
        for (std::uint32_t a = 0; a < size; ++a) {
            const std::size_t before = found.size();
            for (std::uint32_t b = 0; b < size; ++b) {
                if (holds(a, b)) {
                    found.emplace_back(a, b);
                }
            }
            if (found.size() == before) {
                alone.emplace_back(a, nobody);
            }
        }
        check_text("Node($a), " + group, found);
        check_text("Node($a), !{" + group + "}", alone);
        found.insert(found.end(), alone.begin(), alone.end());
        std::ranges::sort(found);
        check_text("Node($a), ?{" + group + "}", found);
    }

private:
    static constexpr std::uint32_t size = 150;

    void close_from(std::uint32_t start) {
        for (std::vector<Entity> pending{nodes_[start]}; !pending.empty();) {
            const std::vector<Entity> targets = world_.targets<Leads>(pending.back());
            pending.pop_back();
            std::ranges::copy_if(targets, std::back_inserter(pending), [&](Entity target) {
                return std::exchange(closure_[(start * size) + number_of(target)], 1) == 0;
            });
        }
    }

    [[nodiscard]] std::uint32_t number_of(Entity entity) const {
        return entity ? world_.get<Node>(entity).number : nobody;
    }

    [[nodiscard]] Pairs pairs_of(const Matches<>& matches) const {
        Pairs pairs;
        matches.each([&](std::span<const Entity> tuple) {
            pairs.emplace_back(number_of(tuple[0]), tuple.size() > 1 ? number_of(tuple[1]) : nobody);
        });
        return pairs;
    }

    void check_text(const std::string& text, const Pairs& expected) {
        INFO(text);
        const Query<> query = parsed(text);
        Pairs pairs = pairs_of(query.on(world_));
        REQUIRE((pairs == pairs_of(query.on(world_, executor_))));
        std::ranges::sort(pairs);
        REQUIRE((pairs == expected));
        REQUIRE(query.on(world_, executor_).count() == expected.size());
    }

    World world_;
    std::vector<Entity> nodes_;
    std::vector<char> closure_ = std::vector<char>(std::size_t{size} * size);
    Executor executor_{{.threads = 3}};
};

} // namespace

TEST_CASE("long paths give the pairs of their closure, in one order on any number of threads") {
    const unsigned seed = GENERATE(1U, 2U, 3U);
    const bool is_exclusive = GENERATE(false, true);
    const unsigned flagged_one_in = GENERATE(2U, 70U);
    CAPTURE(seed, is_exclusive, flagged_one_in);
    Maze maze(seed, is_exclusive, flagged_one_in);
    maze.check("Leads+($a, $b)", [&](auto a, auto b) { return maze.reaches(a, b); });
    maze.check("Leads+($a, $b), Flagged($b)", [&](auto a, auto b) { return maze.reaches(a, b) && maze.is_flagged(b); });
    maze.check("Leads*($b, $a), Flagged($b)",
               [&](auto a, auto b) { return (a == b || maze.reaches(b, a)) && maze.is_flagged(b); });
    maze.check("Leads+($b, $a), Flagged($b), $a < $b",
               [&](auto a, auto b) { return maze.reaches(b, a) && maze.is_flagged(b) && a < b; });
    maze.check("Leads+($a, $b), Node($b).number > 140", [&](auto a, auto b) { return maze.reaches(a, b) && b > 140; });
    maze.check("Leads+($a, $b), Likes($a, $b)", [&](auto a, auto b) { return maze.reaches(a, b) && maze.likes(a, b); });
    maze.check("Leads+($a, $b), $a == $b", [&](auto a, auto b) { return maze.reaches(a, b) && a == b; });
}

TEST_CASE("a predicate on the far end of a chain is called a few times for each entity") {
    World world;
    const std::vector<Entity> chain = spawn_nodes(world, 3000);
    for (std::size_t i = 1; i < chain.size(); ++i) {
        world.relate<ChildOf>(chain[i], chain[i - 1]);
    }
    std::atomic<std::size_t> calls = 0;
    const auto is_early = [&calls](const Node& node) {
        ++calls;
        return node.number == 10;
    };
    const Query<> query =
        QueryTerms().with<Node>("a").unless(QueryTerms().reaches<ChildOf>("a", "b").where(is_early, "b")).query();
    CHECK(query.on(world).count() == 11);
    CHECK(calls < 4 * chain.size());
}

TEST_CASE("a system's query sees a value that its body wrote since the last call") {
    World world;
    const std::vector<Entity> chain = spawn_nodes(world, 200);
    for (std::size_t i = 1; i < chain.size(); ++i) {
        world.relate<ChildOf>(chain[i], chain[i - 1]);
    }
    world.each([&](const MatchesOf<below_large>& matches) {
        CHECK(matches.pin("a", chain.back()).count() == 0);
        world.modify<Node>(chain.front(), [](Node& node) { node.number = 501; });
        CHECK(matches.pin("a", chain.back()).count() == 1);
    });
}

// The sizes below would take minutes with a walk, or a list, for each row.

TEST_CASE("paths on a chain of 40,000 are searched together") {
    constexpr std::uint64_t size = 40'000;
    World world;
    const std::vector<Entity> chain = spawn_nodes(world, size);
    for (std::size_t i = 1; i < size; ++i) {
        world.relate<ChildOf>(chain[i], chain[i - 1]);
        world.relate<Leads>(chain[i], chain[i - 1]);
        world.relate<Leads>(chain[i], chain[i - std::min<std::size_t>(i, 3)]);
        world.relate<Likes>(chain[i], chain[i / 2]);
    }
    world.insert(chain[size / 4], Flagged{});
    const auto count = [&](const std::string& text) { return parsed("Node($a), " + text).on(world).count(); };
    for (const std::string relation : {"ChildOf", "Leads"}) {
        CAPTURE(relation);
        CHECK(count("!{" + relation + "+($a, $b), Flagged($b)}") == (size / 4) + 1);
        CHECK(count("!{" + relation + "*($b, $a), Flagged($b)}") == size - (size / 4) - 1);
        CHECK(count("?{" + relation + "+($a, $b), Flagged($b)}") == size);
        CHECK(count("!{" + relation + "+($a, $b), Node($b), $a != $b}") == 1);
        CHECK(count(relation + "+($a, $b), Likes($a, $b)") == size - 1);
    }
    CHECK(count("ChildOf+($a, $b), Node($b)") == size * (size - 1) / 2);
    CHECK(count("ChildOf+($b, $a)") == size * (size - 1) / 2);
}

TEST_CASE("whether anything is near is settled without listing a crowd") {
    using Spots = SpatialIndex<Spot>;
    World world;
    world.insert_resource(Spots());
    world.spawn_many(30'000, [](std::size_t i) { return std::tuple{Spot{i == 0 ? 100.F : 1.F, 2}}; });
    const QueryTerms company = QueryTerms().near<Spots>("a", "b", 1).different("a", "b");
    CHECK(QueryTerms().with<Spot>("a").unless(company).query().on(world).count() == 1);
}

} // namespace long_paths
