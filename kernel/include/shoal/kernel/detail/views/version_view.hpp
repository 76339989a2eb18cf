#pragma once

// The counters by which a cache above the kernel, such as a spatial index, finds out what has changed in its world.

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/detail/ticks/readers.hpp>
#include <shoal/kernel/detail/types/type_info.hpp>

#include <cstdint>

namespace shoal::detail {

class Archetype;
class Storage;

class VersionView {
public:
    explicit VersionView(const Storage& storage) noexcept : storage_(&storage) {}

    /// Changes whenever a row is added, removed or moved.
    [[nodiscard]] std::uint64_t structure() const noexcept;
    /// Changes whenever archetypes are dropped or renumbered.
    [[nodiscard]] std::uint64_t trims() const noexcept;
    /// Changes whenever a value or a link of the type may have been written, once `count_writes` has been called.
    [[nodiscard]] std::uint64_t writes(const TypeInfo& type) const;

    /// Whether writes to the type advance the versions of the blocks that they reach. See `count_block_writes`.
    [[nodiscard]] bool has_block_versions(const TypeInfo& type) const;
    /// False for the archetypes of resources, which are written in ways that advance no block's version.
    [[nodiscard]] bool has_block_versions(const Archetype& archetype) const noexcept;

    /// Describes a reader outside any system who has seen all changes up to `tick`. Throws if the world has not
    /// reached that tick, or does not detect these kinds of change to the type.
    [[nodiscard]] ReaderHistory history_since(ChangeTick tick, const TypeInfo& type, Detect kinds) const;

private:
    const Storage* storage_;
};

/// Starts the type's write version.
void count_writes(Storage& storage, const TypeInfo& type);
/// Starts the type's write version and, unless rows are being visited, its versions per block.
void count_block_writes(Storage& storage, const TypeInfo& type);
/// Advances the type's write version.
void note_write_to(Storage& storage, const TypeInfo& type);

} // namespace shoal::detail
