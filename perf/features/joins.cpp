// Queries that join entities through their links.

#include "features/rows.hpp"
#include "scenarios/fleet.hpp"

#include <shoal/shoal.hpp>

#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>

namespace shoal::bench::features {
namespace joins {
namespace {

namespace fleet = scenarios::fleet;

constexpr std::size_t ship_count = 1'000'000;

/// A tuple's share of a checksum. It depends on each of the three numbers, and on their order.
constexpr std::uint64_t mixed(std::uint64_t a, std::uint64_t b, std::uint64_t c) noexcept {
    return (a * b) + (a ^ (c << 1U));
}

std::shared_ptr<World> fleet_world() {
    const auto world = std::make_shared<World>(1);
    fleet::populate(*world, fleet::entities_for(ship_count));
    return world;
}

/// The fleet's links as arrays of entity indices. Factions, planets and ships were spawned in that order.
struct FleetArrays {
    explicit FleetArrays(const World& world) : first_ship(static_cast<std::uint32_t>(world.count() - ship_count)) {
        world.each([&](With<fleet::Ship>, TargetsOf<fleet::BelongsTo> faction, TargetsOf<fleet::DockedTo> planet) {
            faction_of.push_back(faction.first().index);
            planet_of.push_back(planet.first().index);
        });
        ruler_of.resize(first_ship);
        world.each([&](Entity planet, With<fleet::Planet>, TargetsOf<fleet::RuledBy> ruler) {
            ruler_of[planet.index] = ruler.first().index;
        });
        world.each([&](Entity faction, With<fleet::Faction>, TargetsOf<fleet::AlliedTo> allies) {
            std::ranges::for_each(allies, [&](Entity ally) { is_allied[faction.index][ally.index] = true; });
        });
    }

    [[nodiscard]] std::uint64_t checksum() const noexcept {
        std::uint64_t sum = 0;
        for (std::uint32_t ship = 0; ship < faction_of.size(); ++ship) {
            if (const std::uint32_t ruler = ruler_of[planet_of[ship]]; is_allied[faction_of[ship]][ruler]) {
                sum += mixed(first_ship + ship, planet_of[ship], ruler + (faction_of[ship] << 5U));
            }
        }
        return sum;
    }

    std::uint32_t first_ship;
    std::vector<std::uint32_t> faction_of;
    std::vector<std::uint32_t> planet_of;
    std::vector<std::uint32_t> ruler_of;
    std::array<std::array<bool, fleet::faction_count>, fleet::faction_count> is_allied{};
};

std::function<std::uint64_t()> fleet_checksum(const QueryTerms& terms, const std::shared_ptr<World>& world) {
    return
        [world,
         query = terms.query().select<Entity>("ship").select<Entity>("faction").select<Entity>("planet").select<Entity>(
             "ruler")] {
            std::uint64_t sum = 0;
            query.on(*world).each([&](Entity ship, Entity faction, Entity planet, Entity ruler) {
                sum += mixed(ship.index, planet.index, ruler.index + (faction.index << 5U));
            });
            return sum;
        };
}

Comparison join() {
    const auto world = fleet_world();
    ExpectedChecksum sum;
    return {
        {checked_side("shoal", sum, fleet_checksum(fleet::docked_with_allies(), world))},
        {checked_side("arrays", sum, [arrays = std::make_shared<FleetArrays>(*world)] { return arrays->checksum(); })},
        ship_count,
        "ship"};
}

/// Six orders of the same terms. Each starts from a different term, and every other one goes backwards.
Comparison join_orders() {
    std::array<std::string, 6> terms{"Ship($ship)",     "BelongsTo($ship, $faction)", "DockedTo($ship, $planet)",
                                     "Planet($planet)", "RuledBy($planet, $ruler)",   "AlliedTo($faction, $ruler)"};
    const auto world = fleet_world();
    ExpectedChecksum sum;
    Comparison comparison{{}, {}, ship_count, "ship"};
    for (std::size_t order = 0; order < terms.size(); ++order) {
        std::string text;
        for (std::size_t i = 0; i < terms.size(); ++i) {
            text.append(i == 0 ? "" : ", ")
                .append(terms[(order + (order % 2 == 0 ? i : terms.size() - i)) % terms.size()]);
        }
        comparison.denominator.push_back(checked_side("order-" + std::to_string(order), sum,
                                                      fleet_checksum(QueryTerms::parse(text, *world), world)));
    }
    return comparison;
}

struct Edge {};
using Edges = std::vector<std::array<std::uint32_t, 2>>;

/// Each edge leads to the higher number, so each triangle comes once.
class Network {
public:
    explicit Network(const Edges& edges) {
        for (const auto [from, to] : edges) {
            while (nodes_.size() <= to) {
                nodes_.push_back(world_.spawn());
            }
            world_.relate<Edge>(nodes_[from], nodes_[to]);
        }
    }

