#pragma once

#include <shoal/kernel.hpp>

#include <vector>

namespace test {

using Entities = std::vector<shoal::Entity>;

/// The entities that a body with these parameters visits, in order.
template <class... Parameters>
Entities visited(shoal::World& world, shoal::ChangeTick since = {}) {
    Entities found;
    world.each_since(since, [&](shoal::Entity entity, Parameters...) { found.push_back(entity); });
    return found;
}

inline Entities spawn_all(shoal::World& world, std::size_t count, const auto& make) {
    Entities entities(count);
    world.spawn_many(count, make, entities);
    return entities;
}

} // namespace test
