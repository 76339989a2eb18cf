#include <shoal/kernel/detail/storage/storage.hpp>
#include <shoal/kernel/error.hpp>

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
    off_marker = add_type(type_info_of<SwitchedOff>);
    child_of = add_type(type_info_of<ChildOf>);
}

Storage::Storage(const Storage& other)
    : std::enable_shared_from_this<Storage>(other), types(other.types), entities(other.entities),
      archetypes(other.archetypes, types, entities.directory()), sparse_sets(other.sparse_sets, types),
      relations(other.relations, types), removal_logs(other.removal_logs, types), resources(other.resources),
      listeners(other.listeners, types), systems(other.systems), clock(other.clock), callers_tick(other.callers_tick),
      absences(other.absences), backlog_limit(other.backlog_limit), warning_handler(other.warning_handler),
      warned_types(other.warned_types), resource_marker(other.resource_marker), off_marker(other.off_marker),
      child_of(other.child_of), seed(other.seed), skipped_commands(other.skipped_commands),
      buffers_opened(first_buffer_number()), trims(other.trims), writes_(other.writes_),
      structure_version_(other.structure_version_) {
    const ResourceTable::Moving moved(*this);
    for (Writes& writes : writes_) {
        writes.writer = {};
    }
}

Storage::Storage(std::uint64_t world_seed, const Storage& program)
    : types(program.types), listeners(program.listeners, types), backlog_limit(program.backlog_limit),
      warning_handler(program.warning_handler), resource_marker(program.resource_marker),
      off_marker(program.off_marker), child_of(program.child_of), seed(world_seed),
      buffers_opened(first_buffer_number()), writes_(program.writes_.size()),
      structure_version_(program.structure_version_ + 1) {
    for (TypeId type = 0; type < types.size(); ++type) {
        types.set_stamped(type, Detect::nothing);
    }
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
        for (std::uint32_t index = 0; index < archetypes.size(); ++index) {
            archetypes[index].keep_versions();
        }
        note_structural_change();
    }
    return types.is_watched(type);
}

ComponentRef Storage::require_to_read(Entity entity, const TypeInfo& type) const {
    const TypeId component = types.find(type);
    const ComponentRef found = require(entity, component, type);
    cell_tables.note_read(component, type);
    return found;
}

bool Storage::has_as_component(TypeId type) const noexcept {
    return sparse_sets.find(type) != nullptr || !archetypes.ranks_with(type).empty();
}

SparseSet& Storage::sparse_set(TypeId component) { return sparse_sets.find_or_add(component, types, component, types); }

LinkTable& Storage::link_table(TypeId relation) {
    LinkTable* table = relations.find(relation);
    return table != nullptr ? *table
                            : relations.find_or_add(relation, types, types[relation], built_in_rules(types[relation]));
}

void Storage::warn(const std::string& message) const {
    if (warning_handler) {
        const Freeze freeze(*this);
        warning_handler(message);
    } else {
        std::fputs(("shoal: " + message + '\n').c_str(), stderr);
    }
}

void Storage::throw_missing(std::uint64_t entity_bits, const TypeInfo& type) const {
    const Entity entity{static_cast<std::uint32_t>(entity_bits), static_cast<std::uint32_t>(entity_bits >> 32U)};
    if (!entities.is_alive(entity)) {
        throw_dead(entity, "reach " + name_of(type) + " on");
    }
    throw Error("entity " + to_string(entity) + " has no " + name_of(type) + ": insert one, or ask `has` first");
}

void Storage::throw_missing_at(std::size_t index, std::uint64_t claimed_place, const TypeInfo& type) const {
    Entity entity = entities.entity_at(static_cast<std::uint32_t>(index));
    entity.generation ^= static_cast<std::uint32_t>(claimed_place >> 32U);
    throw_missing(entity, type);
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

void throw_dead(Entity entity, const std::string& attempt) {
    refuse_placeholder(entity);
    throw Error("can't " + attempt + " entity " + to_string(entity) +
                ", which is not alive in this world: ask `alive` first");
}

void throw_missing_resource(const TypeInfo& type, std::string_view system) {
    const std::string asker = system.empty() ? "" : ", which system \"" + std::string(system) + "\" needs";
    throw Error("the world has no resource " + name_of(type) + asker + ": call insert_resource first");
}

} // namespace shoal::detail
