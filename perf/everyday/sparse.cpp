// Systems over a sparse component that a tenth of the entities gained, in random order.

#include "everyday/rows.hpp"
#include "everyday/scene.hpp"
#include "timing/simulation.hpp"

#ifdef SHOAL_HAS_ENTT
#include <entt/entity/registry.hpp>
#endif

namespace shoal::bench::everyday {
namespace sparse {
namespace {

constexpr std::uint32_t entity_count = 200'000;
constexpr std::uint32_t pushed_count = entity_count / 10;

struct Pushed {
    float force;
    std::uint32_t age;
};
SHOAL_SPARSE(Pushed);

constexpr auto digest_of = [](const Pushed& pushed, const Position& p) { return digest(pushed.age, p.x, p.y); };

/// Calls `spawn(position)` for every entity, and then `insert(entity, pushed)` for some.
template <std::invocable<Position> Spawn>
void populate(const Spawn& spawn, const auto& insert) {
    std::vector<std::invoke_result_t<Spawn, Position>> entities(entity_count);
    for (std::uint32_t i = 0; i < entity_count; ++i) {
        entities[i] = spawn(position_of(i));
    }
    const std::vector<std::uint32_t> order = shuffled_numbers(entity_count);
    for (std::uint32_t i = 0; i < pushed_count; ++i) {
        insert(entities[order[i]], Pushed{static_cast<float>(i % 4), i});
    }
}

template <const auto& Body>
struct ShoalPushes : Simulation {
    ShoalPushes() {
        populate([this](Position position) { return world.spawn(position); },
                 [this](Entity entity, Pushed pushed) { world.insert(entity, pushed); });
        schedule.add("body", Body);
    }
    [[nodiscard]] std::uint64_t checksum() const { return sum_over(world, digest_of); }
};

#ifdef SHOAL_HAS_ENTT
constexpr auto grow_older = [](Pushed& pushed) { ++pushed.age; };
constexpr auto push = [](const Pushed& pushed, Position& position) { position.y += pushed.force; };

struct EnttPushes {
    entt::registry registry;
    entt::storage<Pushed>& pushes = registry.storage<Pushed>();
    entt::storage<Position>& positions = registry.storage<Position>();

    EnttPushes() {
        populate(
            [this](Position position) {
                const entt::entity entity = registry.create();
                positions.emplace(entity, position);
                return entity;
            },
            [this](entt::entity entity, Pushed pushed) { pushes.emplace(entity, pushed); });
    }
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = 0;
        for (const auto [entity, pushed] : pushes.each()) {
            sum += digest_of(pushed, positions.get(entity));
        }
        return sum;
    }
};

/// A loop over each page of the storage vectorises, and takes half the time of a view.
struct EnttAlone : EnttPushes {
    void step() {
        constexpr std::size_t page = entt::component_traits<Pushed>::page_size;
        for (std::size_t first = 0; first < pushes.size(); first += page) {
            for_each_row(grow_older, std::min(page, pushes.size() - first), pushes.raw()[first / page]);
        }
    }
};

/// Unlike a view, it doesn't check that each entity has a position.
struct EnttJoin : EnttPushes {
    [[gnu::flatten]] void step() {
        for (const auto [entity, pushed] : pushes.each()) {
            push(pushed, positions.get(entity));
        }
    }
};

Comparison alone() {
    ExpectedChecksum expected;
    return {{workload_side<EnttAlone>("entt", expected)},
            {workload_side<ShoalPushes<grow_older>>("shoal", expected)},
            pushed_count,
            "entity"};
}

Comparison join() {
    ExpectedChecksum expected;
    return {{workload_side<EnttJoin>("entt", expected)},
            {workload_side<ShoalPushes<push>>("shoal", expected)},
            pushed_count,
            "entity"};
}
#endif

} // namespace
} // namespace sparse

std::vector<Row> sparse_rows() {
    return {
        {"sparse-alone", "EnTT / Shoal", floor_and_goal(0.3, 1), SHOAL_IF_ENTT(sparse::alone)},
        {"sparse-join", "EnTT / Shoal", floor_and_goal(0.7, 1.5), SHOAL_IF_ENTT(sparse::join)},
    };
}

} // namespace shoal::bench::everyday
