#include "ticks/detection.hpp"
#include "tiles/logged_links.hpp"
#include "untyped_cells.hpp"

#include <shoal/kernel/untyped.hpp>

namespace shoal {
namespace {

std::vector<ComponentType> types_by_name(const detail::Storage& storage, std::span<const detail::TypeId> ids) {
    std::multimap<std::string, detail::TypeId> sorted;
    for (const detail::TypeId id : ids) {
        sorted.emplace(detail::name_of(storage.types[id]), id);
    }
    std::vector<ComponentType> types;
    types.reserve(sorted.size());
    for (const auto& [name, id] : sorted) {
        types.emplace_back(storage.types[id]);
    }
    return types;
}

} // namespace

std::vector<Entity> UntypedReader::entities() const {
    storage().note_view();
    std::vector<Entity> entities;
    entities.reserve(storage().entities.alive_count());
    for (const detail::Archetype* archetype : storage().archetypes.in_storage_order()) {
        for (std::size_t row = 0; row < archetype->size(); ++row) {
            entities.push_back(archetype->entity(row));
        }
    }
    return entities;
}

std::vector<ComponentType> UntypedReader::components_of(Entity entity) const {
    const detail::Location location = storage().locate(entity, "list the components of");
    const std::span<const detail::TypeId> in_row = storage().archetypes[location.archetype].components();
    std::vector<detail::TypeId> ids(in_row.begin(), in_row.end());
    std::ranges::copy_if(storage().sparse_sets.types(), std::back_inserter(ids),
                         [&](detail::TypeId id) { return storage().sparse_sets[id].contains(entity); });
    return types_by_name(storage(), ids);
}

std::vector<ComponentType> UntypedReader::relations_of(Entity source) const {
    storage().locate(source, "list the relations of");
    detail::refuse_logged_links(storage(), source, storage().child_of, detail::as_source);
    std::vector<detail::TypeId> ids;
    std::ranges::copy_if(storage().relations.types(), std::back_inserter(ids), [&](detail::TypeId id) {
        return storage().relations[id].list_of(source, detail::as_source).size != 0;
    });
    return types_by_name(storage(), ids);
}

std::vector<ComponentType> UntypedReader::resources() const {
    std::vector<detail::TypeId> ids;
    for (detail::TypeId id = 0; id < storage().types.size(); ++id) {
        if (storage().resource_entity(id)) {
            ids.push_back(id);
        }
    }
    return types_by_name(storage(), ids);
}

std::optional<ComponentType> UntypedReader::find_type(std::string_view name) const {
    std::optional<ComponentType> found;
    for (const detail::TypeId id : storage().types.named(name)) {
        const detail::TypeInfo& type = storage().types[id];
        // A system's own state may be of a type that no component could have.
        if (type.is_trivial || type.move != nullptr) {
            if (found) {
                throw Error("this world has two types named " + std::string(name) +
                            ": keep the ComponentType of the one you mean");
            }
            found.emplace(type);
        }
    }
    return found;
}

bool UntypedReader::has(Entity entity, const ComponentType& type) const {
    return static_cast<bool>(detail::find_component(storage(), entity, type.detail_info()));
}

UntypedValue UntypedReader::get(Entity entity, const ComponentType& type) const {
    return detail::read_untyped(storage(), entity, type);
}

std::size_t UntypedReader::count(const ComponentType& type) const {
    return detail::count(storage(), std::array{&type.detail_info()});
}

ChangeTicks UntypedReader::ticks(Entity entity, const ComponentType& type, ChangeTick since) const {
    detail::refuse_future_tick(storage(), since);
    return detail::untyped_ticks(storage(), entity, type, since);
}

bool UntypedReader::has_resource(const ComponentType& type) const {
    return static_cast<bool>(storage().resource_entity(storage().types.find(type.detail_info())));
}

Entity UntypedReader::resource_entity(const ComponentType& type) const {
    return detail::require_resource(storage(), type.detail_info()).entity;
}

RelationRules UntypedReader::rules_of(const ComponentType& relation) const {
    const detail::LinkTable* table = storage().relations.find(storage().types.find(relation.detail_info()));
    return table != nullptr ? table->rules() : detail::built_in_rules(relation.detail_info());
}

bool UntypedReader::related(Entity source, Entity target, const ComponentType& relation) const {
    return detail::find_payload(storage(), source, target, relation.detail_info()) != nullptr;
}

UntypedValue UntypedReader::payload(Entity source, Entity target, const ComponentType& relation) const {
    const UntypedValue view =
        UntypedValue::detail_view(relation, detail::require_payload(storage(), source, target, relation.detail_info()));
    return {view}; // NOLINT(performance-no-automatic-move): only a copy owns its value.
}

std::vector<Entity> UntypedReader::targets(Entity source, const ComponentType& relation) const {
    return detail::linked(storage(), source, detail::as_source, relation.detail_info());
}

std::vector<Entity> UntypedReader::sources(Entity target, const ComponentType& relation) const {
    return detail::linked(storage(), target, detail::as_target, relation.detail_info());
}

} // namespace shoal
