#pragma once

#include "tiles/staging.hpp"

#include <shoal/kernel/world.hpp>

namespace shoal::test {

/// In a tiled model's `populate`: the most rows that have been on all ranks at once, and those of this rank alone.
inline std::size_t rows_on_rank(const World& world) {
    const detail::Storage& common = detail::storage_of(world);
    const detail::Staging& staging = *common.staging;
    return std::max<std::size_t>(staging.most_common_rows, common.entities.alive_count()) +
           (staging.part != nullptr ? staging.part->entities.alive_count() : 0);
}

} // namespace shoal::test
