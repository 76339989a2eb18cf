#include "storage.hpp"
#include "tiles/staging.hpp"

#include <shoal/kernel/detail/storage/staged_copy.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

TypeId id_of(const Storage& storage, const TypeInfo& type) { return storage.types.find(type); }

ComponentRef find_component(const Storage& storage, Entity entity, const TypeInfo& type) {
    refuse_placeholder(entity);
    refuse_shared(storage, entity);
    return storage.find(entity, storage.types.find(type));
}

ComponentRef find_to_read(const Storage& storage, Entity entity, const TypeInfo& type) {
    const ComponentRef ref = storage.require(entity, storage.types.find(type), type);
    // Copies are staged only while the world is frozen.
    return storage.is_frozen() && !type.fields.empty() && staged_value(storage, entity, type) != nullptr
               ? ComponentRef{}
               : ref;
}

void throw_missing(const Storage& storage, std::uint64_t entity_bits, const TypeInfo& type) {
    storage.throw_missing({static_cast<std::uint32_t>(entity_bits), static_cast<std::uint32_t>(entity_bits >> 32U)},
                          type);
}

void throw_missing_at(const Storage& storage, std::size_t index, std::uint64_t claimed_place, const TypeInfo& type) {
    Entity entity = storage.entities.entity_at(static_cast<std::uint32_t>(index));
    entity.generation ^= static_cast<std::uint32_t>(claimed_place >> 32U);
    storage.throw_missing(entity, type);
}

EntityTable::View refresh_cell_table(const Storage& storage, const TypeInfo& type, CellTable& table) {
    if (table.memory_version != storage.entities.directory().memory_version()) {
        table = storage.cell_tables.table_of(storage.types.find(type), type);
    }
    return storage.entities.view();
}

ResourceRef find_resource(const Storage& storage, const TypeInfo& type) {
    const TypeId component = storage.types.find(type);
    const Entity entity = storage.resources.last_holder(component);
    const ComponentRef found = storage.find(entity, component);
    return {found, found ? entity : Entity{}, component};
}

ResourceRef require_resource(const Storage& storage, const TypeInfo& type, std::string_view system) {
    const ResourceRef resource = find_resource(storage, type);
    if (!resource.entity) [[unlikely]] {
        const std::string asker = system.empty() ? "" : ", which system \"" + std::string(system) + "\" needs";
        throw Error("the world has no resource " + name_of(type) + asker + ": call insert_resource first");
    }
    return resource;
}

void mark_changed(const Storage& storage, ComponentRef ref, TypeId component) noexcept {
    if (ref.archetype->stamp_column(component, Detect::changed) != not_found) {
        ref.archetype->mark(component, ref.row, storage.stamp_for_write(component));
    }
}

SHOAL_DETAIL_FLATTEN ValueWrite::ValueWrite(Storage& storage, Entity entity, const TypeInfo& type)
    : storage_(storage), component_(storage.types.find(type)) {
    ref = storage.require(entity, component_, type);
    if (storage.is_frozen()) {
        storage.refuse_undeclared_write(component_, type);
        find_staged_copy(entity);
    } else {
        frozen_ = &storage;
        storage.set_frozen_alone(true);
    }
    storage.note_write(component_);
}

ValueWrite::ValueWrite(const Storage& storage, Entity entity, ComponentRef found, TypeId component)
    : ref(found), storage_(storage), component_(component) {
    find_staged_copy(entity);
}

inline void ValueWrite::find_staged_copy(Entity entity) {
    const TypeInfo& type = storage_.types[component_];
    if (const StagedCopy* copy = innermost_copy() != nullptr ? find_staged(storage_, entity, type) : nullptr) {
        if (copy->value == nullptr) {
            throw_written_twice(entity, type);
        }
        staged = copy->value;
    }
}

ValueWrite::~ValueWrite() {
    if (frozen_ != nullptr) {
        frozen_->set_frozen_alone(false);
    }
    if (storage_.types.is_watched(component_)) [[unlikely]] {
        const std::size_t block = ref.row / block_rows;
        storage_.unfinished_changes != 0 ? ref.archetype->touch(block) : ref.archetype->touch_between_steps(block);
    }
    if (stamp != Stamp{}) {
        mark_changed(storage_, ref, component_);
    }
}

ChangeTicks ticks_of(const Storage& storage, ComponentRef ref, TypeId component, ChangeTick since) noexcept {
    const auto tick = [&](Detect kind) {
        const std::uint32_t column = ref.archetype->stamp_column(component, kind);
        return column != not_found ? storage.clock.tick_of(*ref.archetype->cell_as<Stamp>(column, ref.row))
                                   : ChangeTick{};
    };
    return {storage.types[component], tick(Detect::added), tick(Detect::changed), since};
}

} // namespace shoal::detail
