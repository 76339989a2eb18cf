#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/spatial/detail/index/seen_blocks.hpp>

namespace shoal::detail {

void SeenBlocks::forget() noexcept { archetypes_.clear(); }

std::span<std::uint64_t> SeenBlocks::versions_of(const Storage& storage, const Archetype& archetype) {
    constexpr std::uint64_t never = UINT64_MAX;
    const VersionView versions(storage);
    if (std::exchange(trims_, versions.trims()) != versions.trims()) {
        forget();
    }
    archetypes_.resize(RowView(storage).archetype_count());
    Seen& seen = archetypes_[archetype.index()];
    // A resource is written in ways that move no version.
    if (std::exchange(seen.memory_version, archetype.memory_version()) != archetype.memory_version() ||
        !versions.has_block_versions(archetype)) {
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
