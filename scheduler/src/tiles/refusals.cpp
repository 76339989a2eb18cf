#include "refusals.hpp"

#include "storage/hash.hpp"
#include "types/schemas.hpp"

namespace shoal::detail {
namespace {

/// Why a use can't work in tiles, or nothing.
std::string refusal_of(const Use& use, const Uses& uses) {
    const bool has_rows = uses.visits_rows || uses.visits_cells;
    const std::string name = name_of(*use.type);
    if (use.scope == Scope::own_state && has_rows && !same_type(*use.type, type_info_of<Random>)) {
        return "keeps a SystemState while it visits rows, and each tile would have its own: add up with Reduce";
    }
    if (use.writes && use.only_resource && use.cells == nullptr && has_rows) {
        return "writes the resource " + name + " while it visits rows, and each tile would see only its own writes: " +
               (is_field(*use.type) ? "take DepositInto, or CellOf"
                                    : "add up with Reduce, and use the total in a system that visits none");
    }
    const bool meets_ghosts = std::ranges::any_of(
        uses.list, [](const Use& other) { return is_source(*other.type) || other.claims_entities; });
    // A cache with no ghosts, as of world transforms, is right for the tile's own trees.
    if (use.refresh != nullptr && use.type->tiling == nullptr) {
        return meets_ghosts ? "takes " + name +
                                  ", which knows no entities of other tiles: copy what it gives into a "
                                  "component in a system of its own, and name that in the index's Carry"
                            : std::string();
    }
    if (use.scope == Scope::outside_rows && use.writes && has_rows && !use.is_total && use.type->tiling == nullptr) {
        return "has a parameter that writes " + name + " from what it has seen of one tile's rows: add up with Reduce";
    }
    if (use.scope != Scope::anywhere || use.only_resource) {
        return {};
    }
    if (use.writes) {
        return "takes Lookup<" + name + ">, and can't write to entities of other tiles: send them messages";
    }
    if (meets_ghosts) {
        return "looks up " + name + " on entities that may live in other tiles: name it in the index's Carry";
    }
    return {};
}

std::string refusal_of(const Uses& uses, TypeNames& names) {
    if (uses.refusal_in_tiles != nullptr) {
        return uses.refusal_in_tiles;
    }
    if (uses.takes_turns) {
        return "takes InRandomOrder, and tiles can't share one order of turns: let all act at once, and settle their "
               "conflicts with ClaimOn";
    }
    if (uses.takes_world && !uses.only_sorts_world) {
        return "takes the World, and would get only one tile of it: take what it needs as parameters";
    }
    for (const Use& use : uses.list) {
        if (use.type->tiling != nullptr && use.type->tiling().refusal != nullptr) {
            return "takes " + name_of(*use.type) + ", and " + use.type->tiling().refusal;
        }
        if (std::string refusal = refusal_of(use, uses); !refusal.empty()) {
            return refusal;
        }
        if (use.type->tiling == nullptr && !same_type(*use.type, type_info_of<Random>)) {
            static_cast<void>(names.name(*use.type));
        }
    }
    for (const TypeInfo* relation : uses.relations) {
        if (!same_type(*relation, type_info_of<ChildOf>)) {
            return "follows links by " + name_of(*relation) +
                   ", which could cross tiles: keep a GlobalId in a component";
        }
    }
    if (uses.is_serial && (uses.visits_rows || uses.visits_cells)) {
        return "keeps state of its own while it visits rows, and each tile would have its own: make the body const, "
               "and add up with Reduce";
    }
    return {};
}

void check_resource(const Storage& storage, const TypeInfo& type, const Schedule& schedule, TypeNames& names) {
    if (type.tiling == nullptr || type.tiling().refusal != nullptr) {
        static_cast<void>(names.name(type));
    }
    const Entity holder = storage.resource_entity(storage.types.find(type));
    const Archetype& archetype = storage.archetypes[storage.entities.location_at(holder.index).archetype];
    if (type.is_sparse || archetype.components().size() != (storage.tile != nullptr ? 3 : 2) ||
        storage.entities.extras_of(holder) != 0) {
        throw Error(
            "the resource " + name_of(type) +
            " is sparse, or its entity has other components, links or observers, which each tile would keep for "
            "itself: make it a plain resource");
    }
    for_each_system(schedule, [&](const System& system) {
        if (const Uses& uses = system.routine->uses();
            uses.visits_rows && uses.filter.admits_resource(storage, holder)) {
            throw Error("system \"" + system.name + "\" visits the resource " + name_of(type) +
                        " as a row, and would do so in every tile: take Res or ResMut, or add Without<IsResource>");
        }
    });
}

} // namespace

void check_systems(const Schedule& schedule, TypeNames& names) {
    for_each_system(schedule, [&names](const System& system) {
        std::string refusal = refusal_of(system.routine->uses(), names);
        for (const OwnedRoutine& condition : system.conditions) {
            refusal = refusal.empty() ? refusal_of(condition->uses(), names) : refusal;
        }
        if (!refusal.empty()) {
            throw Error("tiles can't run system \"" + system.name + "\", since it " + refusal);
        }
    });
}

void check_contents_of(const Storage& storage, const Schedule& schedule, TypeNames& names) {
    for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
        const bool is_own = !storage.holds_resources(*archetype) && !storage.holds_ghosts(*archetype);
        for (const TypeId type : archetype->components().first(is_own ? archetype->components().size() : 0)) {
            static_cast<void>(names.name(storage.types[type]));
        }
    }
    for (const TypeId type : storage.sparse_sets.types()) {
        type != storage.clone_marker ? static_cast<void>(names.name(storage.types[type])) : void();
    }
    for (const TypeId relation : storage.relations.types()) {
        if (relation != storage.child_of && storage.relations[relation].size() != 0) {
            throw Error("tiles can't hold links by " + name_of(storage.types[relation]) +
                        ", which could cross them: keep a GlobalId in a component, or link by ChildOf");
        }
    }
    for (const TypeInfo* type : resource_types(storage)) {
        check_resource(storage, *type, schedule, names);
    }
    for_each_system(schedule, [&](const System& system) {
        if (system.routine->uses().reads_row_ticks && !storage.archetypes.ranks_with(storage.off_marker).empty()) {
            throw Error("tiles can't run system \"" + system.name +
                        "\" beside entities that are SwitchedOff, since what it has missed of them would not migrate: "
                        "mark them with a tag of your own");
        }
    });
}

