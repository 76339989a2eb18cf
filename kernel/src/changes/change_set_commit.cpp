// Carrying out a change set, or undoing it.

#include "change_set.hpp"
#include "side_tables.hpp"

#include <ranges>

namespace shoal::detail {

ChangeSet::~ChangeSet() {
    if (is_committed_) {
        for (const auto& [table, edit] : link_edits_) {
            table->commit(edit);
        }
        return;
    }
    for (const auto& [table, edit] : std::views::reverse(link_edits_)) {
        table->undo(edit);
    }
    for (const auto& [component, holder] : std::views::reverse(old_holders_)) {
        storage_.resources.set_holder(component, holder);
    }
}

void ChangeSet::reserve_side_tables() {
    std::vector<std::uint32_t> arrivals(sparse_edits_.empty() ? 0 : storage_.types.size());
    for (const SparseEdit& edit : sparse_edits_) {
        const PendingValue& pending = rows_.values[edit.pending];
        SparseSet& set = storage_.sparse_set(pending.component);
        if (pending.value != nullptr && !set.contains(edit.entity)) {
            set.reserve_place(edit.entity.index);
            set.values().reserve(++arrivals[pending.component]);
        }
    }
    for (const auto& [log, entity] : removals_) {
        log->reserve(storage_, removals_.size());
    }
}

void ChangeSet::commit() noexcept {
    is_committed_ = true;
    entities_.commit();
    storage_.skipped_commands += skipped_;
    events_.rescue_values();
    for (const auto& [log, entity] : removals_) {
        log->add(entity, storage_.clock.now_tick());
    }
}

void ChangeSet::carry_out(Dispatcher& dispatcher, const LoopRunner& runner) {
    reserve_side_tables();
    if (rows_.changes.empty()) {
        commit();
    } else {
        storage_.note_structural_change();
        move_rows(storage_, rows_, [this] { commit(); }, runner);
    }
    for (const SparseEdit& edit : sparse_edits_) {
        const PendingValue& pending = rows_.values[edit.pending];
        SparseSet& set = storage_.sparse_sets[pending.component];
        if (pending.value == nullptr) {
            set.erase(edit.entity);
        } else {
            set.put(edit.entity, storage_.types[pending.component], pending.value, storage_.clock.now(),
                    pending.is_new);
        }
    }
    events_.fire(dispatcher);
    if (!dying_.empty()) {
        bury(runner);
    }
}

void ChangeSet::bury(const LoopRunner& runner) {
    rows_.changes.clear();
    for (const Entity entity : dying_) {
        rows_.changes.push_back({entity, storage_.entities.find(entity), {not_found, not_found}});
    }
    reserve_removals(storage_, dying_.size());
    storage_.entities.reserve_deaths(dying_.size());
    storage_.note_structural_change();
    const auto end_lives = [this] {
        for (const Entity entity : dying_) {
            leave_side_tables(storage_, entity);
            storage_.entities.destroy(entity);
        }
    };
    move_rows(storage_, rows_, end_lives, runner);
}

} // namespace shoal::detail
