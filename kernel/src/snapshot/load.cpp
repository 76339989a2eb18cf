// Reads the format that docs/snapshot-format.md describes, into a world of its own that replaces the caller's at the
// end. A right checksum is no reason to trust a file, so every count and index is checked.

#include "access.hpp"
#include "changes/clones.hpp"
#include "stand_ins.hpp"
#include "tiled_file.hpp"
#include "type_matching.hpp"
#include "values.hpp"

namespace shoal::detail {
namespace {

/// One reader's unread messages.
struct LoadedMessages {
    LoadedMessages(const TypeInfo& type, std::size_t count) : recipients(count), values(type, count) {}

    std::vector<Entity> recipients;
    ValueArray values;
};

class Loader {
public:
    Loader(ByteReader& in, const Manifest& manifest, const SnapshotMigration& migration, Storage& storage,
           StandIns* stand_ins)
        : in_(in), manifest_(manifest), storage_(storage), stand_ins_(stand_ins), decoder_(in, migration),
          types_(match_types(storage, manifest, migration)) {
        for (std::size_t i = 0; i < types_.size(); ++i) {
            readers_.emplace_back(manifest.info.types[i].layout, manifest.traits[i].encoding, storage.types[types_[i]],
                                  migration, decoder_);
        }
    }

    void load() {
        const ResourceTable::Moving moving(storage_);
        storage_.skipped_commands = in_.number<std::uint64_t>();
        storage_.trims = in_.number<std::uint64_t>();
        SnapshotAccess::read(in_, storage_.clock);
        SnapshotAccess::read(in_, storage_.entities);
        if (in_.version() >= 2) {
            storage_.callers_tick = in_.number_up_to(storage_.clock.now_tick());
            SnapshotAccess::read(in_, storage_.absences, storage_.entities.slot_count());
        }
        for (std::size_t left = in_.count(1); left > 0; --left) {
            read_archetype();
        }
        for (TypeNumber number = 0; number < types_.size(); ++number) {
            read_side_tables(number);
        }
        for (const SnapshotInfo::System& system : manifest_.info.systems) {
            read_record(system);
        }
        for (const auto& [name, simd] : manifest_.schedules) {
            storage_.systems.simd[name] = {simd, true};
        }
        check_contents(in_.remaining() == 0, "it goes on after its end");
    }

private:
    [[nodiscard]] const TypeInfo& type_of(TypeNumber number) const { return storage_.types[types_[number]]; }

    [[nodiscard]] TypeNumber read_type_number() {
        const auto number = in_.number<TypeNumber>();
        check_contents(number < types_.size(), "it names a type that it doesn't list");
        return number;
    }

    /// A system's own state may be of a type that no row or link could hold.
    void require_movable(TypeNumber number) const {
        check_contents(type_of(number).is_trivial || type_of(number).move != nullptr, "a component can't be one");
    }

    [[nodiscard]] Entity read_living() {
        return SnapshotAccess::living(storage_.entities, in_.number<std::uint32_t>());
    }

    void read_values(TypeNumber number, std::size_t count, CellFinder cells) {
        if (stand_ins_ != nullptr && count != 0 && manifest_.traits[number].encoding > Encoding::bytes) {
            stand_ins_->read(in_, decoder_, manifest_.info.types[number].layout.name, count, cells);
        } else {
            readers_[number].read(in_, count, cells);
        }
    }

    void read_archetype() {
        std::vector<TypeNumber> numbers;
        std::vector<TypeId> components;
        for (std::size_t left = in_.count(sizeof(TypeNumber)); left > 0; --left) {
            const TypeNumber number = read_type_number();
            check_contents((numbers.empty() || numbers.back() < number) && !type_of(number).is_sparse,
                           "an archetype's types are wrong");
            numbers.push_back(number);
            components.push_back(types_[number]);
        }
        std::ranges::sort(components);
        Archetype* archetype = storage_.archetypes.add_in_order(components, storage_.types);
        check_contents(archetype != nullptr, "it has an archetype twice");
        read_rows(*archetype, numbers, [&](std::uint32_t row) {
            return SnapshotAccess::revive(storage_.entities, in_.number<std::uint32_t>(), archetype->place_of(row));
        });
    }

