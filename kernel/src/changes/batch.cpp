// The order of a batch's stages, and the first of them.

#include "change_scope.hpp"
#include "tiles/logged_links.hpp"
#include "tiles/tile_state.hpp"

#include <shoal/kernel/error.hpp>

#include <ranges>

namespace shoal::detail {

void Batch::apply(QueuedBuffers buffers, const LoopRunner& runner) {
    bool is_committed = false;
    try {
        start(buffers);
        if (storage_.staging != nullptr) [[unlikely]] {
            refuse_shared_targets(storage_, buffers);
        }
        const std::size_t tasks = scratch_.ranges.size();
        run_tasks(runner, tasks, [&](std::size_t task) { scan(task, buffers); });
        sequence();
        if (inserts_and_removes_ != 0) {
            // Each bucket reads all the keys, so there are no more of them than threads.
            const std::size_t buckets = tasks < 16 ? 1 : std::min(runner.threads(), tasks / 8);
            scratch_.chain_ends.resize(std::max(scratch_.chain_ends.size(), buckets));
            run_tasks(runner, buckets, [&](std::size_t bucket) { chain(bucket, buckets); });
        }
        run_tasks(runner, tasks, [this](std::size_t task) { resolve(task); });
        // The plan stage, which is the last that can fail and be undone.
        add_new_edges();
        scratch_.with_effects.for_each([this](std::uint32_t number) { plan_effects(number); });
        reserve_sparse_values();
        {
            // If resources' rows move, their cached addresses are withdrawn until the end of this scope.
            const bool moves_resources = state_.mover.count();
            const ResourceTable::Moving moving(storage_, moves_resources);
            state_.mover.reserve();
            is_committed = true;
            move_rows(runner);
        }
        state_.deaths.locate(runner);
        announce();
        state_.deaths.bury(runner);
    } catch (...) {
        end(is_committed);
        throw;
    }
    end(true);
}

void Batch::start(QueuedBuffers buffers) {
    command_count_ = 0;
    inserts_and_removes_ = 0;
    skipped_commands_.store(0, std::memory_order_relaxed);
    scratch_.ranges.clear();
    for (std::uint32_t buffer = 0; buffer < buffers.size(); ++buffer) {
        if (buffers[buffer].size >= not_found - command_count_) {
            throw Error("a batch has four billion commands, which is its limit: put a sync between its systems");
        }
        const std::size_t end = command_count_ + buffers[buffer].size;
        for (std::size_t first = scratch_.ranges.size() * items_per_task; first < end; first += items_per_task) {
            scratch_.ranges.push_back({buffer, static_cast<std::uint32_t>(first - command_count_)});
        }
        command_count_ = end;
    }
    grow_to(scratch_.edits, command_count_);
    grow_to(scratch_.chain_keys, command_count_);
    scratch_.ordered.start(command_count_);
    scratch_.with_effects.start(command_count_);
    state_.mover.moves.start(command_count_);
    births_.start(buffers);
}

void Batch::scan(std::size_t task, QueuedBuffers buffers) {
    CommandRange& range = scratch_.ranges[task];
    TaskLists<OrderedCommand>::Writer ordered(scratch_.ordered, task);
    auto number = static_cast<std::uint32_t>(task * items_per_task);
    const std::size_t end = std::min(command_count_, number + items_per_task);
    for (std::uint32_t buffer = range.buffer; number < end; ++buffer) {
        std::span<const Command> commands = buffers[buffer].buffer->commands();
        commands = commands.subspan(buffer == range.buffer ? range.first : 0);
        commands = commands.first(std::min(commands.size(), end - number));
        // The spawns that need no order, which are nearly all, come first. The others' targets arrive meanwhile.
        const auto is_spawn = [&](std::size_t i) {
            storage_.entities.prefetch(commands[i].target);
            scratch_.edits[number + i].action = RowAction::none;
            scratch_.chain_keys[number + i] = not_found;
            return commands[i].kind == CommandKind::spawn;
        };
        bool orders_spawns = false;
        for_each_chosen(0, commands.size(), is_spawn, [&](std::uint32_t i) {
            births_.add_spawn(buffer, commands[i].target, number + i);
            orders_spawns |= scan_spawn(commands[i], number + i);
        });
        const auto is_left = [&](std::size_t i) { return orders_spawns || commands[i].kind != CommandKind::spawn; };
        for_each_chosen(0, commands.size(), is_left, [&](std::uint32_t i) {
            const Command& command = commands[i];
            if (scan_command(command, number + i, range)) {
                const bool needs_only_target = command.kind == CommandKind::despawn && !is_placeholder(command.target);
                ordered.add({needs_only_target ? nullptr : &command, command.target, number + i, buffer});
            }
        });
        number += static_cast<std::uint32_t>(commands.size());
    }
}

// These two return whether `sequence` must see the command.

inline bool Batch::scan_spawn(const Command& command, std::uint32_t number) noexcept {
    BundleInfo* const bundle = storage_.bundles.find(*command.bundle);
    scratch_.edits[number].start(RowAction::spawn, {}, {}, bundle, command.values);
    return bundle == nullptr || holds_placeholder(*command.bundle, command.values);
}

inline bool Batch::scan_command(const Command& command, std::uint32_t number, CommandRange& range) noexcept {
    const auto skip = [&range] {
        ++range.skipped_commands;
        return false;
    };
    switch (command.kind) {
    case CommandKind::spawn:
        return scan_spawn(command, number);
    case CommandKind::despawn:
        return is_placeholder(command.target) || storage_.entities.is_alive(command.target) || skip();
    case CommandKind::insert:
    case CommandKind::remove: {
        BundleInfo* const bundle = storage_.bundles.find(*command.bundle);
        if (bundle == nullptr || is_placeholder(command.target) ||
            (command.values != nullptr && holds_placeholder(*command.bundle, command.values))) {
            return true;
        }
        if (!storage_.entities.is_alive(command.target)) {
            return skip();
        }
        const bool inserts = command.kind == CommandKind::insert;
        if (!inserts && holds_resource(storage_, command.target, *bundle)) {
            return true;
        }
        scratch_.edits[number].start(inserts ? RowAction::insert : RowAction::remove,
                                     storage_.entities.place_at(command.target.index), command.target, bundle,
                                     command.values);
        scratch_.chain_keys[number] = command.target.index;
        ++range.inserts_and_removes;
        return false;
    }
    case CommandKind::relate:
    case CommandKind::unrelate:
        // A nested spatial index finds new parents by the blocks that were touched. Touching here spares `sequence` two
        // cache misses. If the link is never made, the index compares that block and finds it as it was.
        storage_.touch_source(storage_.types.find(*command.bundle->types.front()), command.target);
        return true;
    case CommandKind::cancelled:
        return false;
    default:
        return true;
    }
}

void Batch::move_rows(const LoopRunner& runner) {
    storage_.skipped_commands += skipped_commands_.load(std::memory_order_relaxed);
    state_.events.commit();
    storage_.entities.claim(births_.count());
    write_rows(runner);
    if (storage_.tile != nullptr) [[unlikely]] {
        give_keys();
    }
    state_.mover.finish(runner);
    for (const SparseEdit& edit : scratch_.sparse_edits) {
        edit.values != nullptr ? put_sparse(storage_, *edit.part, edit.entity, edit.values, edit.is_new)
                               : erase_sparse(*edit.part->set, edit.entity);
    }
}

[[gnu::noinline]] void Batch::give_keys() noexcept {
    state_.mover.moves.for_each([this](const RowMove& move) {
        if (!move.from) {
            give_key(storage_, storage_.archetypes[move.to.archetype], move.to.row);
        }
    });
}

void Batch::announce() {
    state_.events.visit_in_order([this](EventLog::Entry& entry) {
        state_.deaths.announce_before(entry.command, state_.dispatcher);
        state_.dispatcher.fire(entry.event);
    });
    state_.deaths.announce_before(not_found, state_.dispatcher);
}

void Batch::end(bool is_committed) noexcept {
    if (is_committed) {
        for (const auto& [table, edit] : scratch_.link_edits) {
            table->commit(edit);
        }
    } else {
        for (const auto& [table, edit] : std::views::reverse(scratch_.link_edits)) {
            table->undo(edit);
        }
        for (const auto& [component, holder] : std::views::reverse(old_holders_)) {
            storage_.resources.set_holder(component, holder);
        }
    }
    state_.events.clear();
    old_holders_.clear();
    scratch_.link_edits.clear();
    scratch_.sparse_edits.clear();
    if (memory_policy_.should_free(command_count_)) {
        scratch_ = {};
        births_.free_memory();
        state_.events.free_memory();
        state_.mover.free_memory();
    }
}

} // namespace shoal::detail
