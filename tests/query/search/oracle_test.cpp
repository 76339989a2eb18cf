// Random queries on random graphs, against SQLite.

#include "query/random_query.hpp"

#include <shoal/scheduler/executor.hpp>

#include <set>

namespace twins {
namespace {

struct Ballast {};
constexpr std::size_t ballast_count = 1000;

Rows rows_of(const Query<>& query, const Matches<>& matches, const std::vector<std::string>& sources) {
    const std::vector<std::string> columns = query.sources();
    REQUIRE(columns.size() == sources.size());
    std::vector<std::size_t> order;
    order.reserve(sources.size());
    for (const std::string& source : sources) {
        order.push_back(static_cast<std::size_t>(std::ranges::find(columns, source) - columns.begin()));
    }
    Rows rows;
    matches.each([&](std::span<const Entity> tuple) {
        std::ranges::transform(order, rows.emplace_back(order.size()).begin(), [&](std::size_t column) {
            return tuple[column] ? static_cast<int>(tuple[column].index) : -1;
        });
    });
    return rows;
}

bool is_permutation_of(Rows rows, const Rows& sorted) {
    std::ranges::sort(rows);
    return rows == sorted;
}

struct Trial {
    RandomQuery random;
    std::string text;
    /// The same terms in two orders. They keep their plans from one check to the next.
    std::array<Query<>, 2> queries;
    /// Each tuple comes once for each `Ballast`, so even on a small graph the search is cut, at all kinds of step.
    Query<> with_ballast;
};

std::uint64_t checksum_of(std::span<const Entity> tuple) {
    std::uint64_t sum = 0;
    for (const Entity entity : tuple) {
        sum = (sum ^ (sum >> 29U) ^ std::hash<Entity>()(entity)) * 0x9E37'79B9'7F4A'7C15U;
    }
    return sum >> 28U; // So that many can be added.
}

void check_with_ballast(const Trial& trial, TwinWorlds& worlds, std::span<const Executor, 3> executors) {
    const std::uint64_t expected =
        ballast_count * trial.queries[0].on(worlds.world).since(worlds.since).sum(checksum_of);
    std::set<std::uint64_t> orders;
    for (const Executor& executor : executors) {
        std::uint64_t sum = 0;
        std::uint64_t order = 0;
        trial.with_ballast.on(worlds.world, executor).since(worlds.since).each([&](std::span<const Entity> tuple) {
            const std::uint64_t checksum = checksum_of(tuple.subspan(1));
            sum += checksum;
            order = (order * 31) + checksum + tuple[0].index;
        });
        REQUIRE(sum == expected);
        orders.insert(order);
    }
    REQUIRE(orders.size() == 1);
}

/// Returns how many tuples there are.
std::size_t check_trial(const Trial& trial, TwinWorlds& worlds, std::span<const Executor, 3> executors, Dice& dice) {
    INFO(trial.text << '\n' << trial.random.sql);
    const std::vector<std::string>& sources = trial.random.sources;
    Rows expected = worlds.select(trial.random.sql);
    std::ranges::sort(expected);
    const auto matches = [&](std::size_t query, std::size_t executor) {
        return trial.queries[query].on(worlds.world, executors[executor]).since(worlds.since);
    };
    const Rows in_order = rows_of(trial.queries[0], matches(0, 0), sources);
    REQUIRE(in_order.size() == expected.size());
    REQUIRE(is_permutation_of(in_order, expected));
    for (std::size_t executor = 0; executor < executors.size(); ++executor) {
        const std::size_t query = executor == 1 ? 0 : 1;
        REQUIRE((rows_of(trial.queries[query], matches(query, executor), sources) == in_order));
        REQUIRE(matches(query, executor).count() == expected.size());
        REQUIRE(matches(query, executor).exists() == !expected.empty());
    }
    const std::size_t tuples = expected.size();
    if (tuples >= 30 && tuples < 150) {
        check_with_ballast(trial, worlds, executors);
    }
    Matches<> pinned = matches(0, 1);
    for (int pins = 0; pins < 2 && !expected.empty(); ++pins) {
        const std::size_t column = dice.below(trial.random.required);
        const int index = dice.among(expected)[column];
        pinned = pinned.pin(sources[column], worlds.entity_at(index));
        std::erase_if(expected, [&](const std::vector<int>& row) { return row[column] != index; });
        REQUIRE(is_permutation_of(rows_of(trial.queries[0], pinned, sources), expected));
        REQUIRE(pinned.count() == expected.size());
    }
    return tuples;
}

/// Returns how many checks had at least `many` tuples.
std::size_t check_world(std::uint32_t seed, std::size_t entities, std::size_t changes, std::uint32_t queries,
                        std::size_t many) {
    CAPTURE(seed);
    const std::array executors{Executor({.threads = 1}), Executor({.threads = 2}), Executor({.threads = 7})};
    const QueryNames names = QueryNames().add<A, B, S, V, R, X, P, Ballast>().add_index<Near>("Near");
    TwinWorlds worlds(seed, entities, changes);
    worlds.world.spawn_many(ballast_count, [](std::size_t) { return std::tuple{Ballast{}}; });
    Dice dice(seed);
    std::vector<Trial> trials;
    for (std::uint32_t i = 0; i < queries; ++i) {
        RandomQuery random((seed * 1000) + i, entities < 50);
        const std::string text = random.shuffled_text();
        INFO(text);
        const std::array both{QueryTerms::parse(text, names).query(),
                              QueryTerms::parse(random.shuffled_text(), names).query()};
        trials.push_back({random, text, both, QueryTerms::parse("Ballast, " + text, names).query()});
    }
    std::size_t large = 0;
    // Few changes patch the sorted links and keep the plans; many renew both.
    for (const std::size_t more : {std::size_t{0}, std::size_t{30}, changes / 2}) {
        worlds.change(more);
        for (const Trial& trial : trials) {
            large += check_trial(trial, worlds, executors, dice) >= many ? 1 : 0;
        }
    }
    worlds.world.validate();
    return large;
}

} // namespace

TEST_CASE("random queries on small graphs agree with SQLite") {
    std::size_t with_tuples = 0;
    for (std::uint32_t seed = 1; seed <= 5; ++seed) {
        with_tuples += check_world(seed, 5 + (2 * seed), 40 + (15 * seed), 24, 1);
    }
    CHECK(with_tuples > 150);
}

TEST_CASE("random queries on a graph with hubs agree with SQLite") {
    CHECK(check_world(100, 250, 3000, 10, 1000) >= 6);
}

} // namespace twins
