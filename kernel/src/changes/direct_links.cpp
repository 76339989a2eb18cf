// The direct path for links, and the reads of them through a handle.

#include "change_scope.hpp"
#include "tiles/logged_links.hpp"

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// Returns the relation's id.
TypeId check_ends(Storage& storage, const char* operation, Entity source, Entity target, const TypeInfo& relation) {
    storage.refuse_if_frozen(operation);
    for (const Entity entity : {source, target}) {
        if (!storage.entities.is_alive(entity)) {
            throw_not_alive(storage, entity,
                            operation + (" by " + name_of(relation)) + (entity == source ? " from" : " to"));
        }
    }
    return storage.types.add(relation);
}

/// The link that the edit removed keeps its payload until the listeners have seen it.
void finish_edit(const ChangeScope& scope, Storage& storage, TypeId relation, Entity source, LinkEdit edit) {
    LinkTable& table = storage.relations[relation];
    storage.note_write(relation);
    storage.touch_source(relation, source);
    if (storage.listeners.listens_to(relation)) {
        for_each_link_event(relation, table, edit, [&](const Occurrence& event) { scope->dispatcher.notify(event); });
    }
    table.commit(edit);
    scope.finish();
}

} // namespace

void declare_relation(Storage& storage, const TypeInfo& relation, const RelationRules& rules) {
    storage.refuse_if_frozen("declare a relation");
    if (same_type(relation, type_info_of<ChildOf>) && rules != child_of_rules) {
        throw Error("the rules of ChildOf are built in: declare a relation of your own");
    }
    storage.link_table(storage.types.add(relation)).set_rules(rules);
}

void relate(Storage& storage, Entity source, Entity target, const TypeInfo& relation, void* payload) {
    if (storage.staging != nullptr && edit_logged_link(storage, source, target, relation, true)) {
        return;
    }
    const TypeId id = check_ends(storage, "relate", source, target, relation);
    LinkTable& table = storage.link_table(id);
    const ChangeScope scope(storage);
    finish_edit(scope, storage, id, source, storage.link(table, source, target, payload));
}

void unrelate(Storage& storage, Entity source, Entity target, const TypeInfo& relation) {
    if (storage.staging != nullptr && edit_logged_link(storage, source, target, relation, false)) {
        return;
    }
    const TypeId id = check_ends(storage, "unrelate", source, target, relation);
    if (LinkTable* table = storage.relations.find(id)) {
        const ChangeScope scope(storage);
        finish_edit(scope, storage, id, source, table->unrelate(source, target));
    }
}

const void* find_payload(const Storage& storage, Entity source, Entity target, const TypeInfo& relation) {
    refuse_placeholder(source);
    refuse_placeholder(target);
    const TypeId id = storage.types.find(relation);
    refuse_shared(storage, source);
    refuse_logged_links(storage, source, id, as_source);
    const LinkTable* table = storage.relations.find(id);
    const LinkId link = table != nullptr ? table->find(source, target) : not_found;
    return link != not_found ? table->payload(link) : nullptr;
}

const void* require_payload(const Storage& storage, Entity source, Entity target, const TypeInfo& relation) {
    const void* payload = find_payload(storage, source, target, relation);
    if (payload == nullptr) {
        storage.locate(source, "read", &relation);
        storage.locate(target, "read", &relation);
        throw Error("entity " + to_string(source) + " has no " + name_of(relation) + " link to " + to_string(target) +
                    ": relate them, or ask `related` first");
    }
    return payload;
}

std::vector<Entity> linked(const Storage& storage, Entity entity, LinkEnd end, const TypeInfo& relation) {
    storage.locate(entity, "follow", &relation);
    const TypeId id = storage.types.find(relation);
    refuse_logged_links(storage, entity, id, end);
    std::vector<Entity> entities;
    if (const LinkTable* table = storage.relations.find(id)) {
        const LinkTable::List list = table->list_of(entity, end);
        entities.reserve(list.size);
        for (LinkId link = list.first; link != not_found; link = table->next(link, end)) {
            entities.push_back(table->entity(link, opposite(end)));
        }
    }
    return entities;
}

} // namespace shoal::detail
