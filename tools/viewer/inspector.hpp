#pragma once

// One entity or resource as JSON, for a person to read. Values are read in place, and long ones are cut short.

#include "viewer/messages.hpp"

#include <shoal/kernel/world.hpp>

namespace shoal::harness {

/// It is text, since a page's numbers end at 2^53.
[[nodiscard]] std::string id_text(const World& world, Entity entity);

/// Each has a `name`, a `text`, and an `entity` if it refers to one. The entity must have the component.
[[nodiscard]] ViewerJson describe_fields(const World& world, Entity entity, const ComponentType& type);

/// Its `components`, and its `links` at both ends. It may be a resource's.
[[nodiscard]] ViewerJson describe_entity(const World& world, Entity entity);

} // namespace shoal::harness
