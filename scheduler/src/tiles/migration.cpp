#include "migration.hpp"

#include "mail.hpp"

#include <bit>
#include <ranges>

namespace shoal::detail {
namespace {

/// What may follow the rows that one tile sends another.
enum class Luggage : std::uint8_t { command, messages, contacts };

/// Where a migrant goes, and its place among those that go there.
struct Ticket {
    std::uint32_t tile;
    std::uint32_t place;
};

/// Finds the tickets of few entities among many, by their handles or by their keys.
class Tickets {
public:
    Tickets(const Departures& departures, const std::invocable<Entity> auto& name_of_entity) {
        for (const auto& [tile, entities] : departures) {
            for (std::uint32_t place = 0; place < entities.size(); ++place) {
                tickets_.emplace(name_of_entity(entities[place]), Ticket{tile, place});
            }
        }
        may_have_.resize(std::bit_ceil((16 * tickets_.size()) + 1));
        std::ranges::for_each(tickets_, [this](const auto& ticket) { may_have_[bit_of(ticket.first)] = true; });
    }

    [[nodiscard]] const Ticket* find(Entity entity) const {
        const auto found = may_have_[bit_of(entity)] ? tickets_.find(entity) : tickets_.end();
        return found != tickets_.end() ? &found->second : nullptr;
    }

private:
    [[nodiscard]] std::size_t bit_of(Entity entity) const noexcept { return entity.index & (may_have_.size() - 1); }

    std::unordered_map<Entity, Ticket> tickets_;
    std::vector<bool> may_have_;
};

/// A link or a clone that waits for a sync needs its entities where it is.
std::unordered_set<Entity> pinned_by_commands(const Tile& tile) {
    std::unordered_set<Entity> pinned;
    for (const QueuedBuffer& queued : tile.queued) {
        for (const Command& command : queued.buffer->commands()) {
            if (command.kind == CommandKind::relate || command.kind == CommandKind::unrelate) {
                pinned.insert({command.target, command.other});
            } else if (const Entity original = original_in(command)) {
                pinned.insert(original);
            }
        }
    }
    return pinned;
}

class Emigration {
public:
    Emigration(TileSet& set, Tile& tile, Post& post)
        : set_(set), tile_(tile), storage_(tile.storage()), post_(post),
          departures_(set.positions.departures(storage_, set.grid, tile.number(), pinned_by_commands(tile))) {}

    void run() {
        if (departures_.empty()) {
            return;
        }
        std::vector<Entity> leaving;
        for (const auto& [to, entities] : departures_) {
            pack_rows(storage_, entities, set_.names, post_.to(tile_, to));
            leaving.insert(leaving.end(), entities.begin(), entities.end());
        }
        if (!tile_.queued.empty() || !storage_.systems.channels().empty()) {
            const Tickets tickets(departures_, std::identity{});
            pack_commands(tickets);
            for (const auto& [type, channel] : storage_.systems.channels()) {
                pack_messages(storage_.types[type], channel, tickets);
            }
        }
        for (std::size_t source = 0; source < set_.sources.size(); ++source) {
            pack_contacts(source);
        }
        remove_rows(storage_, leaving, *set_.executor);
    }

private:
    Bytes& begin(std::uint32_t to, Luggage kind) {
        Bytes& out = post_.to(tile_, to);
        put(out, kind);
        return out;
    }

    void pack_commands(const Tickets& tickets) {
        for (const QueuedBuffer& queued : tile_.queued) {
            for (std::size_t nth = 0; nth < queued.size; ++nth) {
                const Command& command = queued.buffer->commands()[nth];
                if (const Ticket* ticket = can_travel(command) ? tickets.find(command.target) : nullptr) {
                    Bytes& out = begin(ticket->tile, Luggage::command);
                    put(out, ticket->place);
                    pack_command(command, set_.names, out);
                    queued.buffer->cancel(nth);
                }
            }
        }
    }

    void pack_messages(const TypeInfo& type, const Channel& channel, const Tickets& tickets) {
        std::vector<const Entity*> forwarded;
        for (const auto& [reader, mailbox] : channel.mailboxes) {
            std::map<std::uint32_t, Bytes> by_tile;
            for (const auto& batch : mailbox.unread) {
                for (const MessageBatch::Run& run : batch->runs) {
                    for (std::size_t nth = 0; nth < run.count; ++nth) {
                        if (const Ticket* ticket = tickets.find(run.recipients[nth])) {
                            Bytes value;
                            put_value(value, type, run.messages + (nth * type.size));
                            put(by_tile[ticket->tile], ticket->place);
                            put_list(by_tile[ticket->tile], value);
                            forwarded.push_back(&run.recipients[nth]);
                        }
                    }
                }
            }
            for (const auto& [to, messages] : by_tile) {
                Bytes& out = begin(to, Luggage::messages);
                put_text(out, set_.names.name(type));
                put_text(out, reader.schedule);
                put_text(out, reader.system);
                put_list(out, messages);
            }
        }
        // A claim that stayed would compete with itself. Readers share batches, so this waits for the last of them.
        std::ranges::for_each(forwarded, [](const Entity* recipient) { *const_cast<Entity*>(recipient) = {}; });
    }

