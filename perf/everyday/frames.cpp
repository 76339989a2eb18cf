// Whole frames of seven systems that fit the cache.

#include "everyday/rows.hpp"
#include "everyday/scene.hpp"
#include "everyday/skirmish.hpp"
#include "peers/plain_loops.hpp"
#include "peers/swarm_frame.hpp"
#include "timing/simulation.hpp"

namespace shoal::bench::everyday {
namespace frames {
namespace {

using namespace skirmish;

constexpr std::uint32_t entity_count = 65'536;

template <class AnyWorld>
std::uint64_t checksum_of(const AnyWorld& world) {
    return sum_over(world,
                    [](const Tile& tile, const Dice& dice, const Mind& mind) {
                        return digest(tile.x, tile.y, dice.state, mind.mood, mind.patience);
                    }) +
           sum_over(world, [](const Dice& dice, const Health& health, const Sprite& sprite) {
               return digest(dice.state, health.points, health.status, sprite.glyph);
           });
}

struct ShoalSkirmish : Simulation {
    ShoalSkirmish() {
        populate(entity_count, [this](const auto&... components) { world.spawn(components...); });
        int number = 0;
        std::apply([&](const auto&... bodies) { (schedule.add(std::to_string(++number), bodies), ...); }, systems);
    }
    [[nodiscard]] std::uint64_t checksum() const { return checksum_of(world); }
};

#ifdef SHOAL_HAS_FLECS
template <FlecsLoop Loop>
struct FlecsSkirmish {
    flecs::world world;
    std::vector<std::function<void()>> frame;

    FlecsSkirmish() {
        populate(entity_count, [this]<class... Types>(const Types&... components) {
            const ecs_entity_t entity = ecs_new(world);
            (FlecsComponent<Types>(world).insert(entity, components), ...);
        });
        std::apply([this](const auto&... bodies) { frame = {flecs_system<Loop>(world, bodies)...}; }, systems);
    }
    void step() {
        for (const std::function<void()>& system : frame) {
            system();
        }
    }
    [[nodiscard]] std::uint64_t checksum() const { return checksum_of(world); }
};

Comparison skirmish_against_flecs() {
    return against_flecs_loops<FlecsSkirmish, ShoalSkirmish>(entity_count, "entity");
}
#endif

Comparison swarm_against_columns() {
    constexpr std::size_t entities = 16'384;
    return {{peer_swarm_side<ArraysOfFields, entities>("loops")}, {shoal_swarm_side(entities)}, entities, "entity"};
}

} // namespace
} // namespace frames

std::vector<Row> frames_rows() {
    return {
        {"frame-branchy", flecs_over_shoal, floor_and_goal(0.9, 1.5), SHOAL_IF_FLECS(frames::skirmish_against_flecs)},
        {"frame-columns", "one array per field / Shoal", floor_and_goal(0.8, 1.1), frames::swarm_against_columns},
    };
}

} // namespace shoal::bench::everyday
