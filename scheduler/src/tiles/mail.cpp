#include "mail.hpp"

#include "refusals.hpp"
#include "snapshot/values.hpp"

namespace shoal::detail {
namespace {

bool edits_resource(const Command& command) noexcept {
    return command.kind == CommandKind::insert_resource || command.kind == CommandKind::remove_resource;
}

[[noreturn]] void refuse_command(const System& system, const std::string& cause) {
    throw Error("system \"" + system.name + "\" " + cause);
}

/// Every tile has queued these commands. Each needs those for its resources, and the others count once.
void keep_resource_commands(Tile& tile, std::span<const QueuedBuffer> buffers) {
    tile.queue_more([&](CommandBuffer& kept) {
        for (const QueuedBuffer& queued : buffers) {
            for (const Command& command : queued.buffer->commands()) {
                if (command.kind == CommandKind::insert_resource) {
                    kept.push_value(command.kind, {}, {}, *command.bundle->types.front(), command.values);
                } else if (command.kind == CommandKind::remove_resource) {
                    const TypeInfo& type = *command.bundle->types.front();
                    kept.push(command.kind, {}, {}, &type.bundle(type));
                }
            }
            queued.buffer->clear();
        }
    });
}

constexpr const char* kept_handle = "a handle that was kept from populate, and means nothing in a tile: keep its "
                                    "GlobalId, and send messages to that";

void refuse_kept_handles(const System& system, const CommandBuffer& buffer) {
    for (const Command& command : buffer.commands()) {
        if (is_from_populate(command.target) || is_from_populate(command.other) ||
            is_from_populate(original_in(command))) {
            refuse_command(system, std::string("has queued a command for ") + kept_handle);
        }
    }
}

bool is_ghost(Entity entity) noexcept { return is_ghost_generation(entity.generation); }

void send_away(TileSet& set, Tile& tile, const System& system, CommandBuffer& buffer, Letters& letters) {
    for (std::size_t nth = 0; nth < buffer.commands().size(); ++nth) {
        const Command& command = buffer.commands()[nth];
        if (edits_resource(command)) {
            refuse_command(system, "changes the resource " + name_of(*command.bundle->types.front()) +
                                       " from its rows, and other tiles would not see that: add up what the rows find "
                                       "with Reduce, and change it in a system that visits none");
        }
        if (can_travel(command) && is_ghost(command.target)) {
            letters.add(tile, command.target, [&](Bytes& out) { pack_command(command, set.names, out); });
            buffer.cancel(nth);
        } else if (is_ghost(command.target) || is_ghost(command.other) || is_ghost(original_in(command))) {
            refuse_command(system, "links or clones an entity of another tile: keep its GlobalId in a component, or "
                                   "send it a message");
        }
    }
}

} // namespace

std::shared_ptr<const MessageBatch> batch_of(const TypeInfo& type, std::span<const Letter> letters) {
    struct Memory {
        Memory(const TypeInfo& of, std::size_t count) : recipients(count), values(of, count) {}

        std::vector<Entity> recipients;
        ValueArray values;
    };
    const auto memory = std::make_shared<Memory>(type, letters.size());
    for (std::size_t nth = 0; nth < letters.size(); ++nth) {
        memory->recipients[nth] = letters[nth].recipient;
        Unpacker(letters[nth].contents).value(type, memory->values[nth]);
    }
    return std::make_shared<MessageBatch>(MessageBatch{{{memory->recipients.data(), memory->values[0], letters.size()}},
                                                       memory,
                                                       bytes_of_run(letters.size(), type.size)});
}

// The foreign messages stay in their batch too, where delivery finds no row for them.
void route_messages(TileSet& set, const TypeInfo& type) {
    const auto channel_of = [&type](const Tile& tile) -> Channel& {
        return tile.storage().systems.channel(tile.storage().types.find(type));
    };
    Letters letters(set);
    set.for_each(type.is_trivial, [&](Tile& tile) {
        const std::shared_ptr<const MessageBatch> batch = std::exchange(channel_of(tile).unrouted, {});
        for (const MessageBatch::Run& run : batch ? std::span(batch->runs) : std::span<const MessageBatch::Run>()) {
            for (std::size_t nth = 0; nth < run.count; ++nth) {
                if (is_foreign(run.recipients[nth])) {
                    letters.add(tile, run.recipients[nth],
                                [&](Bytes& out) { put_value(out, type, run.messages + (nth * type.size)); });
                } else if (is_from_populate(run.recipients[nth])) {
                    throw Error("a " + name_of(type) + " was sent to " + kept_handle);
                }
            }
        }
    });
    letters.deliver(type.is_trivial, [&](Tile& tile, std::span<const Letter> arrived) {
        const std::shared_ptr<const MessageBatch> batch = batch_of(type, arrived);
        for (auto& [reader, mailbox] : channel_of(tile).mailboxes) {
            mailbox.add(batch);
        }
    });
}

bool can_travel(const Command& command) noexcept {
    using enum CommandKind;
    return command.kind == despawn || command.kind == insert || command.kind == remove || command.kind == emit;
}

Entity original_in(const Command& command) {
    const bool is_clone = command.kind == CommandKind::spawn && command.bundle->has_sparse &&
                          same_type(*command.bundle->types.front(), type_info_of<CloneRequest>);
    return is_clone ? reinterpret_cast<const CloneRequest*>(command.values)->original : Entity{};
}

void pack_command(const Command& command, TypeNames& names, Bytes& out) {
    const std::size_t count = command.bundle != nullptr ? command.bundle->types.size() : 0;
    put(out, command.kind);
    put(out, static_cast<std::uint16_t>(count));
    for (std::size_t nth = 0; nth < count; ++nth) {
        const TypeInfo& type = *command.bundle->types[nth];
        put_text(out, names.name(type));
        if (command.values != nullptr) {
            put_value(out, type, command.values + command.bundle->offsets[nth]);
        }
    }
}

// A command with several types becomes one for each, which a batch treats in the same way.
void push_packed_command(const Storage& storage, Entity target, Unpacker& in, TypeNames& names, CommandBuffer& buffer) {
    const auto kind = in.get<CommandKind>();
    if (kind == CommandKind::despawn) {
        buffer.push(kind, target, {}, nullptr);
    }
    for (auto left = in.get<std::uint16_t>(); left > 0; --left) {
        const TypeInfo& type = names.find(storage, in.text());
        if (kind == CommandKind::remove) {
            buffer.push(kind, target, {}, &type.bundle(type));
        } else {
            const ValueArray value(type, 1);
            in.value(type, value[0]);
            buffer.push_value(kind, target, {}, type, value[0]);
        }
    }
}

const System& system_in(const Tile& tile, std::size_t stage, std::size_t nth) {
    auto group = tile.core().plan()[stage].groups.begin();
    for (; nth >= group->size(); ++group) {
        nth -= group->size();
    }
    return *(*group)[nth];
}

void route_commands(TileSet& set, std::size_t stage, std::size_t nth) {
    const Uses& uses = system_in(set.first(), stage, nth).routine->uses();
    const bool is_parallel = !set.has_user_code();
    Letters letters(set);
    set.for_each(is_parallel, [&](Tile& tile) {
        const System& system = system_in(tile, stage, nth);
        std::vector<QueuedBuffer> buffers;
        system.routine->collect_commands(buffers);
        if (!uses.visits_rows && !uses.visits_cells && tile.number() != 0) {
            keep_resource_commands(tile, buffers);
            return;
        }
        for (const QueuedBuffer& queued : buffers) {
            refuse_kept_handles(system, *queued.buffer);
            if (uses.visits_rows || uses.visits_cells) {
                send_away(set, tile, system, *queued.buffer, letters);
            }
            tile.queued.push_back(queued);
        }
    });
    // Only these give a system the handles of other tiles' entities.
    if (std::ranges::any_of(uses.list, [](const Use& use) { return is_source(*use.type) || use.claims_entities; })) {
        letters.deliver(is_parallel, [&](Tile& tile, std::span<const Letter> arrived) {
            tile.queue_more([&](CommandBuffer& buffer) {
                for (const Letter& letter : arrived) {
                    Unpacker in(letter.contents);
                    push_packed_command(tile.storage(), letter.recipient, in, set.names, buffer);
                }
            });
        });
    }
}

} // namespace shoal::detail
