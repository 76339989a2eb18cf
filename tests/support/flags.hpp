#pragma once

#include "support/components.hpp"

#include <shoal/kernel.hpp>

namespace test {

/// Gives each entity with a Number one tag for each of the low `bits` that is set in it.
inline void spread_over_archetypes(shoal::World& world, unsigned bits) {
    for (unsigned bit = 0; bit < bits; ++bit) {
        const shoal::UntypedValue flag(shoal::ComponentType({.name = "Flag" + std::to_string(bit)}));
        world.each([&](shoal::Entity entity, const Number& number, shoal::Commands& commands) {
            if (((number.value >> bit) & 1U) != 0) {
                commands.insert(entity, flag);
            }
        });
    }
}

} // namespace test
