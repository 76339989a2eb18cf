#pragma once

// The world that a tiled model's `populate` fills. Every rank makes the same calls on it. The rows of a `spawn_many`
// are **shared** out: each rank keeps only its part of them, in a second world. All else is common to the ranks.

#include <shoal/kernel/entity.hpp>

#include <memory>
#include <vector>

namespace shoal::detail {

class Storage;

struct Staging {
    /// The slots from `first_slot` on have ids that are greater by `offset`.
    struct Stretch {
        std::uint64_t first_slot;
        std::uint64_t offset;
    };

    /// The key that a plain world would have given.
    [[nodiscard]] Entity key_of(Entity entity) const noexcept;

    std::uint32_t rank = 0;
    std::uint32_t ranks = 1;
    /// This rank's part of the shared rows. Null if none are to be shared.
    std::shared_ptr<Storage> part;
    /// How many there are on all ranks.
    std::uint64_t shared_rows = 0;
    std::vector<Stretch> stretches;
    /// Something has looked for rows that are elsewhere, so `populate` must run again and share none.
    bool needs_all_rows = false;
};

} // namespace shoal::detail