void check_new_contents(TileSet& set, Tile& tile) {
    const Storage& storage = tile.storage();
    std::size_t shapes = storage.archetypes.in_storage_order().size() + storage.sparse_sets.types().size();
    for (const TypeId relation : storage.relations.types()) {
        shapes += relation != storage.child_of ? storage.relations[relation].size() : 0;
    }
    if (std::exchange(tile.checked_shapes, shapes) != shapes) {
        check_contents_of(storage, tile.schedule, set.names);
    }
}

std::uint64_t hash_resources(const Storage& storage, std::span<const TypeInfo* const> types) {
    std::uint64_t all = 0;
    for (const TypeInfo* type : types) {
        if (const ComponentRef value = find_resource(storage, *type).component; value && type->tiling == nullptr) {
            std::uint64_t hash = 0;
            hash_cells(value, *type, {&hash, 1});
            all += mix_key(hash, key_of(*type));
        }
    }
    return all;
}

void require_alike_resources(TileSet& set) {
    std::vector<std::uint64_t> hashes;
    std::vector<const TypeInfo*> suspects = set.changed_resources;
    set.for_each(false, [&](Tile& tile) {
        // A hook can change any resource in place, and declares nothing.
        const bool is_edited = std::exchange(tile.state().has_edited_resources, false);
        const bool is_any_suspect = is_edited || tile.storage().listeners.any();
        suspects = is_any_suspect ? resource_types(tile.storage()) : suspects;
        hashes.push_back(scramble(hash_resources(tile.storage(), is_any_suspect ? suspects : set.changed_resources) +
                                  (is_edited ? 1 : 0)));
    });
    if (!set.team.are_alike(std::ranges::min(hashes), std::ranges::max(hashes))) {
        std::string names;
        std::ranges::for_each(
            suspects, [&](const TypeInfo* type) { names += (names.empty() ? ", among " : ", ") + name_of(*type); });
        throw Error(
            "a resource has come to differ between tiles" + names +
            ": change resources only in systems that visit no rows, from what other resources hold, and not in hooks");
    }
}

} // namespace shoal::detail
