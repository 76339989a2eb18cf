#include "block_tracker.hpp"

#include <shoal/kernel/detail/views/version_view.hpp>

#include <algorithm>
#include <utility>

namespace shoal::detail {

std::span<std::uint64_t> BlockTracker::versions_of(const Storage& storage, const Archetype& archetype) {
    constexpr std::uint64_t never = UINT64_MAX;
    const VersionView versions(storage);
    if (std::exchange(trims_, versions.trims()) != versions.trims()) {
        archetypes_.clear();
    }
    archetypes_.resize(std::max<std::size_t>(archetypes_.size(), archetype.index() + 1));
    Seen& seen = archetypes_[archetype.index()];
    const bool is_forgotten = std::exchange(seen.epoch, epoch_) != epoch_;
    const bool has_new_memory =
        std::exchange(seen.memory_version, archetype.memory_version()) != archetype.memory_version();
    if (is_forgotten || has_new_memory || !versions.has_block_versions(archetype)) {
        seen.versions.clear();
    }
    const std::uint64_t round = archetype.take_touch_round();
    if (std::exchange(seen.touch_round, round) == round && seen.versions.size() == archetype.block_count()) {
        return {};
    }
    seen.versions.resize(archetype.block_count(), never);
    return seen.versions;
}

} // namespace shoal::detail
