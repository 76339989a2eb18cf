#include "storage.hpp"
#include "changes/change_scope.hpp"
#include "iteration/each_cache.hpp"
#include "tiles/staging.hpp"
#include "tiles/tile_state.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/simd.hpp>

#include <cstdio>

namespace shoal::detail {
namespace {

/// Far from those of the last worlds, copies included, so that none takes another's placeholders for its own. No
/// result depends on it.
std::uint64_t first_buffer_number() noexcept {
    constexpr std::uint64_t golden_share_of_numbers = 165'902'235; // Of 2²⁸.
    static std::atomic<std::uint64_t> worlds = 0;
    return worlds.fetch_add(golden_share_of_numbers, std::memory_order_relaxed);
}

} // namespace

Storage::Storage(std::uint64_t world_seed) : seed(world_seed), buffers_opened(first_buffer_number()) {
    static_cast<void>(best_simd()); // The loops that use it have no way to say that it is wrong.
    resource_marker = add_type(type_info_of<IsResource>);
    track(resource_marker); // So that the death of a resource is never taken for a plain one.
    off_marker = add_type(type_info_of<SwitchedOff>);
    child_of = add_type(type_info_of<ChildOf>);
    clone_marker = add_type(type_info_of<CloneRequest>);
    ownership.family = buffers_opened;
    start_caches();
}

Storage::Storage(const Storage& other)
    : std::enable_shared_from_this<Storage>(other), types(other.types), sparse_sets(other.sparse_sets, types),
      removal_logs(other.removal_logs, types), resources(other.resources), listeners(other.listeners, types),
      systems(other.systems), clock(other.clock), callers_tick(other.callers_tick), absences(other.absences),
      backlog_limit(other.backlog_limit), warning_handler(other.warning_handler), warned_types(other.warned_types),
      resource_marker(other.resource_marker), off_marker(other.off_marker), child_of(other.child_of),
      clone_marker(other.clone_marker), seed(other.seed), ownership{other.ownership.family, true},
      last_delta(other.last_delta), skipped_commands(other.skipped_commands), buffers_opened(first_buffer_number()),
      trims(other.trims), writes_(other.writes_), side_changes_(other.side_changes_),
      journal_(other.journal_.position()) {
    other.note_view();
    if (other.tile != nullptr) {
        throw Error("can't copy one tile of a TiledWorld: read what you need from it");
    }
    for (Writes& writes : writes_) {
        writes.writer = {};
    }
    start_caches();
}

Storage::Storage(std::uint64_t world_seed, const Storage& program)
    : types(program.types), listeners(program.listeners, types), backlog_limit(program.backlog_limit),
      warning_handler(program.warning_handler), resource_marker(program.resource_marker),
      off_marker(program.off_marker), child_of(program.child_of), clone_marker(program.clone_marker), seed(world_seed),
      ownership{program.ownership.family, program.ownership.is_copy}, buffers_opened(first_buffer_number()),
      writes_(program.writes_.size()), journal_(program.structure_version() + 1) {
    for (TypeId type = 0; type < types.size(); ++type) {
        types.set_stamped(type, Detect::nothing);
    }
    start_caches();
}

void Storage::start_caches() {
    changes = std::make_unique<ChangeState>(*this);
    each_cache = std::make_unique<EachCache>();
}

// Components' destructors run after this, and must find the world closed to changes.
Storage::~Storage() { freeze_for_good(); }

TypeId Storage::add_type(const TypeInfo& type) {
    const TypeId id = types.add(type);
    if (id >= writes_.size()) {
        writes_.resize(types.size());
    }
    return id;
}

bool Storage::watch(TypeId type) {
    if (!types.is_watched(type) && !is_frozen()) {
        types.set_watched(type);
        keep_versions();
    }
    return types.is_watched(type);
}

[[gnu::noinline]] void Storage::watch_all() {
    is_asked_to_watch = false;
    types.set_all_watched();
    keep_versions();
}

void Storage::keep_versions() {
    for (std::uint32_t index = 0; index < archetypes.size(); ++index) {
        archetypes[index].keep_versions();
    }
    edges.forget_plans();
    journal_.note_all();
}

void Storage::track(TypeId type) {
    if (types.is_tracked(type)) {
        return;
    }
    types.set_tracked(type);
    bundles.set_tracked(type);
    edges.forget_plans();
    for (std::uint32_t index = 0; index < archetypes.size(); ++index) {
        if (archetypes[index].has(type)) {
            archetypes[index].set_tracked();
        }
    }
}

bool Storage::has_as_component(TypeId type) const noexcept {
    return sparse_sets.find(type) != nullptr || !archetypes.ranks_with(type).empty();
}

SparseSet& Storage::sparse_set(TypeId component) {
    entities.keep_extras();
    return sparse_sets.find_or_add(component, types, component, types);
}

LinkTable& Storage::link_table(TypeId relation) {
    if (LinkTable* table = relations.find(relation)) {
        return *table;
    }
    entities.keep_extras();
    return relations.find_or_add(relation, types, types[relation], built_in_rules(types[relation]));
}

void Storage::set_resource_holder(TypeId component, Entity entity) {
    resources.reserve(component);
    if (types[component].is_sparse) {
        track(component); // Removing it despawns its holder, and moves no row by which that would be noticed.
    }
    resources.set_holder(component, entity);
}

RemovalLog& Storage::removal_log(TypeId component) {
    track(component);
    return removal_logs.find_or_add(component, types);
}

void Storage::warn(const std::string& message) const {
    if (warning_handler) {
        const Freeze freeze(*this);
        warning_handler(message);
    } else {
        std::fputs(("shoal: " + message + '\n').c_str(), stderr);
    }
}

void Storage::throw_missing(Entity entity, const TypeInfo& type) const {
    if (!entities.is_alive(entity)) {
        throw_dead(entity, "reach", &type);
    }
    throw Error("entity " + to_string(entity) + " has no " + name_of(type) + ": insert one, or ask `has` first");
}

void Storage::throw_dead(Entity entity, const char* attempt, const TypeInfo* type) const {
    throw_not_alive(*this, entity, type == nullptr ? attempt : attempt + (' ' + name_of(*type)) + " on");
}

void Storage::throw_undeclared_write(const TypeInfo& type) {
    const std::string name = name_of(type);
    throw Error("a system changes " + name +
                " through a world that it has captured, which the schedule can't order "
                "against the other systems: take Lookup<" +
                name + "> or World& as a parameter");
}

void Storage::throw_frozen(const char* operation) {
    throw Error(
        std::string("can't ") + operation +
        " while a system, a visitor, a hook or a component's own code is using the world's rows: queue the change "
        "through Commands, or make it afterwards");
}

void throw_not_alive(const Storage& storage, Entity entity, const std::string& attempt) {
    refuse_placeholder(entity);
    refuse_shared(storage, entity);
    throw Error("can't " + attempt + " entity " + to_string(entity) +
                ", which is not alive in this world: ask `alive` first");
}

void trim(Storage& storage) {
    storage.begin_structural_change("trim");
    const Storage::Freeze freeze(storage);
    const MemoryRelease release;
    const ResourceTable::Moving moving(storage);
    storage.changes = std::make_unique<ChangeState>(storage);
    storage.each_cache = std::make_unique<EachCache>();
    storage.edges.clear();
    storage.bundles.clear();
    for (Archetype* archetype : storage.archetypes.in_storage_order()) {
        archetype->shrink_to_fit();
    }
    ++storage.trims;
    storage.archetypes.drop_empty(storage.entities);
    storage.cell_tables.clear();
    trim_side_tables(storage);
    if (storage.staging == nullptr || !storage.is_partial) {
        storage.entities.trim();
    } else if (storage.entities.free_count() != 0) {
        storage.note_view(); // Which slots go depends on the shared rows.
    }
}

void trim_side_tables(Storage& storage) {
    for (const TypeId component : storage.sparse_sets.types()) {
        storage.sparse_sets[component].trim();
    }
    for (const TypeId relation : storage.relations.types()) {
        storage.relations[relation].trim();
    }
}

} // namespace shoal::detail
