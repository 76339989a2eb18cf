// Acyclic relations that are deep enough for the check of a new link to need an index.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>

#include <numeric>
#include <random>
#include <set>

namespace cycles {
namespace {

using namespace shoal;

struct Needs {};

std::vector<Entity> spawn_shuffled(World& world, std::size_t count, std::mt19937& random) {
    std::vector<Entity> nodes(count);
    world.spawn_many(count, test::numbered, nodes);
    std::ranges::shuffle(nodes, random);
    return nodes;
}

/// The links as plain sets, searched in full for each new one.
struct Graph {
    [[nodiscard]] bool leads(std::size_t from, std::size_t to) const {
        std::vector<char> is_seen(targets.size());
        for (std::vector<std::size_t> pending{from}; !pending.empty();) {
            const std::size_t node = pending.back();
            pending.pop_back();
            if (std::exchange(is_seen[node], 1) == 0) {
                pending.insert(pending.end(), targets[node].begin(), targets[node].end());
            }
        }
        return is_seen[to] != 0;
    }

    /// False if the link is refused.
    bool relate(std::size_t source, std::size_t target) {
        if (leads(target, source)) {
            return false;
        }
        if (is_exclusive) {
            targets[source].clear();
        }
        targets[source].insert(target);
        return true;
    }

    void isolate(std::size_t node) {
        targets[node].clear();
        for (std::set<std::size_t>& others : targets) {
            others.erase(node);
        }
    }

    bool is_exclusive;
    std::vector<std::set<std::size_t>> targets;
};

bool succeeds(const std::function<void()>& change) {
    try {
        change();
    } catch (const Error& error) {
        REQUIRE(std::string_view(error.what()).find("cycle") != std::string_view::npos);
        return false;
    }
    return true;
}

/// Makes the same random changes to a world and to a `Graph`. Most links join near nodes, which keeps paths long.
class Trial {
public:
    Trial(unsigned seed, bool is_exclusive)
        : random_(seed), nodes_(spawn_shuffled(world_, size, random_)),
          graph_{is_exclusive, std::vector<std::set<std::size_t>>(size)} {
        world_.declare_relation<Needs>({.exclusive = is_exclusive, .acyclic = true});
    }

    /// Says whether it was accepted.
    bool relate() {
        const auto [source, target] = any_pair();
        const bool is_accepted = succeeds([&] { world_.relate<Needs>(nodes_[source], nodes_[target]); });
        REQUIRE(is_accepted == graph_.relate(source, target));
        return is_accepted;
    }

    void unrelate() {
        const std::size_t source = random_() % size;
        if (!graph_.targets[source].empty()) {
            world_.unrelate<Needs>(nodes_[source], nodes_[*graph_.targets[source].begin()]);
            graph_.targets[source].erase(graph_.targets[source].begin());
        }
    }

    /// One death and a few links. If one of those is refused, the dead node is back with its links.
    void apply_batch() {
        Graph changed = graph_;
        const std::size_t dead = random_() % size;
        changed.isolate(dead);
        bool is_legal = true;
        const bool is_accepted = succeeds([&] {
            world_.each([&](Commands& commands) {
                commands.despawn(nodes_[dead]);
                for (int i = 0; i < 4; ++i) {
                    const auto [source, target] = any_pair();
                    commands.relate<Needs>(nodes_[source], nodes_[target]);
                    is_legal = is_legal && (source == dead || target == dead || changed.relate(source, target));
                }
            });
        });
        REQUIRE(is_accepted == is_legal);
        if (is_accepted) {
            graph_ = changed;
            nodes_[dead] = world_.spawn();
        }
    }

    void check_links() const {
        world_.validate();
        for (std::size_t source = 0; source < size; ++source) {
            REQUIRE(world_.targets<Needs>(nodes_[source]).size() == graph_.targets[source].size());
        }
    }

private:
    static constexpr std::size_t size = 300;

    std::pair<std::size_t, std::size_t> any_pair() {
        const std::size_t source = random_() % size;
        return {source, random_() % 6 == 0 ? random_() % size : (source + 1 + (random_() % 2)) % size};
    }

    World world_;
    std::mt19937 random_;
    std::vector<Entity> nodes_;
    Graph graph_;
};

} // namespace

TEST_CASE("a link is refused exactly if a full search finds a way back, through deaths and failed batches") {
    const bool is_exclusive = GENERATE(false, true);
    Trial trial(GENERATE(1U, 2U, 3U), is_exclusive);
    std::size_t refused = 0;
    for (int round = 1; round <= 8000; ++round) {
        refused += trial.relate() ? 0 : 1;
        if (round % (is_exclusive ? 40 : 2) == 0) {
            trial.unrelate();
        }
        if (round % 25 == 0) {
            trial.apply_batch();
        }
    }
    trial.check_links();
    CHECK(refused > 50);
}

// The sizes below would take minutes with a search for each link.

TEST_CASE("a deep acyclic relation is built in shuffled order, directly, in a batch and from a snapshot") {
    std::mt19937 random(4);
    World world;
    world.declare_relation<Needs>({.acyclic = true});
    const std::vector<Entity> nodes = spawn_shuffled(world, 40'000, random);
    std::vector<std::pair<Entity, Entity>> links;
    for (std::size_t i = 1; i < nodes.size(); ++i) {
        links.emplace_back(nodes[i], nodes[i - 1]);
        for (int more = 0; more < 2; ++more) {
            links.emplace_back(nodes[i], nodes[i - 1 - (random() % std::min<std::size_t>(i, 50))]);
        }
    }
    std::ranges::shuffle(links, random);
    const std::span first_half = std::span(links).first(links.size() / 2);
    for (const auto& [source, target] : first_half) {
        world.relate<Needs>(source, target);
    }
    world.each([&](Commands& commands) {
        for (const auto& [source, target] : std::span(links).subspan(first_half.size())) {
            commands.relate<Needs>(source, target);
        }
    });
    test::reload(world);
    CHECK(std::ranges::all_of(links, [&](const auto& link) { return world.related<Needs>(link.first, link.second); }));
    CHECK_REFUSED(world.relate<Needs>(nodes.front(), nodes.back()), "cycle");
}

TEST_CASE("halves of a deep chain of ChildOf change places many times") {
    std::mt19937 random(5);
    World world;
    const std::vector<Entity> ring = spawn_shuffled(world, 100'000, random);
    const auto parent_of = [&](std::size_t i) { return ring[(i + 1) % ring.size()]; };
    std::vector<std::size_t> order(ring.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    std::size_t root = order.back();
    for (const std::size_t i : std::span(order).first(order.size() - 1)) {
        world.relate<ChildOf>(ring[i], parent_of(i));
    }
    // The ring stays open at the root. Each move opens it elsewhere, and closes the old gap.
    for (const std::size_t next : std::span(order).first(40'000)) {
        world.unrelate<ChildOf>(ring[next], parent_of(next));
        world.relate<ChildOf>(ring[root], parent_of(root));
        root = next;
    }
    CHECK_REFUSED(world.relate<ChildOf>(ring[root], parent_of(root)), "cycle");
    world.despawn(ring[root]);
    CHECK(world.count<test::Number>() == 0);
}

} // namespace cycles
