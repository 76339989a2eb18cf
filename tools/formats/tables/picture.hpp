#pragma once

#include "formats/tables/scene.hpp"

namespace shoal::harness {

/// The bytes of a square PNG file that shows the scene from above.
[[nodiscard]] std::string draw_png(Scene& scene);

/// Whether the view may have this field of a grid as its ground. The first that it may have is the one.
[[nodiscard]] bool may_be_ground(const View& view, std::string_view name, std::string_view path) noexcept;

/// Throws if the view's ground is no field of a grid.
void check_ground(const World& world, const View& view);

} // namespace shoal::harness