    void pack_contacts(std::size_t source) {
        const TypeInfo& type = *set_.sources[source];
        void* const list = type.tiling().contacts != nullptr ? tile_.resource(type) : nullptr;
        if (list == nullptr) {
            return;
        }
        const Tickets tickets(departures_, [this](Entity entity) { return key_of_entity(storage_, entity); });
        const PackedContacts all = type.tiling().contacts(list, *set_.executor);
        const std::size_t size = all.states.size() / std::max<std::size_t>(all.ends.size(), 1);
        std::map<std::uint32_t, PackedContacts> by_tile;
        for (std::size_t nth = 0; nth < all.ends.size(); ++nth) {
            std::uint32_t last = not_found;
            for (const Entity end : all.ends[nth]) {
                if (const Ticket* ticket = tickets.find(end); ticket != nullptr && ticket->tile != last) {
                    PackedContacts& sent = by_tile[last = ticket->tile];
                    sent.ends.push_back(all.ends[nth]);
                    put_bytes(sent.states, std::span(all.states).subspan(nth * size, size));
                }
            }
        }
        for (const auto& [to, contacts] : by_tile) {
            Bytes& out = begin(to, Luggage::contacts);
            put(out, source);
            put_list(out, contacts.ends);
            put_list(out, contacts.states);
        }
    }

    TileSet& set_;
    Tile& tile_;
    Storage& storage_;
    Post& post_;
    Departures departures_;
};

void take_messages(TileSet& set, Storage& storage, Unpacker& in, std::span<const Entity> handles) {
    const TypeInfo& type = set.names.find(storage, in.text());
    const SystemKey reader{std::string(in.text()), std::string(in.text())};
    std::vector<Letter> letters;
    for (Unpacker messages(in.bytes(in.get<std::uint64_t>())); !messages.empty();) {
        const Entity recipient = handles[messages.get<std::uint32_t>()];
        letters.push_back({recipient, 0, 0, messages.bytes(messages.get<std::uint64_t>())});
    }
    storage.systems.channel(storage.types.find(type)).mailboxes[reader].add(batch_of(type, letters));
}

void immigrate(TileSet& set, Tile& tile, std::span<const Post::Arrival> arrivals) {
    Storage& storage = tile.storage();
    std::map<std::size_t, PackedContacts> contacts;
    tile.queue_more([&](CommandBuffer& commands) {
        for (const Post::Arrival& arrival : arrivals) {
            Unpacker in(arrival.bytes);
            const std::vector<Entity> handles = append_rows(storage, in, set.names, true);
            while (!in.empty()) {
                if (const auto kind = in.get<Luggage>(); kind == Luggage::command) {
                    push_packed_command(storage, handles[in.get<std::uint32_t>()], in, set.names, commands);
                } else if (kind == Luggage::messages) {
                    take_messages(set, storage, in, handles);
                } else {
                    PackedContacts& more = contacts[in.get<std::size_t>()];
                    std::ranges::copy(in.list<std::array<Entity, 2>>(), std::back_inserter(more.ends));
                    put_bytes(more.states, in.bytes(in.get<std::uint64_t>()));
                }
            }
        }
    });
    for (const auto& [source, arrived] : contacts) {
        const TypeInfo& type = *set.sources[source];
        type.tiling().add_contacts(tile.resource(type), arrived, *set.executor);
    }
}

} // namespace

bool has_unread_claims(const TileSet& set, const Tile& tile) {
    return std::ranges::any_of(set.claims, [&storage = tile.storage()](const TypeInfo* type) {
        return std::ranges::any_of(storage.systems.channel(storage.types.find(*type)).mailboxes,
                                   [](const auto& reader) { return !reader.second.unread.empty(); });
    });
}

void migrate(TileSet& set) {
    const bool is_parallel = !set.has_user_code();
    Post post(set);
    set.for_each(is_parallel, [&](Tile& tile) {
        if (!tile.is_stand_in()) {
            tile.has_stale_claims = has_unread_claims(set, tile);
            Emigration(set, tile, post).run();
        }
    });
    post.deliver();
    set.for_each(is_parallel && !set.has_user_code(), [&](Tile& tile) {
        if (!post.arrivals(tile).empty()) {
            immigrate(set, tile, post.arrivals(tile));
            tile.has_stale_claims = has_unread_claims(set, tile);
        }
    });
}

double greatest_overhang(TileSet& set) {
    set.for_each(true, [&set](Tile& tile) {
        Storage& storage = tile.storage();
        std::array<std::uint64_t, 2> versions{storage.structure_version(), storage.write_version(storage.child_of)};
        for (const Positions::Type& type : set.positions.types) {
            versions[1] += 1 + storage.write_version(storage.add_type(*type.info));
        }
        if (!tile.is_stand_in() && std::exchange(tile.overhang_versions, versions) != versions) {
            tile.overhang = set.positions.overhang(storage, set.grid.cover_of(tile.number()));
        }
    });
    double greatest =
        std::ranges::max(set.tiles | std::views::transform([](const auto& tile) { return tile->overhang; }));
    set.team.maximise({&greatest, 1});
    return greatest;
}

} // namespace shoal::detail
