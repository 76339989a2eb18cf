#pragma once

// Finding where two runs that should agree have come apart.

#include <shoal/kernel/world.hpp>

#include <map>
#include <optional>
#include <string>

namespace shoal {

/// Each type's share of `world.hash()`, by its name. Types that have no values and no links are left out.
[[nodiscard]] std::map<std::string, std::uint64_t> hash_by_type(const World& world, const LoopRunner& runner = {});

struct WorldDifference {
    Entity entity;
    /// Empty if the entity lives in only one of the worlds.
    std::string type;
    /// A path such as `position.x`. It is empty if only one has the type, or if the type has no members.
    std::string field;
    /// What each world has there.
    std::string first;
    std::string second;
};

/// Compares all that the hash covers. Entities are taken by their index, and then types by their name.
[[nodiscard]] std::optional<WorldDifference> first_difference(const World& first, const World& second);
/// The same for two snapshots' files, with no need of their types.
[[nodiscard]] std::optional<WorldDifference> first_difference(const std::string& first, const std::string& second);

[[nodiscard]] std::string to_string(const WorldDifference& difference);

} // namespace shoal
