#pragma once

// Ships belong to a faction and are docked to a planet, which a faction rules. A ship at an ally's planet pays into its
// treasury. Some ships sail on in each step, and now and then an alliance shifts.

#include <shoal/query/query_terms.hpp>
#include <shoal/scheduler/schedule.hpp>

namespace shoal::scenarios::fleet {

struct Ship {};
struct Planet {};
struct Faction {};

struct BelongsTo {};
struct DockedTo {};
struct RuledBy {};
struct AlliedTo {};

struct Cargo {
    float worth;
};
SHOAL_FIELDS(Cargo, worth);
struct Treasury {
    double gold;
};
SHOAL_FIELDS(Treasury, gold);

struct Galaxy {
    std::vector<Entity> factions;
    std::vector<Entity> planets;
    friend void shoal_serialize(Archive& archive, Galaxy& galaxy) { archive(galaxy.factions, galaxy.planets); }
};

inline constexpr std::size_t faction_count = 32;

/// As many as make up `ships` ships, a tenth as many planets, and the factions.
[[nodiscard]] constexpr std::size_t entities_for(std::size_t ships) noexcept {
    return ships + (ships / 10) + faction_count;
}

/// Its sources are `ship`, `faction`, `planet` and `ruler`.
[[nodiscard]] QueryTerms docked_with_allies();

void populate(World& world, std::size_t entities);
void add_systems(Schedule& schedule);

} // namespace shoal::scenarios::fleet