    [[nodiscard]] Matches<Entity, Entity, Entity> triangles(const LoopRunner& runner) const {
        return query_.on(world_, runner);
    }

    [[nodiscard]] std::uint64_t visit_triangles() const {
        std::uint64_t sum = 0;
        triangles({}).each([&](Entity a, Entity b, Entity c) { sum += mixed(a.index, b.index, c.index); });
        return sum;
    }

private:
    World world_;
    std::vector<Entity> nodes_;
    Query<Entity, Entity, Entity> query_ = QueryTerms()
                                               .related<Edge>("a", "b")
                                               .related<Edge>("b", "c")
                                               .related<Edge>("a", "c")
                                               .query()
                                               .select<Entity>("a")
                                               .select<Entity>("b")
                                               .select<Entity>("c");
};

class SortedLists {
public:
    explicit SortedLists(Edges edges) {
        std::ranges::sort(edges);
        edges.erase(std::ranges::unique(edges).begin(), edges.end());
        starts_.resize(std::ranges::max(edges, {}, [](const auto& edge) { return edge[1]; })[1] + 2);
        for (const auto [from, to] : edges) {
            ++starts_[from + 1];
            targets_.push_back(to);
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    }

    [[nodiscard]] std::uint64_t visit_triangles() const noexcept {
        std::uint64_t sum = 0;
        for (std::uint32_t a = 0; a + 1 < starts_.size(); ++a) {
            for (std::uint32_t edge = starts_[a]; edge < starts_[a + 1]; ++edge) {
                const std::uint32_t b = targets_[edge];
                // All of b's targets are above b, so a's list is merged from there on.
                for (std::uint32_t i = edge + 1, j = starts_[b]; i < starts_[a + 1] && j < starts_[b + 1];) {
                    if (targets_[i] < targets_[j]) {
                        ++i;
                    } else if (targets_[j] < targets_[i]) {
                        ++j;
                    } else {
                        sum += mixed(a, b, targets_[i]);
                        ++i;
                        ++j;
                    }
                }
            }
        }
        return sum;
    }

private:
    std::vector<std::uint32_t> starts_;
    std::vector<std::uint32_t> targets_;
};

std::filesystem::path friendships_file() {
    return std::filesystem::path(SHOAL_DATA_DIR) / "graphs/facebook_combined.txt";
}

Comparison triangles() {
    Edges edges;
    std::ifstream file(friendships_file());
    for (std::uint32_t from = 0, to = 0; file >> from >> to;) {
        edges.push_back({from, to});
    }
    ExpectedChecksum sum;
    const auto lists = std::make_shared<SortedLists>(edges);
    return {{checked_side("merge", sum, [lists] { return lists->visit_triangles(); })},
            {checked_side("shoal", sum,
                          [network = std::make_shared<Network>(edges)] { return network->visit_triangles(); })},
            static_cast<double>(edges.size()),
            "edge"};
}

/// Degrees follow a power law, and the lowest numbers are the hubs: the first 256 nodes start most of the work.
Edges skewed_edges() {
    Random random(1, "skewed");
    const auto any_node = [&] { return static_cast<std::uint32_t>(50'000 * std::pow(random.uniform(0.0, 1.0), 3)); };
    Edges edges;
    while (edges.size() < 500'000) {
        if (const auto [from, to] = std::minmax({any_node(), any_node()}); from != to) {
            edges.push_back({from, to});
        }
    }
    return edges;
}

Comparison triangles_on_threads() {
    const Edges edges = skewed_edges();
    ExpectedChecksum sum;
    const auto side_on = [&](const std::string& name, std::size_t threads) {
        const auto network = std::make_shared<Network>(edges);
        return checked_side(name, sum, [network, executor = std::make_shared<Executor>(Settings{.threads = threads})] {
            const auto term = [](Entity a, Entity b, Entity c) { return mixed(a.index, b.index, c.index); };
            return network->triangles(*executor).sum(term);
        });
    };
    return one_thread_over_two(side_on, 1, "query");
}

} // namespace
} // namespace joins

std::vector<Row> joins_rows() {
    using namespace joins;
    return {
        {"join", "Shoal / plain index arrays", at_most(4), join},
        {"join-order", "slowest order of terms / fastest", at_most(1.2), join_orders},
        {"triangles", "a merge by hand / Shoal", at_least(1.3),
         std::filesystem::exists(friendships_file()) ? triangles : nullptr},
        {"join-threads", "one thread / two", at_least(1.4), triangles_on_threads},
    };
}

} // namespace shoal::bench::features
