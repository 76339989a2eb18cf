#include "harness/village.hpp"

namespace village {
namespace {

using namespace shoal;

void populate(World& world, std::size_t people) {
    world.insert_resource(Ground({.cells = {6, 4}, .edges = {GridEdge::periodic, GridEdge::periodic}}));
    world.insert_resource(Search{0});
    world.set_hook([](OnAdd<Lost> event) {
        event.world.modify<Search>(event.world.resource_entity<Search>(), [](Search& search) { ++search.missing; });
    });
    Random random(world.seed(), "village");
    Entity last;
    for (std::size_t i = 0; i < people; ++i) {
        last = world.spawn(Position{random.uniform(), random.uniform()}, Velocity{random.normal<double>(), 1},
                           Name{"=villager, no. " + std::to_string(i), 7}, Friend{last});
        if (i % 3 == 0) {
            world.insert(last, Elder{}, Fever{random.uniform()}, Purse{{1, 255}, -9, true});
        }
    }
}

void add_systems(Schedule& schedule) {
    schedule.add("walk", [](Entity self, Position& at, const Velocity& velocity, Res<Rules> rules, Random random,
                            Reduce<Travel> travel, DepositInto<Ground> ground, Commands& commands) {
        const float stride = rules->pace * random.uniform();
        at = {at.x + (stride * static_cast<float>(velocity.x)), at.y + (stride * static_cast<float>(velocity.y))};
        travel.add({stride});
        ground.add(at, {stride});
        if (random.chance(0.05)) {
            commands.insert(self, Lost{});
        }
    });
    schedule.add("age", [](Name& name, Res<Rules> rules) {
        if (++name.age == rules->fails_at) {
            throw std::runtime_error("too old");
        }
    });
}

} // namespace

const harness::Model& model() {
    static const harness::Model village{.name = "village",
                                        .populate = populate,
                                        .add_systems = add_systems,
                                        .entities = 20,
                                        .parameters = Rules{},
                                        .statistics = harness::types<Travel, Search>(),
                                        .types = harness::types<Lost>()};
    return village;
}

test::CommandResult run(std::vector<std::string> arguments) {
    std::ostringstream out;
    std::ostringstream errors;
    const int status =
        harness::execute({[](Simd) { return model(); }, compiled_simd}, std::move(arguments), out, errors);
    return {status, out.str(), errors.str()};
}

nlohmann::json run_for_json(std::vector<std::string> arguments) {
    arguments.emplace_back("--json");
    const test::CommandResult result = run(std::move(arguments));
    INFO(result.errors);
    REQUIRE(result.status == 0);
    return nlohmann::json::parse(result.out);
}

} // namespace village
