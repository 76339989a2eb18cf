// Writes the format that docs/snapshot-format.md describes.

#include "access.hpp"
#include "census.hpp"
#include "values.hpp"

namespace shoal {
namespace detail {
namespace {

class Saver {
public:
    Saver(const Storage& storage, ByteWriter& out, const SnapshotNotes& notes)
        : storage_(storage), census_(take_census(storage, notes)), numbers_(storage.types.size()), out_(out) {
        for (TypeNumber number = 0; number < census_.types.size(); ++number) {
            numbers_[census_.types[number]] = number;
        }
    }

    void save() {
        write_manifest(out_, census_.manifest);
        out_.number(storage_.skipped_commands);
        out_.number(storage_.trims);
        SnapshotAccess::write(out_, storage_.clock);
        SnapshotAccess::write(out_, storage_.entities);
        out_.number(storage_.callers_tick);
        SnapshotAccess::write(out_, storage_.absences, storage_.entities.slot_count());
        out_.count(storage_.archetypes.in_storage_order().size());
        for (const Archetype* archetype : storage_.archetypes.in_storage_order()) {
            const std::vector<TypeId> components = by_number(archetype->components());
            out_.count(components.size());
            for (const TypeId component : components) {
                out_.number(numbers_[component]);
            }
            write_rows(*archetype, components);
        }
        for (const TypeId type : census_.types) {
            write_side_tables(type);
        }
        for (const auto& [key, record] : storage_.systems.records()) {
            write_record(record);
        }
        out_.commit();
    }

private:
    [[nodiscard]] std::vector<TypeId> by_number(std::span<const TypeId> ids) const {
        std::vector<TypeId> sorted(ids.begin(), ids.end());
        std::ranges::sort(sorted, {}, [this](TypeId id) { return numbers_[id]; });
        return sorted;
    }

    void write_rows(const Archetype& store, std::span<const TypeId> components) {
        out_.count(store.size());
        for (std::size_t row = 0; row < store.size(); ++row) {
            out_.number(store.entity(row).index);
        }
        for (const TypeId component : components) {
            write_values(out_, encoder_, storage_.types[component], store.size(),
                         cells_of(store, store.first_column(component)));
            for (const Detect kind : stamp_kinds) {
                const std::uint32_t column = store.stamp_column(component, kind);
                for_each_run(cells_of(store, column), 0, column != not_found ? store.size() : 0,
                             [this](CellRun run) { out_.bytes(run.first, run.count * sizeof(Stamp)); });
            }
        }
    }

    void write_side_tables(TypeId type) {
        const auto write_if = [this](bool is_there, const std::invocable auto& write) {
            out_.flag(is_there);
            if (is_there) {
                write();
            }
        };
        const SparseSet* set = storage_.sparse_sets.find(type);
        write_if(set != nullptr && set->values().size() != 0, [&] { write_rows(set->values(), {&type, 1}); });
        const Entity holder = storage_.resource_entity(type);
        write_if(static_cast<bool>(holder), [&] { out_.number(holder.index); });
        const LinkTable* links = storage_.relations.find(type);
        write_if(links != nullptr, [&] { write_links(*links); });
        const RemovalLog* log = storage_.removal_logs.find(type);
        write_if(log != nullptr, [&] { SnapshotAccess::write(out_, *log); });

        const auto channel = storage_.systems.channels().find(type);
        const Channel none;
        const Channel& readers = channel != storage_.systems.channels().end() ? channel->second : none;
        out_.flag(readers.is_closed);
        out_.count(readers.mailboxes.size());
        for (const auto& [reader, mailbox] : readers.mailboxes) {
            write_key(out_, reader);
            write_messages(storage_.types[type], mailbox.unread);
            for (const std::uint64_t number : {mailbox.bytes, mailbox.most_in_step, mailbox.missed}) {
                out_.number(number);
            }
        }
    }

    void write_links(const LinkTable& table) {
        out_.flag(table.rules().exclusive);
        out_.flag(table.rules().acyclic);
        out_.number(table.rules().on_target_death);
        const std::vector<LinkId> links = links_by_age(storage_, table);
        out_.count(links.size());
        for (const LinkEnd end : {as_source, as_target}) {
            for (const LinkId link : links) {
                out_.number(table.entity(link, end).index);
            }
        }
        write_values(out_, encoder_, table.type(), links.size(),
                     cells_of(table.type(), [&](std::size_t i) { return table.payload(links[i]); }));
    }

    void write_messages(const TypeInfo& type, const MessageQueue& unread) {
        std::vector<const std::byte*> messages;
        out_.count(message_count(unread));
        for (const auto& batch : unread) {
            for (const MessageBatch::Run& run : batch->runs) {
                out_.bytes(run.recipients, run.count * sizeof(Entity));
                for (std::size_t i = 0; i < run.count; ++i) {
                    messages.push_back(run.messages + (i * type.size));
                }
            }
        }
        write_values(out_, encoder_, type, messages.size(), cells_of(type, [&](std::size_t i) { return messages[i]; }));
    }

    void write_record(const SystemRecord& record) {
        out_.number(record.last_tick);
        out_.number(record.period);
        SnapshotAccess::write(out_, record.absences, storage_.entities.slot_count());
        out_.count(record.own_state.size());
        for (const TypeId id : census_.types) {
            if (const auto state = record.own_state.find(id); state != record.own_state.end()) {
                const TypeInfo& type = storage_.types[id];
                out_.number(numbers_[id]);
                write_values(out_, encoder_, type, 1, cells_of(type, [&](std::size_t) { return state->second.get(); }));
            }
        }
    }

    const Storage& storage_;
    Census census_;
    /// By id.
    std::vector<TypeNumber> numbers_;
    ByteWriter& out_;
    ValueEncoder encoder_{out_};
};

void write_snapshot(const Storage& storage, ByteWriter& out, const SnapshotNotes& notes) {
    if (storage.unfinished_changes != 0) {
        throw Error("a step or a hook is running, and no run could carry on from here: save between steps");
    }
    const Storage::Freeze freeze(storage);
    with_staged_published(storage, [&] { Saver(storage, out, notes).save(); });
}

} // namespace
} // namespace detail

void save_snapshot(const World& world, const std::string& path, const SnapshotNotes& notes) {
    const detail::Storage& storage = detail::storage_of(world);
    storage.note_view();
    detail::naming_file("save", path, [&] {
        detail::ByteWriter out(path);
        detail::write_snapshot(storage, out, notes);
    });
}

std::vector<std::byte> snapshot_in_memory(const World& world, const SnapshotNotes& notes) {
    const detail::Storage& storage = detail::storage_of(world);
    storage.note_view();
    std::vector<std::byte> bytes;
    detail::naming_file("save", "a snapshot", [&] {
        detail::ByteWriter out(bytes, detail::StreamKind::snapshot);
        detail::write_snapshot(storage, out, notes);
    });
    return bytes;
}

} // namespace shoal
