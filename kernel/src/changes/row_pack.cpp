#include "row_pack.hpp"

#include "change_scope.hpp"

#include <shoal/kernel/error.hpp>

#include <unordered_map>

namespace shoal::detail {
namespace {

/// Renumbers an archetype's types for another registry, and notes in `source_ids` where each came from.
std::vector<TypeId> translate_types(const Archetype& source, const TypeRegistry& from, TypeRegistry& to,
                                    std::vector<TypeId>& source_ids) {
    std::vector<TypeId> components;
    for (const TypeId component : source.components()) {
        components.push_back(to.add(from[component]));
        source_ids.resize(to.size());
        source_ids[components.back()] = component;
    }
    std::ranges::sort(components);
    return components;
}

/// Rows of one archetype or sparse set.
struct SourceRows {
    const Archetype* store;
    std::vector<std::uint32_t> rows;
};

/// The archetypes come in the order of their first entity, and then the sparse sets.
std::vector<SourceRows> find_rows(const Storage& storage, std::span<const Entity> entities) {
    std::vector<SourceRows> sources;
    std::unordered_map<std::uint32_t, std::size_t> by_archetype;
    for (const Entity entity : entities) {
        const Location location = storage.entities.find(entity);
        const auto [entry, is_new] = by_archetype.try_emplace(location.archetype, sources.size());
        if (is_new) {
            sources.push_back({&storage.archetypes[location.archetype], {}});
        }
        sources[entry->second].rows.push_back(location.row);
    }
    for (const TypeId component : storage.sparse_sets.types()) {
        const SparseSet& set = storage.sparse_sets[component];
        SourceRows members{&set.values(), {}};
        for (const Entity entity : entities) {
            if (set.contains(entity)) {
                members.rows.push_back(set.row_of(entity));
            }
        }
        if (!members.rows.empty()) {
            sources.push_back(std::move(members));
        }
    }
    return sources;
}

void translate_handles(const Archetype& table, const TypeRegistry& types, EntityMap translate) {
    for (const Column& column : table.columns()) {
        const TypeInfo& type = types[column.component];
        for (std::size_t row = 0; type.has_entity_fields && row < table.size(); ++row) {
            if (type.fields.empty()) {
                type.replace_entities(table.cell(column, row), translate);
            } else if (type.fields[column.field].type == FieldType::entity) {
                auto& entity = *reinterpret_cast<Entity*>(table.cell(column, row));
                entity = translate(entity);
            }
        }
    }
}

void list_additions(const Storage& storage, const Archetype& table, const TypeRegistry& types, EntityMap translate,
                    EventLog& events) {
    for (const TypeId component : table.components()) {
        const TypeId id = storage.types.find(types[component]);
        for (std::size_t row = 0; storage.listeners.listens_to(id) && row < table.size(); ++row) {
            events.add(0, {EventKind::add, id, translate(table.entity(row)), {}, nullptr, nullptr});
        }
    }
}

} // namespace

void RowPack::take(Storage& storage, std::span<const Entity> entities) {
    storage.refuse_if_frozen("take rows out");
    const ChangeScope scope(storage);
    for (const Entity entity : entities) {
        const Location location = storage.locate(entity, "take out");
        if (scope->deaths.contains(entity) || storage.holds_resources(storage.archetypes[location.archetype])) {
            throw Error("can't take out entity " + to_string(entity) + ", which is named twice or holds a resource");
        }
        scope->deaths.add(entity, 0);
    }
    const std::vector<SourceRows> sources = find_rows(storage, entities);
    std::vector<TypeId> source_ids;
    std::vector<std::unique_ptr<Archetype>> tables;
    for (const auto& [store, rows] : sources) {
        tables.push_back(
            std::make_unique<Archetype>(not_found, translate_types(*store, storage.types, types_, source_ids), types_));
        tables.back()->reserve(rows.size());
    }
    reserve_more(tables_, tables.size());
    reserve_more(old_handles_, entities.size());

    scope->deaths.locate({});
    scope->deaths.announce_before(not_found, scope->dispatcher);
    scope->deaths.bury({}, [&] {
        for (std::size_t i = 0; i < sources.size(); ++i) {
            move_rows(*sources[i].store, sources[i].rows, {*tables[i], 0, {}, source_ids, true});
            tables[i]->set_size(sources[i].rows.size());
            tables_.push_back(std::move(tables[i]));
        }
        old_handles_.insert(old_handles_.end(), entities.begin(), entities.end());
    });
    scope.finish();
}

std::vector<Entity> RowPack::append_to(Storage& storage) {
    storage.begin_structural_change("append rows");
    const ChangeScope scope(storage);
    storage.entities.reserve(old_handles_.size());

    // First all that can fail: the new handles are predicted, and each table gets room at its target.
    const auto is_sparse = [this](const Archetype& table) {
        return !table.components().empty() && types_[table.components().front()].is_sparse;
    };
    std::unordered_map<Entity, Entity> new_handles;
    std::unordered_map<Archetype*, std::size_t> arrivals;
    std::vector<Archetype*> targets;
    std::vector<TypeId> source_ids;
    for (const std::unique_ptr<Archetype>& table : tables_) {
        const std::vector<TypeId> components = translate_types(*table, types_, storage.types, source_ids);
        SparseSet* const set = is_sparse(*table) ? &storage.sparse_set(components.front()) : nullptr;
        targets.push_back(set != nullptr ? &set->values() : &storage.archetypes.find_or_add(components, storage.types));
        targets.back()->reserve(arrivals[targets.back()] += table->size());
        for (std::size_t row = 0; row < table->size(); ++row) {
            if (set != nullptr) {
                set->reserve(new_handles.at(table->entity(row)).index, 0);
            } else if (!new_handles.emplace(table->entity(row), storage.entities.upcoming()[new_handles.size()])
                            .second) {
                throw Error("a pack of rows holds two entities with the handle " + to_string(table->entity(row)));
            }
        }
    }
    const auto translate = [&](Entity entity) {
        return new_handles.contains(entity) ? new_handles.at(entity) : entity;
    };
    std::vector<Entity> handles(old_handles_.size());
    std::ranges::transform(old_handles_, handles.begin(), translate);
    for (const std::unique_ptr<Archetype>& table : tables_) {
        list_additions(storage, *table, types_, translate, scope->events);
    }
    for (const std::unique_ptr<Archetype>& table : tables_) {
        translate_handles(*table, types_, translate);
    }

    for (std::size_t i = 0; i < tables_.size(); ++i) {
        Archetype& table = *tables_[i];
        Archetype& target = *targets[i];
        const std::size_t first = target.size();
        for (std::size_t block = 0; block < table.block_count(); ++block) {
            move_block(table, block, {target, first + (block * block_rows), {}, source_ids});
        }
        if (!is_sparse(table)) {
            make_entities(storage, target, table.size(), {});
        }
        for (std::size_t row = 0; is_sparse(table) && row < table.size(); ++row) {
            append_sparse(storage, storage.sparse_sets[target.components().front()], translate(table.entity(row)));
        }
        table.set_size(0);
    }
    *this = {};
    scope.fire_events();
    scope.finish();
    return handles;
}

} // namespace shoal::detail
