// People wander over a square, pass on an infection to those nearby, and recover.

#include <shoal/harness.hpp>

using namespace shoal;

// Components are plain structs. The macro stores each field as a column, and gives it a name in files.
struct Position {
    float x, y;
};
SHOAL_FIELDS(Position, x, y);
struct Susceptible {};
struct Infected {
    int days;
};
SHOAL_FIELDS(Infected, days);
struct Recovered {};

// These are the defaults, which --set and --sweep change.
struct Disease {
    float contagion = 0.2F;
    int duration = 10;
    float mobility = 0.5F;
};
SHOAL_FIELDS(Disease, contagion, duration, mobility);

struct Cases {
    int today;
};
SHOAL_FIELDS(Cases, today);

struct Town {
    float side;
};
// An index follows its entities by itself.
using Carriers = SpatialIndex<Position, With<Infected>>;

namespace {

void populate(World& world, std::size_t people) {
    const float side = std::sqrt(static_cast<float>(people));
    world.insert_resource(Town{side});
    world.insert_resource(Carriers({.reach = 1})); // The furthest lookup, which --tiles and mpirun need.
    Random random(world.seed(), "start");
    for (std::size_t i = 0; i < people; ++i) {
        const Position place{random.uniform(0.0F, side), random.uniform(0.0F, side)};
        i % 2000 == 0 ? world.spawn(place, Infected{0}) : world.spawn(place, Susceptible{});
    }
}

// A system's parameters choose its rows, and tell the schedule what may run at once.
void add_systems(Schedule& schedule) {
    schedule.add("wander", [](Position& at, Random random, Res<Disease> disease, Res<Town> town) {
        at.x = std::clamp(at.x + (disease->mobility * random.normal()), 0.0F, town->side);
        at.y = std::clamp(at.y + (disease->mobility * random.normal()), 0.0F, town->side);
    });
    schedule.add("catch", [](Entity self, const Position& at, With<Susceptible>, const Carriers& carriers,
                             Random random, Res<Disease> disease, Reduce<Cases> cases, Commands& commands) {
        bool is_caught = false;
        carriers.within(at, 1.0F, [&](Entity) { is_caught = is_caught || random.chance(disease->contagion); });
        if (is_caught) {
            commands.remove<Susceptible>(self); // Commands are applied at the end of the step.
            commands.insert(self, Infected{0});
            cases.add({1});
        }
    });
    schedule.add("recover", [](Entity self, Infected& infected, Res<Disease> disease, Commands& commands) {
        if (++infected.days >= disease->duration) {
            commands.remove<Infected>(self);
            commands.insert(self, Recovered{});
        }
    });
}

} // namespace

int main(int argc, char** argv) {
    const harness::View view{.kinds = {{"Infected", "Infected", {1, 0.35F, 0.2F}, 1.3F},
                                       {"Recovered", "Recovered", {0.3F, 0.8F, 0.6F}},
                                       {"Susceptible", "", {0.3F, 0.4F, 0.7F}}}};
    return harness::run(argc, argv,
                        {.name = "outbreak",
                         .populate = populate,
                         .add_systems = add_systems,
                         .parameters = Disease{},
                         .statistics = harness::types<Cases>(),
                         .view = view});
}
