#include "source_rows.hpp"

#include <shoal/kernel/detail/views/row_view.hpp>

#include <numeric>

namespace shoal::detail {

SourceRows::SourceRows(const Storage& storage, const RowFilter& filter, ReaderHistory history)
    : first_blocks_(RowView(storage).archetype_count(), not_found) {
    match_.update(storage, filter);
    for (const MatchedArchetype& matched : match_.archetypes()) {
        first_blocks_[matched.archetype->index()] = static_cast<std::uint32_t>(matched.first_block);
    }
    if (!filter.selects_rows()) {
        size_ = match_.row_count();
        blocks_.resize(filter.required.empty() ? 0 : match_.block_count());
        std::iota(blocks_.begin(), blocks_.end(), 0);
        return;
    }
    const Since since(history, storage, filter, match_);
    RowSelector selector;
    selector.update(storage, filter, match_);
    masks_.resize(match_.block_count());
    for (const MatchedArchetype& matched : match_.archetypes()) {
        const auto live = [&](std::size_t first, std::size_t count) {
            return selector.live_blocks(matched, first, count, since);
        };
        for_each_live_block(0, matched.archetype->block_count(), live, [&](std::size_t block) {
            const RowMask& mask = masks_[matched.first_block + block] = selector.select(matched, block, since);
            if (!mask.none()) {
                size_ += mask.count();
                blocks_.push_back(static_cast<std::uint32_t>(matched.first_block + block));
            }
        });
    }
}

std::size_t SourceRows::list(std::size_t block, std::uint32_t* indices) const noexcept {
    std::size_t count = 0;
    match_.visit(block, block + 1, [&](const MatchedArchetype& matched, std::size_t own_block) {
        const std::span<const Entity> entities = matched.archetype->entities_in(own_block);
        if (masks_.empty()) {
            // A block's handles don't always follow the last block's.
            const std::size_t ahead = std::min(own_block + 2, matched.archetype->block_count() - 1);
            for (std::size_t row = 0; row < block_rows; row += cache_line / sizeof(Entity)) {
                fetch_soon(matched.archetype->entities_in(ahead).data() + row);
            }
            std::ranges::transform(entities, indices, &Entity::index);
            count = entities.size();
        } else {
            masks_[block].for_each([&](std::size_t row) { indices[count++] = entities[row].index; });
        }
    });
    return count;
}

} // namespace shoal::detail
