#pragma once

// What a world holds, in the order in which a snapshot lists it. That order follows from the world's state alone, so
// equal worlds give equal files.

#include "manifest.hpp"

namespace shoal::detail {

struct Census {
    Manifest manifest;
    /// By their number in the manifest, which is by name.
    std::vector<TypeId> types;
};

[[nodiscard]] Census take_census(const Storage& storage, const SnapshotNotes& notes);

/// Making the links again in this order gives every entity's lists, at both ends, the order that they have.
[[nodiscard]] std::vector<LinkId> links_by_age(const Storage& storage, const LinkTable& table);

} // namespace shoal::detail
