#pragma once

// How a world is shown in pictures, XYZ and VTKHDF. Components and fields are named as the columns of a table are:
// "Velocity", "Health.state".

#include <shoal/kernel/world.hpp>

#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

namespace shoal::harness {

/// Red, green and blue, each from 0 to 1.
using Colour = std::array<float, 3>;

/// A colour on the wheel, so many turns from red.
[[nodiscard]] inline Colour hue(double turns) {
    const auto part = [turns](double third) {
        return static_cast<float>(0.6 + (0.4 * std::cos(2 * std::numbers::pi * (turns - (third / 3)))));
    };
    return {part(0), part(1), part(2)};
}

/// One entity as it is shown.
struct Body {
    Entity entity;
    std::string_view kind;
    std::array<double, 3> position;
    Colour colour;
    /// Beside the others. With 0 it is left out of pictures and XYZ.
    float size;
};

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
struct Kind {
    std::string name;
    /// A component that its entities have, or a field that is not 0 in them. If this is empty, any entity will do.
    std::string column{};
    Colour colour{0.4F, 0.7F, 1};
    float size = 1;
};

struct View {
    /// By default, a component with an x and a y.
    std::string position{};
    /// An entity is of the first of these that fits. By default it is named after its tags, and each set of components
    /// has a colour.
    std::vector<Kind> kinds{};
    /// A field, or a component for its length, which is shown from blue to orange.
    std::string colour{};
    /// The values for blue and for orange. By default, the least and the greatest.
    std::array<double, 2> range{};
    /// A component whose direction is shown on the colour wheel.
    std::string heading{};
    /// A field that each body's size is multiplied by.
    std::string size{};
    /// A field of a `GridField`'s value, which is shown behind the bodies. By default, the first.
    std::string ground{};
    /// For its least value and for its greatest.
    std::array<Colour, 2> ground_colours{{{0.04F, 0.05F, 0.09F}, {0.1F, 0.42F, 0.42F}}};
    /// The sides of a periodic box that starts at the origin, or 0 on an open axis.
    std::function<std::array<double, 3>(const World&)> box{};
    /// Has the last word on each body.
    std::function<void(const World&, Body&)> adjust{};
};
// NOLINTEND(readability-redundant-member-init)

} // namespace shoal::harness
