#pragma once

// What the command shows of a scenario's world. None of it changes the world.

#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/settings.hpp>

#include <functional>
#include <optional>

namespace shoal::scenarios {

/// Red, green and blue, each from 0 to 1.
using Colour = std::array<float, 3>;

struct Body {
    Entity entity;
    std::string_view species;
    std::array<double, 3> position;
    Colour colour;
    /// Beside the others.
    float size = 1;
};

using BodyVisitor = std::function<void(const Body&)>;
/// Each is a column's name and a value.
using Statistics = std::vector<std::pair<std::string_view, double>>;

struct View {
    /// The sides of a periodic box that starts at the origin, or 0 on an open axis.
    std::array<double, 3> (*box)(const World& world);
    void (*each_body)(const World& world, const BodyVisitor& visit);
    Statistics (*statistics)(const World& world, const Settings& settings);
    /// For a scenario with births: a bound on the entities that live at once, which is the same at every step.
    double (*most_entities)(const World& world) = nullptr;
    /// What a picture shows behind the bodies at a point, if not the plain background.
    std::optional<Colour> (*ground)(const World& world, double x, double y) = nullptr;
};

extern const View swarm_view;
extern const View particles_view;
extern const View dambreak_view;
extern const View grains_view;
extern const View flock_view;
extern const View predators_view;
extern const View schelling_view;
extern const View wolfsheep_view;
extern const View soma_view;
extern const View station_view;
extern const View fleet_view;

} // namespace shoal::scenarios
