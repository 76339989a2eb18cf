#pragma once

#include "storage/storage.hpp"

namespace shoal::detail {

/// Entities that have been taken out of a world in bulk, with all their components, to be appended to that world or to
/// another. Their rows move column by column. Links and observers are no part of a row, and end as in a despawn.
class RowPack {
public:
    /// The entities die as in one batch, but take no others along. Throws if one is dead, is named twice or holds a
    /// resource, and then changes nothing. If a listener throws, the pack is still filled.
    void take(Storage& storage, std::span<const Entity> entities);

    /// Spawns the entities and empties the pack. Returns their new handles, in the order in which they were taken. An
    /// `Entity` in their values that names one of them is translated, and any other stays as it is.
    std::vector<Entity> append_to(Storage& storage);

private:
    TypeRegistry types_;
    /// One for each archetype that gave rows, and one for each sparse set that did.
    std::vector<std::unique_ptr<Archetype>> tables_;
    std::vector<Entity> old_handles_;
};

} // namespace shoal::detail
