#include "world_copy.hpp"

#include "rows.hpp"

#include <shoal/kernel/detail/iteration/read_ahead.hpp>

namespace shoal::detail {

WorldCopy::ManagedCopies::~ManagedCopies() {
    for (std::size_t i = 0; i < types.size(); ++i) {
        types[i]->destroy(values[i]);
    }
}

void WorldCopy::ManagedCopies::add_block(const Archetype& source, std::size_t block) {
    for (const Column& column : source.columns()) {
        for (std::size_t row = 0; column.managed != nullptr && row < source.rows_in(block); ++row) {
            reserve_more(types, 1);
            copy_value(*column.managed, values.emplace_back(memory.allocate(column.size, column.managed->alignment)),
                       source.cell(column, (block * block_rows) + row));
            types.push_back(column.managed);
        }
    }
}

WorldCopy::WorldCopy(const Storage& source, Storage* spare, bool is_at_rest)
    : source_(source), spare_(spare), copy_(std::make_shared<Storage>(source)),
      is_at_rest_(is_at_rest && spare != nullptr), has_names_(is_at_rest_ && source.types.watches_all()) {
    if (spare != nullptr) {
        // Watching slows the direct calls, so only a world that is copied over an earlier copy is asked to.
        if (spare->ownership.family == source.ownership.family && !source.types.watches_all()) {
            source.is_asked_to_watch = true;
        }
        while (common_types_ < std::min(source.types.size(), spare->types.size()) &&
               &source.types[common_types_] == &spare->types[common_types_]) {
            ++common_types_;
        }
        name_contents();
        spare_slots_ = spare->entities.has_room_for(source.entities) ? &spare->entities : nullptr;
        slots_are_equal_ = spare_slots_ != nullptr && is_at_rest_ &&
                           spare->slots_tag.matches(source.slots_tag, spare->structure_version());
    }
    copy_->entities.prepare_copy(source.entities, spare_slots_);
    plan_archetypes();
    plan_links();
}

void WorldCopy::name_contents() const {
    if (!is_at_rest_) {
        return;
    }
    const std::scoped_lock lock(source_.tags_lock);
    source_.slots_tag.name(source_.structure_version());
    for (const TypeId relation : source_.relations.types()) {
        source_.relations[relation].tag().name(source_.relations[relation].version());
    }
    for (std::uint32_t index = 0; has_names_ && index < source_.archetypes.size(); ++index) {
        source_.archetypes[index].name_blocks();
    }
}

// Resources are copied afresh, since some change behind a const reference, as an index does.
bool WorldCopy::can_reuse(const Archetype& archetype) const noexcept {
    if (spare_ == nullptr || archetype.index() >= spare_->archetypes.size() || source_.holds_resources(archetype)) {
        return false;
    }
    const Archetype& old = spare_->archetypes[archetype.index()];
    if (old.shares_layout_with(archetype)) {
        return true;
    }
    return std::ranges::equal(old.components(), archetype.components()) &&
           std::ranges::all_of(old.components(), [this](TypeId type) {
               return type < common_types_ && spare_->types.stamped(type) == source_.types.stamped(type);
           });
}

Archetype& WorldCopy::plan_reuse(const Archetype& archetype, bool trusts_names) {
    Archetype& old = spare_->archetypes[archetype.index()];
    spare_->note_change_in(old); // Making room may move its rows.
    Reused& reused =
        reused_.emplace_back(Reused{archetype.index(), old.prepare_to_copy(archetype, copy_->entities.directory()),
                                    blocks_.size(), 0, managed_.values.size()});
    for (std::uint32_t block = 0; block < archetype.block_count(); ++block) {
        if (!trusts_names || !old.holds_block_of(archetype, block)) {
            blocks_.push_back(block);
            if (!archetype.is_trivial()) {
                managed_.add_block(archetype, block);
            }
        }
    }
    reused.end_block = blocks_.size();
    return old;
}

void WorldCopy::plan_archetypes() {
    // Its last hooks run after this, and may change any value.
    const bool trusts_names = has_names_ && !has_last_hooks(*spare_);
    std::vector<Archetype*> copies(source_.archetypes.size());
    std::vector<OwningPointer<Archetype>> fresh;
    const auto archetype_at = [this](std::size_t index) -> const Archetype& {
        return source_.archetypes[static_cast<std::uint32_t>(index)];
    };
    const auto plan = [&](std::size_t index) {
        const Archetype& archetype = archetype_at(index);
        if (can_reuse(archetype)) {
            copies[index] = &plan_reuse(archetype, trusts_names);
        } else {
            copies[index] = fresh.emplace_back(make_owned<Archetype>(archetype, &copy_->entities.directory())).get();
            copies[index]->copy_rows(archetype);
        }
    };
    constexpr std::size_t lead = 3;
    run_staggered(
        copies.size(), lead, [&](std::size_t index) { fetch_lines(&archetype_at(index), sizeof(Archetype)); },
        [&](std::size_t index) { archetype_at(index).prefetch_for_copy(); }, plan);
    copy_->archetypes.list_copies(source_.archetypes, copies);
    for (OwningPointer<Archetype>& archetype : fresh) {
        copy_->archetypes.own(std::move(archetype));
    }
}

void WorldCopy::plan_links() {
    copy_->relations.list_types_of(source_.relations);
    for (const TypeId relation : source_.relations.types()) {
        const LinkTable& table = source_.relations[relation];
        const LinkTable* const old = is_at_rest_ ? spare_->relations.find(relation) : nullptr;
        if (old == nullptr || !old->tag().matches(table.tag(), old->version())) {
            copy_->relations.put(relation, make_owned<LinkTable>(table));
            if (is_at_rest_) {
                copy_->relations[relation].tag().copy(table.tag(), 0);
            }
        }
    }
}

std::shared_ptr<Storage> WorldCopy::finish() noexcept {
    const ResourceTable::Moving moving(*copy_);
    copy_->entities.finish_copy(source_.entities, spare_slots_, slots_are_equal_);
    if (is_at_rest_) {
        copy_->slots_tag.copy(source_.slots_tag, copy_->structure_version());
    }
    for (Reused& reused : reused_) {
        const Archetype& archetype = source_.archetypes[reused.index];
        OwningPointer<Archetype> old = spare_->archetypes.release(reused.index);
        old->copy_blocks(archetype,
                         std::span(blocks_).subspan(reused.first_block, reused.end_block - reused.first_block),
                         managed_.values.data() + reused.first_managed);
        old->adopt_names(has_names_ ? &archetype : nullptr);
        old->join_world(archetype, copy_->entities.directory(), std::move(reused.places));
        copy_->archetypes.own(std::move(old));
    }
    for (const TypeId relation : source_.relations.types()) {
        if (copy_->relations.find(relation) == nullptr) {
            copy_->relations.put(relation, spare_->relations.release(relation));
        }
    }
    return std::move(copy_);
}

} // namespace shoal::detail
