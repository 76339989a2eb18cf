#include <shoal/kernel/detail/tiles/tiling.hpp>
#include <shoal/kernel/detail/views/version_view.hpp>
#include <shoal/spatial/detail/upkeep/member_rows.hpp>

#include <cstring>
#include <numeric>

namespace shoal::detail {

void MemberBlock::copy_cells(ComponentView component, std::size_t field, std::byte* cells) const noexcept {
    const std::size_t run = selection != nullptr ? 1 : entities().size();
    for (std::size_t i = 0; i < entities().size(); i += run) {
        const ComponentRef ref = component.find(entities()[i]);
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): every member has the component.
        const Column& column = ref.archetype->columns()[ref.column + field];
        std::memcpy(cells + (i * column.size), ref.archetype->cell(column, ref.row), run * column.size);
    }
}

void MemberRows::visit_in_parallel(FunctionRef<void(const MatchedArchetype&, std::size_t)> task) const {
    constexpr std::size_t blocks_per_task = 8;
    run_in_pieces(*runner_, match_.block_count(), blocks_per_task,
                  [&](std::size_t first, std::size_t last) { match_.visit(first, last, task); });
}

void MemberRows::update(const Storage& storage, const RowFilter& filter, const LoopRunner& runner) {
    storage_ = &storage;
    runner_ = &runner;
    if (version_ == VersionView(storage).structure()) {
        return;
    }
    match_.update(storage, filter);
    selector_.update(storage, filter, match_);
    if (selector_.is_needed()) {
        selections_.resize(match_.block_count());
        first_members_.assign(match_.block_count() + 1, 0);
        visit_in_parallel([this](const MatchedArchetype& matched, std::size_t block) {
            const std::size_t ordinal = matched.first_block + block;
            selections_[ordinal] = holds_ghosts(*storage_, *matched.archetype)
                                       ? RowMask::first(matched.archetype->rows_in(block))
                                       : selector_.select(matched, block, {});
            first_members_[ordinal + 1] = selections_[ordinal].count();
        });
        std::partial_sum(first_members_.begin(), first_members_.end(), first_members_.begin());
    }
    version_ = VersionView(storage).structure();
}

MemberRows::Numbering MemberRows::own_numbering(const MatchedArchetype& matched, std::size_t block) const noexcept {
    if (!selector_.is_needed()) {
        return {matched.first_row + (block * block_rows), nullptr};
    }
    return {first_members_[matched.first_block + block], &selections_[matched.first_block + block]};
}

std::optional<MemberRows::Numbering> MemberRows::numbering(const MatchedArchetype& other,
                                                           std::size_t block) const noexcept {
    const auto own = std::ranges::lower_bound(match_.archetypes(), other.rank, {}, &MatchedArchetype::rank);
    const bool is_matched = own != match_.archetypes().end() && own->rank == other.rank;
    return is_matched ? std::optional(own_numbering(*own, block)) : std::nullopt;
}

void MemberRows::for_each_block(FunctionRef<void(const MemberBlock&)> task) const {
    visit_in_parallel([&](const MatchedArchetype& matched, std::size_t block) {
        const Numbering members = own_numbering(matched, block);
        std::span<const Entity> entities = matched.archetype->entities_in(block);
        if (members.selection == nullptr) {
            task({*storage_, *matched.archetype, block, members.first_member, nullptr, entities});
        } else if (!members.selection->none()) {
            std::array<Entity, block_rows> selected;
            std::size_t count = 0;
            members.selection->for_each([&](std::size_t row) { selected[count++] = entities[row]; });
            task({*storage_,
                  *matched.archetype,
                  block,
                  members.first_member,
                  members.selection,
                  {selected.data(), count}});
        }
    });
}

} // namespace shoal::detail
