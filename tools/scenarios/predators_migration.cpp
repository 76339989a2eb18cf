// In release 0.1.0 the prey settled the claims on it, by messages. None was left unread at the end of a step.

#include "scenarios/predators.hpp"

namespace shoal::scenarios::predators {

// Those snapshots name these types.
struct Claim {
    Entity hunter;
    float distance_squared;
};
struct Meal {};
struct Meals {
    std::uint32_t eaten;
};
SHOAL_FIELDS(Meals, eaten);

SnapshotInfo load(World& world, const std::string& path) {
    SnapshotInfo info = load_snapshot<Claim, Meal, Meals>(world, path);
    if (info.format_version == 1) {
        Schedule retired;
        retired.add("be caught", [] {});
        retired.detach(world);
    }
    return info;
}

} // namespace shoal::scenarios::predators
