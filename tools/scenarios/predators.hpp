#pragma once

// Prey graze on a shared pasture and hunters chase them. Several hunters may reach one prey in a step: the nearest
// eats.

#include <shoal/kernel/fields.hpp>
#include <shoal/kernel/snapshot.hpp>
#include <shoal/scheduler/schedule.hpp>

#include <cstdint>

namespace shoal::scenarios::predators {

struct Prey {};
struct Hunter {};

struct Energy {
    float amount;
};
SHOAL_FIELDS(Energy, amount);

// Resources that each step totals anew.
struct PreyCount {
    std::uint32_t prey;
};
SHOAL_FIELDS(PreyCount, prey);
struct Kills {
    std::uint32_t prey, claims;
};
SHOAL_FIELDS(Kills, prey, claims);

/// One in ten is a hunter.
void populate(World& world, std::size_t animals);
void add_systems(Schedule& schedule);
/// It also opens the snapshots of release 0.1.0.
SnapshotInfo load(World& world, const std::string& path);

} // namespace shoal::scenarios::predators