    void read_rows(Archetype& store, std::span<const TypeNumber> numbers,
                   const std::invocable<std::uint32_t> auto& read_entity) {
        std::size_t row_bytes = sizeof(std::uint32_t);
        for (const TypeNumber number : numbers) {
            require_movable(number);
            row_bytes += readers_[number].least_bytes_each();
        }
        const std::size_t rows = in_.count(row_bytes);
        check_contents(rows <= storage_.entities.slot_count(), "it has more rows than entities");
        store.construct_rows(rows, [&](std::size_t index, std::size_t row) {
            construct_default(*store.columns()[index].managed, store.cell(store.columns()[index], row));
        });
        for (std::uint32_t row = 0; row < rows; ++row) {
            store.entity(row) = read_entity(row);
        }
        for (const TypeNumber number : numbers) {
            read_values(number, rows, cells_of(store, store.first_column(types_[number])));
            for (const Detect kind : stamp_kinds) {
                const std::uint32_t column = store.stamp_column(types_[number], kind);
                for_each_run(cells_of(store, column), 0, column != not_found ? rows : 0,
                             [this](CellRun run) { in_.bytes(run.first, run.count * sizeof(Stamp)); });
            }
        }
        store.summarise();
    }

    void read_side_tables(TypeNumber number) {
        const TypeId type = types_[number];
        if (in_.flag()) {
            check_contents(type_of(number).is_sparse, "a type that is not sparse has a set");
            SparseSet& set = storage_.sparse_set(type);
            read_rows(set.values(), {&number, 1}, [this](std::uint32_t) { return read_living(); });
            set.note_rows(storage_.entities);
        }
        if (in_.flag()) {
            storage_.set_resource_holder(type, read_living());
        }
        if (in_.flag()) {
            read_links(number);
        }
        if (in_.flag()) {
            SnapshotAccess::read(in_, storage_.removal_log(type), storage_.clock.now_tick());
        }
        if (in_.version() >= 2 && in_.flag()) {
            storage_.systems.channel(type).is_closed = true;
        }
        for (std::size_t left = in_.count(1); left > 0; --left) {
            read_mailbox(number, storage_.systems.channel(type).mailboxes[read_key(in_)]);
        }
    }

    void read_links(TypeNumber number) {
        require_movable(number);
        declare_relation(storage_, type_of(number),
                         {in_.flag(), in_.flag(), in_.number_up_to(OnTargetDeath::despawn_source)});
        const std::size_t count = in_.count((2 * sizeof(std::uint32_t)) + readers_[number].least_bytes_each());
        std::vector<Entity> ends(2 * count);
        std::ranges::generate(ends, [this] { return read_living(); });
        const ValueArray payloads(type_of(number), count);
        read_values(number, count, cells_of(type_of(number), [&](std::size_t i) { return payloads[i]; }));

        LinkTable& table = storage_.link_table(types_[number]);
        for (std::size_t i = 0; i < count; ++i) {
            table.commit(storage_.link(table, ends[i], ends[count + i], payloads[i]));
        }
        check_contents(table.size() == count, "it has a link twice");
    }

    void read_mailbox(TypeNumber number, Mailbox& mailbox) {
        const std::size_t count = in_.count(sizeof(Entity) + readers_[number].least_bytes_each());
        const auto loaded = std::make_shared<LoadedMessages>(type_of(number), count);
        in_.bytes(loaded->recipients.data(), count * sizeof(Entity));
        read_values(number, count, cells_of(type_of(number), [&](std::size_t i) { return loaded->values[i]; }));
        std::uint64_t bytes = bytes_of_run(count, type_of(number).size);
        mailbox.most_in_step = bytes;
        if (in_.version() >= 2) {
            for (std::uint64_t* number_in_file : {&bytes, &mailbox.most_in_step, &mailbox.missed}) {
                *number_in_file = in_.number<std::uint64_t>();
            }
        }
        if (count != 0) {
            mailbox.unread.push_back(std::make_shared<MessageBatch>(
                MessageBatch{{{loaded->recipients.data(), loaded->values[0], count}}, loaded, bytes}));
            mailbox.bytes += bytes;
        }
    }

