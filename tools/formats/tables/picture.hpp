#pragma once

#include "formats/tables/scene.hpp"

namespace shoal::harness {

/// The bytes of a square PNG file that shows the scene from above.
[[nodiscard]] std::string draw_png(Scene& scene);

/// Throws if the view's ground is no field of a grid.
void check_ground(const World& world, const View& view);

} // namespace shoal::harness
