#include "source_rows.hpp"

#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/kernel/markers.hpp>

#include <utility>

namespace shoal::detail {

bool SourceRows::is_current(const Storage& storage) const noexcept {
    return filter_.newer.empty() && version_ == VersionView(storage).structure();
}

void SourceRows::update(const Storage& storage, ReaderHistory history) {
    const bool only_excludes = filter_.required.empty() && !filter_.selects_rows();
    version_ = 0;
    first_blocks_.resize(std::max(first_blocks_.size(), RowView(storage).archetype_count()),
                         only_excludes ? 0 : not_found);
    only_excludes ? find_excluded(storage) : find_matching(storage, history);
    version_ = VersionView(storage).structure();
}

void SourceRows::clear_marks(std::uint32_t unmarked) noexcept {
    for (const std::uint32_t index : std::exchange(marked_, {})) {
        first_blocks_[index] = unmarked;
    }
}

void SourceRows::mark(const Archetype& archetype, std::uint32_t first_block) {
    marked_.push_back(archetype.index());
    first_blocks_[archetype.index()] = first_block;
}

void SourceRows::find_excluded(const Storage& storage) {
    const std::span<const TypeInfo* const> excluded = filter_.excluded;
    // The last exclusion is the implied one of entities that are switched off.
    for (std::size_t i = exclusions_.size(); i < excluded.size() + (filter_.includes_off ? 0 : 1); ++i) {
        Exclusion exclusion;
        exclusion.filter.required = {i < excluded.size() ? excluded[i] : &type_info_of<SwitchedOff>};
        exclusion.filter.includes_off = true;
        exclusions_.push_back(std::move(exclusion));
    }
    clear_marks(0);
    size_ = RowView(storage).entities().alive_count();
    for (auto& [filter, match] : exclusions_) {
        match.update(storage, filter);
        for (const MatchedArchetype& matched : match.archetypes()) {
            if (first_blocks_[matched.archetype->index()] != not_found) {
                mark(*matched.archetype, not_found);
                size_ -= matched.archetype->size();
            }
        }
    }
}

void SourceRows::find_matching(const Storage& storage, ReaderHistory history) {
    match_.update(storage, filter_);
    if (marked_shape_ != match_.shape_version()) {
        clear_marks(not_found);
        for (const MatchedArchetype& matched : match_.archetypes()) {
            mark(*matched.archetype, static_cast<std::uint32_t>(matched.first_block));
        }
        if (!filter_.selects_rows()) {
            blocks_ = {};
            for (std::uint32_t block = 0; block < match_.block_count(); ++block) {
                blocks_.push_back(block);
            }
        }
        marked_shape_ = match_.shape_version();
    }
    if (!filter_.selects_rows()) {
        size_ = match_.row_count();
        return;
    }
    const Since since(history, storage, filter_, match_);
    selector_.update(storage, filter_, match_);
    size_ = 0;
    // Only the listed blocks have a mask that is not empty.
    for (const std::uint32_t block : std::exchange(blocks_, {})) {
        masks_[block] = {};
    }
    masks_.resize(match_.block_count());
    selector_.visit_live(match_, 0, match_.block_count(), since,
                         [&](const MatchedArchetype& matched, std::size_t block) {
                             if (const RowMask mask = selector_.select(matched, block, since); !mask.none()) {
                                 blocks_.push_back(static_cast<std::uint32_t>(matched.first_block + block));
                                 masks_[matched.first_block + block] = mask;
                                 size_ += mask.count();
                             }
                         });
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