    void read_record(const SnapshotInfo::System& system) {
        SystemRecord& record = storage_.systems.claim({system.schedule, system.name}, nullptr);
        record.steps = system.steps;
        record.runs = system.runs;
        record.last_tick = in_.number_up_to(storage_.clock.now_tick());
        if (in_.version() >= 2) {
            record.period = in_.number<std::uint64_t>();
            check_contents(record.period != 0, "a system never runs");
            SnapshotAccess::read(in_, record.absences, storage_.entities.slot_count());
        }
        for (std::size_t left = in_.count(sizeof(TypeNumber)); left > 0; --left) {
            const TypeNumber number = read_type_number();
            const TypeInfo& type = type_of(number);
            check_contents(readers_[number].least_bytes_each() <= in_.remaining(), "it ends too early");
            const auto construct = [&type](void* place) { construct_default(type, place); };
            const OwnedValue& state = record.own_state.try_emplace(types_[number], type, construct).first->second;
            read_values(number, 1, cells_of(type, [&](std::size_t) { return state.get(); }));
        }
    }

    ByteReader& in_;
    const Manifest& manifest_;
    Storage& storage_;
    /// Null unless the types are unknown.
    StandIns* stand_ins_;
    ValueDecoder decoder_;
    /// Both are by the type's number.
    std::vector<TypeId> types_;
    std::vector<ValueReader> readers_;
};

/// `loaded` is new, and knows the types.
void fill(Storage& loaded, ByteReader& in, const Manifest& manifest, const SnapshotMigration& migration,
          StandIns* stand_ins) {
    Loader(in, manifest, migration, loaded, stand_ins).load();
    validate(loaded);
    loaded.listeners.attach_to(loaded.entities);
    keep_prefabs_hidden(loaded);
}

SnapshotInfo load_from(World& world, const SnapshotSource& source, std::span<const TypeInfo* const> types,
                       const SnapshotMigration& migration, StandIns* stand_ins) {
    const Storage& old = storage_of(world);
    old.refuse_if_frozen("load a snapshot");
    SnapshotInfo info;
    std::shared_ptr<Storage> loaded;
    naming_file("load", source.path != nullptr ? *source.path : "a snapshot", [&] {
        if (old.unfinished_changes != 0) {
            throw Error("a step is running: load between steps");
        }
        const Storage::Freeze freeze(old);
        ByteReader in =
            source.path != nullptr ? ByteReader(*source.path) : ByteReader(source.bytes, StreamKind::snapshot);
        Manifest manifest = read_manifest(in);
        loaded = std::make_shared<Storage>(manifest.info.seed, old);
        for (const TypeInfo* type : types) {
            loaded->add_type(*type);
        }
        if (std::ranges::count(manifest.info.types, name_of(type_info_of<Prefab>),
                               [](const SnapshotInfo::Type& type) { return type.layout.name; }) != 0 &&
            stand_ins == nullptr) {
            loaded->add_type(type_info_of<Prefab>);
        }
        if (stand_ins != nullptr) {
            stand_ins->add_types(*loaded, manifest);
        }
        fill(*loaded, in, manifest, migration, stand_ins);
        info = std::move(manifest.info);
    });
    world = SnapshotAccess::adopt(std::move(loaded));
    world.emit(Entity{}, Restored{Restored::Cause::load});
    return info;
}

} // namespace

SnapshotInfo load_snapshot(World& world, const SnapshotSource& source, std::span<const TypeInfo* const> types,
                           const SnapshotMigration& migration) {
    return load_from(world, source, types, migration, nullptr);
}

std::shared_ptr<Storage> load_tile(const Storage& program, std::span<const std::byte> bytes,
                                   const SnapshotMigration& migration, SnapshotNotes& notes) {
    ByteReader in(bytes, StreamKind::snapshot);
    Manifest manifest = read_manifest(in);
    auto loaded = std::make_shared<Storage>(manifest.info.seed, program);
    // The program may not have met the types that only commands insert, or that ghosts have.
    for (const SnapshotInfo::Type& saved : manifest.info.types) {
        const auto renamed = migration.renamed.find(saved.layout.name);
        const std::string& name = renamed != migration.renamed.end() ? renamed->second : saved.layout.name;
        if (const TypeInfo* type = loaded->types.named(name).empty() ? ProgramType::find(name) : nullptr) {
            loaded->add_type(*type);
        }
    }
    fill(*loaded, in, manifest, migration, nullptr);
    notes = std::move(manifest.info.notes);
    return loaded;
}

SnapshotInfo load_with_stand_ins(World& world, const std::string& path, StandIns& stand_ins) {
    return load_from(world, {&path, {}}, {}, {}, &stand_ins);
}

} // namespace shoal::detail
