// The sequence stage of a batch: the commands whose meaning depends on those before them. Links change at once and can
// be undone. All else is only noted.

#include "change_scope.hpp"
#include "tiles/tile_state.hpp"

#include <shoal/kernel/detail/iteration/read_ahead.hpp>

namespace shoal::detail {

void Batch::sequence() {
    // A `relate` waits for three loads in turn: its ends' lists, their last links, and the neighbours of the link that
    // it may replace. These are levels 0 to 2 of `LinkTable::prefetch`, and each starts `lead` commands before the
    // next.
    constexpr std::size_t lead = 8;
    std::size_t skipped = 0;
    for (std::size_t task = 0; task < scratch_.ranges.size(); ++task) {
        skipped += scratch_.ranges[task].skipped_commands;
        inserts_and_removes_ += scratch_.ranges[task].inserts_and_removes;
        const std::span<const OrderedCommand> commands = scratch_.ordered[task];
        if (storage_.relations.empty() || commands.size() <= lead) {
            std::ranges::for_each(commands, [this](const OrderedCommand& ordered) { carry_out(ordered); });
            continue;
        }
        std::array<const LinkTable*, items_per_task> tables; // NOLINT(*-member-init): the first stage fills it.
        const auto find_table = [&](std::size_t i) {
            const Command* command = commands[i].command;
            const bool is_link = command != nullptr && command->kind == CommandKind::relate;
            tables[i] = is_link ? storage_.relations.find(storage_.types.find(*command->bundle->types[0])) : nullptr;
            if (is_link) {
                storage_.entities.prefetch(command->target);
                storage_.entities.prefetch(command->other);
            }
        };
        const auto prefetch = [&](std::size_t i, unsigned level) {
            if (tables[i] != nullptr) {
                tables[i]->prefetch(commands[i].target, commands[i].command->other, level);
            }
        };
        run_staggered(
            commands.size(), lead, [&](std::size_t i) { find_table(i), prefetch(i, 0); },
            [&](std::size_t i) { prefetch(i, 1); }, [&](std::size_t i) { prefetch(i, 2); },
            [&](std::size_t i) { carry_out(commands[i]); });
    }
    if (skipped != 0) {
        skipped_commands_.fetch_add(skipped, std::memory_order_relaxed);
    }
}

inline void Batch::despawn(Entity entity, std::uint32_t number) {
    if (state_.deaths.contains(entity)) [[unlikely]] {
        skipped_commands_.fetch_add(1, std::memory_order_relaxed);
    } else {
        state_.deaths.add_with_dependants(entity, number);
    }
}

inline void Batch::carry_out(const OrderedCommand& ordered) {
    if (ordered.command == nullptr) {
        despawn(ordered.target, ordered.number);
        return;
    }
    const Command& command = *ordered.command;
    const auto real = [&](Entity entity) { return births_.real(entity, ordered.buffer, ordered.number); };
    if (command.values != nullptr && command.bundle->has_entity_fields) {
        replace_placeholders(*command.bundle, command.values, real);
    }
    if (command.kind == CommandKind::spawn) {
        scratch_.edits[ordered.number].bundle = &storage_.bundles.find_or_add(*command.bundle, storage_);
        return;
    }
    if (command.kind == CommandKind::insert_resource || command.kind == CommandKind::remove_resource) {
        edit_resource(command, ordered.number);
        return;
    }

    const Entity target = real(command.target);
    const Entity other = real(command.other);
    const auto lives = [this](Entity given, Entity entity) {
        return (is_placeholder(given) || storage_.entities.is_alive(entity)) && !state_.deaths.contains(entity);
    };
    const bool is_link = command.kind == CommandKind::relate || command.kind == CommandKind::unrelate;
    if (is_placeholder(command.target) &&
        (command.kind == CommandKind::remove || command.kind == CommandKind::unrelate)) {
        note_removal_from_clone(ordered, target, other);
    }
    const bool is_broadcast = command.kind == CommandKind::emit && !target;
    if ((!is_broadcast && !lives(command.target, target)) || (is_link && !lives(command.other, other))) {
        skipped_commands_.fetch_add(1, std::memory_order_relaxed);
    } else if (is_link) {
        edit_link(command, target, other, ordered.number);
    } else if (command.kind == CommandKind::despawn) {
        despawn(target, ordered.number);
    } else if (command.kind != CommandKind::emit) {
        edit_components(command, target, ordered);
    } else if (const TypeId type = storage_.types.find(*command.bundle->types.front());
               storage_.listeners.listens_to(type)) {
        state_.events.add(ordered.number, {EventKind::emit, type, target, {}, command.values, nullptr});
    }
}

/// A clone gets its parts in a later batch, so a removal must be remembered until then.
void Batch::note_removal_from_clone(const OrderedCommand& ordered, Entity root, Entity other) {
    const BundleInfo& born_with =
        *scratch_.edits[births_.command_of(ordered.target, ordered.buffer, ordered.number)].bundle;
    if (!born_with.parts.empty() && born_with.parts.front().component == storage_.clone_marker) {
        for (const TypeInfo* type : ordered.command->bundle->types) {
            state_.dispatcher.clones.leave_out(root, storage_.types.add(*type), other);
        }
    }
}

/// Makes the command part of its entity's chain.
void Batch::start_edit(std::uint32_t number, const RowEdit& edit) noexcept {
    scratch_.edits[number] = edit;
    scratch_.chain_keys[number] = edit.entity.index;
    if (storage_.entities.is_alive(edit.entity)) {
        scratch_.edits[number].place = storage_.entities.place_at(edit.entity.index);
    }
    ++inserts_and_removes_;
}

void Batch::edit_components(const Command& command, Entity target, const OrderedCommand& ordered) {
    BundleInfo& bundle = storage_.bundles.find_or_add(*command.bundle, storage_);
    const bool inserts = command.kind == CommandKind::insert;
    if (!inserts && holds_resource(storage_, target, bundle)) {
        despawn(target, ordered.number);
        return;
    }
    if (is_placeholder(command.target)) {
        // A spawn is in no chain until a later command names its placeholder. Then it joins, and counts as an insert.
        const std::uint32_t spawn = births_.command_of(command.target, ordered.buffer, ordered.number);
        inserts_and_removes_ += scratch_.chain_keys[spawn] == not_found ? 1 : 0;
        scratch_.chain_keys[spawn] = target.index;
    }
    start_edit(ordered.number, {.action = inserts ? RowAction::insert : RowAction::remove,
                                .entity = target,
                                .bundle = &bundle,
                                .values = command.values});
}

void Batch::edit_resource(const Command& command, std::uint32_t number) {
    if (storage_.tile != nullptr) {
        storage_.tile->has_edited_resources = true;
    }
    BundleInfo& bundle = storage_.bundles.find_or_add(*command.bundle, storage_);
    const TypeId component = bundle.parts.front().component;
    Entity holder = storage_.resources.last_holder(component);
    const bool is_born_in_batch = std::ranges::count(old_holders_, component, &std::pair<TypeId, Entity>::first) != 0;
    const bool exists = (is_born_in_batch || storage_.entities.is_alive(holder)) && !state_.deaths.contains(holder);
    if (command.kind == CommandKind::remove_resource) {
        if (exists) {
            despawn(holder, number);
        }
        return;
    }
    if (!exists) {
        storage_.resources.reserve(component);
        if (!is_born_in_batch) {
            old_holders_.emplace_back(component, holder);
        }
        holder = births_.add_resource(number);
        storage_.set_resource_holder(component, holder);
    }
    start_edit(number, {.action = exists ? RowAction::insert : RowAction::spawn_resource,
                        .entity = holder,
                        .bundle = &bundle,
                        .values = command.values});
}

void Batch::edit_link(const Command& command, Entity source, Entity target, std::uint32_t number) {
    const bool relates = command.kind == CommandKind::relate;
    const TypeId relation = storage_.types.add(*command.bundle->types.front());
    LinkTable* const table = relates ? &storage_.link_table(relation) : storage_.relations.find(relation);
    if (table == nullptr) {
        return;
    }
    const auto is_dying = [this](Entity entity) { return state_.deaths.contains(entity); };
    reserve_more(scratch_.link_edits, 1);
    const LinkEdit edit = relates ? storage_.link(*table, source, target, command.values,
                                                  state_.deaths.list().empty() ? DyingTest() : DyingTest(is_dying))
                                  : table->unrelate(source, target);
    scratch_.link_edits.emplace_back(table, edit);
    storage_.note_write(relation);
    if (storage_.listeners.listens_to(relation)) {
        for_each_link_event(relation, *table, edit, [&](const Occurrence& event) { state_.events.add(number, event); });
    }
}

} // namespace shoal::detail
