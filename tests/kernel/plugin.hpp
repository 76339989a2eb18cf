#pragma once

// A shared library with hidden visibility: it has its own copy of every type's description.

#include <shoal/kernel/world.hpp>

namespace plugin {

/// Uses Name before Position.
[[gnu::visibility("default")]] shoal::Entity spawn_named(shoal::World& world);
[[gnu::visibility("default")]] float sum_of_x(const shoal::World& world);
/// Its `Private` is in an unnamed namespace.
[[gnu::visibility("default")]] void add_private(shoal::World& world, shoal::Entity entity);
/// Its `test::Disputed` has two floats.
[[gnu::visibility("default")]] void add_disputed(shoal::World& world, shoal::Entity entity);

} // namespace plugin
