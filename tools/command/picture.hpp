#pragma once

#include "scenarios/views.hpp"

namespace shoal::command {

/// Wraps a position into the box, on each axis whose side is not 0.
[[nodiscard]] std::array<double, 3> in_box(std::array<double, 3> position, const std::array<double, 3>& box);

/// The bytes of a square PNG file that shows the bodies from above.
[[nodiscard]] std::string draw_png(const scenarios::View& view, const World& world);

} // namespace shoal::command
