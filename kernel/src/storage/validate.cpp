#include "invariant.hpp"
#include "storage.hpp"

namespace shoal::detail {
namespace {

void validate_stamps(const Storage& storage, const Archetype& store, bool has_summaries) {
    for (const TypeId component : store.components()) {
        for (const Detect kind : stamp_kinds) {
            const std::uint32_t column = store.stamp_column(component, kind);
            check_invariant((column != not_found) == includes(storage.types.stamped(component), kind),
                            "exactly the types with change detection on have stamp columns");
            for (std::size_t row = 0; column != not_found && row < store.size(); ++row) {
                const Stamp stamp = *store.cell_as<Stamp>(column, row);
                check_invariant(stamp != Stamp{} && stamp <= storage.clock.now(), "each stamp is of a past tick");
                check_invariant(!has_summaries || stamp <= store.summaries(column)[row / block_rows],
                                "no stamp is newer than its block's summary");
                check_invariant(!has_summaries || store.summaries(column)[row / block_rows] <=
                                                      storage.entities.directory().newest_stamp(component, kind).load(),
                                "no summary is newer than its type's newest stamp");
            }
        }
    }
}

void validate_side_tables(const Storage& storage) {
    for (const TypeId component : storage.sparse_sets.types()) {
        const SparseSet& set = storage.sparse_sets[component];
        validate_stamps(storage, set.values(), false);
        for (std::uint32_t row = 0; row < set.values().size(); ++row) {
            const Entity entity = set.values().entity(row);
            check_invariant(storage.entities.is_alive(entity) && set.row_of(entity) == row,
                            "each sparse value's entity is alive and points back at it");
            check_invariant((storage.entities.extras_of(entity) & sparse_values) != 0,
                            "an entity with a sparse value is known to have one");
        }
    }
    for (const TypeId relation : storage.relations.types()) {
        const LinkTable& table = storage.relations[relation];
        table.validate();
        table.for_each([&](LinkId link) {
            for (const LinkEnd end : both_ends) {
                const Entity entity = table.entity(link, end);
                check_invariant(storage.entities.is_alive(entity) && (storage.entities.extras_of(entity) & links) != 0,
                                "both ends of each link are alive, and known to have links");
            }
        });
    }
}

void validate_resources(const Storage& storage, std::size_t marked_rows) {
    std::size_t holders = 0;
    for (TypeId component = 0; component < storage.types.size(); ++component) {
        const Entity holder = storage.resource_entity(component);
        const ComponentRef ref = storage.find(holder, component);
        check_invariant(!holder || (ref && storage.find(holder, storage.resource_marker)),
                        "a resource's entity has the resource and the marker");
        holders += holder ? 1 : 0;
        const TypeInfo& type = storage.types[component];
        if (const void* address = storage.resources.addresses().find(&type)) {
            const void* first = type.fields.empty() ? address : *static_cast<const void* const*>(address);
            check_invariant(ref && first == ref.archetype->cell(ref.archetype->columns()[ref.column], ref.row),
                            "the cached address of a resource leads to its row");
        }
    }
    // While events fire, a resource that was removed and inserted again still has its old entity too.
    check_invariant(holders == marked_rows || storage.is_frozen(), "only the resources' entities carry the marker");
}

void validate_rows(const Storage& storage, const Archetype& archetype) {
    check_invariant(archetype.size() <= archetype.capacity(), "an archetype's rows fit its memory");
    for (std::size_t row = 0; row < archetype.size(); ++row) {
        const Entity entity = archetype.entity(row);
        const Location location = storage.entities.find(entity);
        check_invariant(location && location.archetype == archetype.index() && location.row == row,
                        "each row's entity is alive and points back at the row");
    }
    for (std::size_t block = 0; block < archetype.block_count(); ++block) {
        for (const Column& column : archetype.columns()) {
            const auto address = reinterpret_cast<std::uintptr_t>(archetype.cell(column, block * block_rows));
            check_invariant(address % column.alignment == 0, "columns are aligned");
        }
    }
}

} // namespace

void validate(const Storage& storage) {
    storage.entities.validate();
    std::size_t rows = 0;
    std::size_t marked_rows = 0;
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        check_invariant(archetype == &storage.archetypes[archetype->index()], "each archetype knows its index");
        validate_rows(storage, *archetype);
        validate_stamps(storage, *archetype, true);
        rows += archetype->size();
        marked_rows += storage.holds_resources(*archetype) ? archetype->size() : 0;
    }
    check_invariant(rows == storage.entities.alive_count(), "each live entity has one row");
    validate_side_tables(storage);
    validate_resources(storage, marked_rows);
}

} // namespace shoal::detail
