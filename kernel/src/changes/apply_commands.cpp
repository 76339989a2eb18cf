// The one way in which queued changes reach a world.

#include "change_set.hpp"
#include "lookahead.hpp"
#include "placeholders.hpp"
#include "relinking.hpp"
#include "turnover.hpp"

#include <shoal/kernel/detail/changes/structure.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// Far more than any chain of causes that ends, and about a second of one that doesn't.
constexpr std::size_t most_hook_batches = 1'000'000;

/// Checks each command's entities, and hands it to the change set.
class Resolver {
public:
    Resolver(Storage& storage, ChangeSet& changes) : storage_(storage), changes_(changes) {}

    void resolve(std::span<const CommandRun> runs) {
        Lookahead lookahead(storage_, runs);
        for (const CommandRun run : runs) {
            for (const Command& command : run) {
                lookahead.step();
                resolve(command);
            }
        }
    }

private:
    void resolve(const Command& command) {
        if (command.values != nullptr) {
            placeholders_.rewrite_fields(command);
        }
        switch (command.kind) {
        case CommandKind::spawn:
            placeholders_.add_spawn(command.target, changes_.spawn(command));
            break;
        case CommandKind::insert_resource:
        case CommandKind::remove_resource:
            resolve_on_resource(command);
            break;
        case CommandKind::clear:
            clear();
            break;
        default:
            resolve_on_entities(command, placeholders_.real(command.target), placeholders_.real(command.other));
        }
    }

    void resolve_on_entities(const Command& command, Entity target, Entity other) {
        const bool is_link = command.kind == CommandKind::relate || command.kind == CommandKind::unrelate;
        const bool is_broadcast = command.kind == CommandKind::emit && !target;
        if ((!is_broadcast && !changes_.lives(target)) || (is_link && !changes_.lives(other))) {
            changes_.count_skip();
            return;
        }
        switch (command.kind) {
        case CommandKind::despawn:
            changes_.despawn(target);
            break;
        case CommandKind::insert:
            changes_.insert(target, command);
            break;
        case CommandKind::remove:
            changes_.remove(target, *command.bundle);
            break;
        case CommandKind::relate:
            changes_.relate(target, other, command);
            break;
        case CommandKind::unrelate:
            changes_.unrelate(target, other, *command.bundle->types.front());
            break;
        default:
            changes_.emit(target, command);
            break;
        }
    }

    void resolve_on_resource(const Command& command) {
        const TypeId component = storage_.types.add(*command.bundle->types.front());
        const Entity holder = changes_.resource_entity(component);
        if (command.kind == CommandKind::remove_resource) {
            if (holder) {
                changes_.despawn(holder);
            }
        } else if (holder) {
            changes_.insert(holder, command);
        } else {
            changes_.spawn_resource(command, component);
        }
    }

    /// It is always alone in its batch, so the rows are all the entities there are.
    void clear() {
        for (const Archetype* archetype : storage_.archetypes.in_storage_order()) {
            for (std::size_t row = 0; !storage_.holds_resources(*archetype) && row < archetype->size(); ++row) {
                changes_.despawn(archetype->entity(row), false);
            }
        }
    }

    Storage& storage_;
    ChangeSet& changes_;
    Placeholders placeholders_;
};

std::array<QueuedBuffer, 1> alone(CommandBuffer& buffer) noexcept { return {{{&buffer, buffer.commands().size()}}}; }

void apply_batch(Storage& storage, QueuedBuffers buffers, Dispatcher& dispatcher, const LoopRunner& runner) {
    std::size_t command_count = 0;
    for (const QueuedBuffer& queued : buffers) {
        command_count += queued.size;
    }
    if (apply_turnover(storage, buffers, command_count, runner)) {
        return;
    }
    const std::unique_ptr<Relinking> relinking = Relinking::plan(storage, buffers, command_count, runner);
    ChangeSet changes(storage);
    changes.reserve(relinking ? relinking->other_count() : command_count);
    Resolver(storage, changes).resolve(relinking ? relinking->other_commands() : whole_runs(buffers));
    changes.carry_out(dispatcher, runner);
    if (relinking) {
        relinking->carry_out(runner);
    }
}

} // namespace

void Dispatcher::apply_queued(const LoopRunner& runner) {
    for (std::size_t batches = 0; has_commands(); ++batches) {
        if (batches == most_hook_batches) {
            throw Error("hooks or observers have queued commands for a million batches in a row, so the next was "
                        "dropped: make sure that none keeps causing its own event");
        }
        CommandBuffer queued = take_commands();
        apply_batch(storage_, alone(queued), *this, runner);
    }
}

void apply_commands(Storage& storage, QueuedBuffers buffers, const LoopRunner& runner) {
    if (buffers.empty()) {
        return;
    }
    storage.refuse_if_frozen("apply commands");
    const Storage::Freeze freeze(storage);
    Dispatcher dispatcher(storage);
    apply_batch(storage, buffers, dispatcher, runner);
    dispatcher.settle(runner);
}

void apply_command(Storage& storage, const Command& command, std::span<void* const> values) {
    CommandBuffer buffer;
    if (values.empty() || command.bundle == nullptr) {
        buffer.push(command.kind, command.target, command.bundle, command.other);
    } else {
        std::byte* packed = buffer.push_with_values(command.kind, command.target, *command.bundle, command.other);
        for (std::size_t i = 0; i < values.size(); ++i) {
            move_value(*command.bundle->types[i], packed + command.bundle->offsets[i], values[i]);
        }
    }
    apply_commands(storage, alone(buffer), LoopRunner{});
}

void announce_spawns(Storage& storage, const Bundle& bundle, std::size_t count) {
    const Storage::SoleFreeze freeze(storage);
    const ArchetypeTable::BundleHome& home = storage.archetypes.home_of(bundle, storage.types);
    Dispatcher dispatcher(storage);
    for (std::size_t row = home.archetype->size() - count; row < home.archetype->size(); ++row) {
        for (const TypeId component : home.components) {
            if (storage.listeners.watches(component)) {
                dispatcher.fire({EventKind::add, component, home.archetype->entity(row), {}, nullptr, nullptr});
            }
        }
    }
    dispatcher.settle();
}

} // namespace shoal::detail
