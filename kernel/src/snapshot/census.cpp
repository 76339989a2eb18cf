#include "census.hpp"

#include "storage/storage.hpp"

namespace shoal::detail {
namespace {

/// By id, and empty for a type that has left no mark on the world.
using Tallies = std::vector<std::optional<SnapshotInfo::Type>>;

Tallies tally_types(const Storage& storage) {
    Tallies tallies(storage.types.size());
    const auto tally = [&](TypeId type) -> SnapshotInfo::Type& {
        std::optional<SnapshotInfo::Type>& known = tallies[type];
        return known ? *known : known.emplace(SnapshotInfo::Type{ComponentType(storage.types[type]).layout()});
    };
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        for (const TypeId component : archetype->components()) {
            tally(component).components += archetype->size();
        }
    }
    for (TypeId type = 0; type < tallies.size(); ++type) {
        if (const SparseSet* set = storage.sparse_sets.find(type); set != nullptr && set->values().size() != 0) {
            tally(type).components = set->values().size();
        }
        if (const LinkTable* table = storage.relations.find(type)) {
            tally(type).links = table->size();
        }
        if (storage.resource_entity(type) || storage.removal_logs.find(type) != nullptr ||
            storage.types.stamped(type) != Detect::nothing) {
            tally(type).is_resource = static_cast<bool>(storage.resource_entity(type));
        }
    }
    for (const auto& [message, channel] : storage.systems.channels()) {
        if (channel.is_closed) {
            tally(message);
        }
        for (const auto& [reader, mailbox] : channel.mailboxes) {
            tally(message).messages += message_count(mailbox.unread);
        }
    }
    for (const auto& [key, record] : storage.systems.records()) {
        for (const auto& [type, value] : record.own_state) {
            tally(type);
        }
    }
    return tallies;
}

} // namespace

Census take_census(const Storage& storage, const SnapshotNotes& notes) {
    Tallies tallies = tally_types(storage);
    std::map<std::string, std::pair<TypeId, SnapshotInfo::Type*>> by_name;
    for (TypeId id = 0; id < tallies.size(); ++id) {
        if (auto& type = tallies[id]; type && !by_name.try_emplace(type->layout.name, id, &*type).second) {
            throw Error("the world has two types named " + type->layout.name +
                        ", and a file knows types by name: rename one");
        }
    }

    Census census;
    SnapshotInfo& info = census.manifest.info;
    info.seed = storage.seed;
    info.notes = notes;
    info.entities = storage.entities.alive_count();
    for (const auto& [name, entry] : by_name) {
        const auto [id, tally] = entry;
        const TypeInfo& type = storage.types[id];
        census.types.push_back(id);
        census.manifest.traits.push_back({encoding_of(type), type.runtime != nullptr, storage.types.stamped(id)});
        info.entities -= tally->is_resource ? 1 : 0;
        info.types.push_back(std::move(*tally));
    }
    for (const auto& [key, record] : storage.systems.records()) {
        info.systems.push_back({key.schedule, key.system, record.steps, record.runs});
    }
    for (const auto& [name, schedule] : storage.systems.simd) {
        census.manifest.schedules.emplace(name, schedule.simd);
    }
    return census;
}

std::vector<LinkId> links_by_age(const Storage& storage, const LinkTable& table) {
    std::vector<LinkId> order;
    order.reserve(table.size());
    std::vector<bool> is_listed(table.id_count());
    std::vector<LinkId> waiting;
    const auto must_wait_for = [&](LinkId older) { return older != not_found && !is_listed[older]; };
    for (std::uint32_t index = 0; order.size() < table.size() && index < storage.entities.slot_count(); ++index) {
        if (const LinkId newest = table.list_of({index, 0}, as_source).last; must_wait_for(newest)) {
            waiting.push_back(newest);
        }
        while (!waiting.empty()) {
            const LinkId link = waiting.back();
            if (must_wait_for(table.previous(link, as_source))) {
                waiting.push_back(table.previous(link, as_source));
            } else if (must_wait_for(table.previous(link, as_target))) {
                waiting.push_back(table.previous(link, as_target));
            } else {
                order.push_back(link);
                is_listed[link] = true;
                waiting.pop_back();
            }
        }
    }
    return order;
}

} // namespace shoal::detail
