#include <shoal/kernel/detail/structure.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

Location locate(const Storage& storage, Entity entity, const char* attempt, const Bundle* bundle = nullptr) {
    const Location* location = storage.entities.find(entity);
    if (location == nullptr) [[unlikely]] {
        throw_dead(entity, bundle == nullptr ? attempt : attempt + (' ' + name_of(*bundle->types.front())) + " on");
    }
    return *location;
}

/// Fills a raw row with the archetype's last one.
void close_gap(Storage& storage, Archetype& archetype, std::uint32_t gap) noexcept {
    const std::size_t last = archetype.size() - 1;
    if (gap != last) {
        archetype.move_row(last, archetype, gap);
        storage.entities.move(archetype.entity(gap), {archetype.index(), gap});
    }
    archetype.set_size(last);
}

/// Returns the entity's row in `target`, where the components it gains are still raw.
std::uint32_t migrate(Storage& storage, Entity entity, Location from, Archetype& target) {
    Archetype& source = storage.archetypes[from.archetype];
    if (&source == &target) {
        return from.row;
    }
    target.reserve(1);
    const auto row = static_cast<std::uint32_t>(target.size());
    source.move_row(from.row, target, row);
    storage.archetypes.append_rows(target, 1);
    storage.entities.move(entity, {target.index(), row});
    close_gap(storage, source, from.row);
    return row;
}

} // namespace

void commit_spawns(Storage& storage, Archetype& archetype, std::size_t count, std::span<Entity> ids) noexcept {
    const std::size_t first = archetype.size();
    for (std::size_t row = first; row < first + count; ++row) {
        archetype.entity(row) = storage.entities.create({archetype.index(), static_cast<std::uint32_t>(row)});
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
        ids[i] = archetype.entity(first + i);
    }
    storage.archetypes.append_rows(archetype, count);
}

void check_id_count(std::size_t count, std::size_t ids) {
    if (ids != count) {
        throw Error("spawn_many was asked for " + std::to_string(count) + " entities but given room for " +
                    std::to_string(ids) + " handles: make the two equal");
    }
}

void insert(Storage& storage, Entity entity, const Bundle& bundle, std::span<void* const> values) {
    storage.begin_structural_change("insert");
    const Location from = locate(storage, entity, "insert", &bundle);
    const Archetype& source = storage.archetypes[from.archetype];
    Archetype& target = storage.archetypes.with(source, bundle, storage.types);
    const std::span<const TypeId> components = storage.archetypes.home_of(bundle, storage.types).components;

    const Storage::Freeze freeze(storage, !target.is_trivial());
    const std::uint32_t row = migrate(storage, entity, from, target);
    for (std::size_t i = 0; i < components.size(); ++i) {
        target.write(components[i], *bundle.types[i], row, values[i], source.has(components[i]));
    }
}

void remove(Storage& storage, Entity entity, const Bundle& bundle) {
    storage.begin_structural_change("remove");
    const Location from = locate(storage, entity, "remove", &bundle);
    if (holds_resource(storage, entity, storage.archetypes.home_of(bundle, storage.types).components)) {
        despawn(storage, entity);
        return;
    }
    const Archetype& source = storage.archetypes[from.archetype];
    Archetype& target = storage.archetypes.without(source, bundle, storage.types);
    const Storage::Freeze freeze(storage, !source.is_trivial());
    migrate(storage, entity, from, target);
}

void despawn(Storage& storage, Entity entity) {
    storage.begin_structural_change("despawn");
    const Location location = locate(storage, entity, "despawn");
    Archetype& archetype = storage.archetypes[location.archetype];
    const Storage::Freeze freeze(storage, !archetype.is_trivial());
    storage.entities.destroy(entity);
    archetype.destroy_row(location.row);
    close_gap(storage, archetype, location.row);
}

bool holds_resource(const Storage& storage, Entity entity, std::span<const TypeId> components) noexcept {
    return std::ranges::any_of(components,
                               [&](TypeId component) { return storage.resource_entity(component) == entity; });
}

void trim(Storage& storage) {
    storage.begin_structural_change("trim");
    const Storage::Freeze freeze(storage);
    const MemoryRelease release;
    ++storage.trims;
    storage.archetypes.drop_empty();
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        for (std::uint32_t row = 0; row < archetype->size(); ++row) {
            storage.entities.move(archetype->entity(row), {archetype->index(), row});
        }
    }
    for (Archetype* archetype : storage.archetypes.in_storage_order()) {
        archetype->shrink_to_fit();
    }
    storage.entities.trim();
}

} // namespace shoal::detail
