// Resolves commands in merge order into one change per entity. Only handles change here; rows move afterwards.

#include "row_changes.hpp"

#include <shoal/kernel/detail/structure.hpp>

#include <cstring>
#include <unordered_map>

namespace shoal::detail {
namespace {

/// Stands in the entity table for the archetype of an entity that has a change, whose index is then the row.
constexpr std::uint32_t changing = not_found - 1;

class Resolver {
public:
    explicit Resolver(Storage& storage) : storage_(storage), entities_(storage.entities) {}

    void apply(std::span<CommandBuffer* const> buffers, const LoopRunner& runner) {
        buffers_ = buffers;
        std::size_t command_count = 0;
        for (const CommandBuffer* buffer : buffers) {
            command_count += buffer->commands().size();
        }
        batch_.changes.reserve(command_count);
        try {
            for (const CommandBuffer* buffer : buffers) {
                first_spawns_.push_back(spawned_.size());
                for (const Command& command : buffer->commands()) {
                    resolve(command);
                }
            }
            move_rows(storage_, batch_, entities_, runner);
        } catch (...) {
            for (std::size_t i = old_resources_.size(); i-- > 0;) {
                storage_.set_resource_entity(old_resources_[i].first, old_resources_[i].second);
            }
            throw;
        }
        storage_.skipped_commands += skipped_;
    }

private:
    void resolve(const Command& command) {
        switch (command.kind) {
        case CommandKind::spawn:
            spawned_.push_back(spawn(command));
            return;
        case CommandKind::insert_resource:
            insert_resource(command);
            return;
        case CommandKind::remove_resource:
            if (const Entity holder = storage_.resource_entity(storage_.types.find(*command.bundle->types.front()))) {
                despawn(*change_of(holder));
            }
            return;
        case CommandKind::despawn:
        case CommandKind::insert:
        case CommandKind::remove:
            resolve_on_target(command);
            return;
        }
    }

    void resolve_on_target(const Command& command) {
        RowChange* change = change_of(real_entity(command.target));
        if (change == nullptr) {
            ++skipped_;
        } else if (command.kind == CommandKind::insert) {
            insert(*change, command);
        } else if (command.kind == CommandKind::despawn ||
                   holds_resource(storage_, change->entity, home_of(command).components)) {
            despawn(*change);
        } else {
            const Archetype& current = storage_.archetypes[change->to.archetype];
            change->to.archetype = storage_.archetypes.without(current, *command.bundle, storage_.types).index();
        }
    }

    Entity spawn(const Command& command) {
        rewrite_placeholders(command);
        const Location home{home_of(command).archetype->index(), not_found};
        const Entity entity = entities_.create(next_change());
        batch_.changes.push_back({entity, home, home, &command, not_found});
        return entity;
    }

    void despawn(RowChange& change) {
        entities_.destroy(change.entity);
        change.to.archetype = not_found;
    }

    void insert(RowChange& change, const Command& command) {
        rewrite_placeholders(command);
        const Archetype& current = storage_.archetypes[change.to.archetype];
        change.to.archetype = storage_.archetypes.with(current, *command.bundle, storage_.types).index();
        const std::span<const TypeId> components = home_of(command).components;
        for (std::size_t i = 0; i < components.size(); ++i) {
            pending_value(change, components[i]).value = command.values + command.bundle->offsets[i];
        }
    }

    void insert_resource(const Command& command) {
        const TypeId component = storage_.add_type(*command.bundle->types.front());
        if (const Entity holder = storage_.resource_entity(component)) {
            insert(*change_of(holder), command);
        } else {
            old_resources_.emplace_back(component, storage_.resources[component]);
            storage_.set_resource_entity(component, spawn(command));
        }
    }

    PendingValue& pending_value(RowChange& change, TypeId component) {
        for (std::uint32_t index = change.first_value; index != not_found; index = batch_.values[index].next) {
            if (batch_.values[index].component == component) {
                return batch_.values[index];
            }
        }
        batch_.values.push_back({component, change.first_value, nullptr});
        change.first_value = static_cast<std::uint32_t>(batch_.values.size() - 1);
        return batch_.values.back();
    }

    /// Null if the entity is dead.
    RowChange* change_of(Entity entity) {
        const Location* found = storage_.entities.find(entity);
        if (found == nullptr) {
            return nullptr;
        }
        const Location location = *found;
        if (location.archetype == changing) {
            return &batch_.changes[location.row];
        }
        entities_.move(entity, next_change());
        batch_.changes.push_back({entity, location, location, nullptr, not_found});
        return &batch_.changes.back();
    }

    [[nodiscard]] Location next_change() const { return {changing, static_cast<std::uint32_t>(batch_.changes.size())}; }

    const ArchetypeTable::BundleHome& home_of(const Command& command) {
        return storage_.archetypes.home_of(*command.bundle, storage_.types);
    }

    void rewrite_placeholders(const Command& command) {
        const Bundle& bundle = *command.bundle;
        for (std::size_t i = 0; bundle.has_entity_fields && i < bundle.types.size(); ++i) {
            for (const FieldInfo& field : bundle.types[i]->fields) {
                if (field.kind == FieldKind::entity) {
                    auto& entity = *reinterpret_cast<Entity*>(command.values + bundle.offsets[i] + field.offset);
                    entity = real_entity(entity);
                }
            }
        }
    }

    Entity real_entity(Entity entity) {
        if (!is_placeholder(entity)) {
            return entity;
        }
        const std::size_t buffer = buffer_of(entity);
        const std::size_t end = buffer + 1 < first_spawns_.size() ? first_spawns_[buffer + 1] : spawned_.size();
        if (entity.index >= end - first_spawns_[buffer]) {
            throw_misplaced_placeholder();
        }
        return spawned_[first_spawns_[buffer] + entity.index];
    }

    /// Among the buffers resolved so far. Nearly always the current one, so the rest are indexed only on demand.
    std::size_t buffer_of(Entity placeholder) {
        const std::size_t current = first_spawns_.size() - 1;
        if (buffers_[current]->placeholder_generation() == placeholder.generation) {
            return current;
        }
        for (; indexed_buffers_ < current; ++indexed_buffers_) {
            buffer_indices_.emplace(buffers_[indexed_buffers_]->placeholder_generation(), indexed_buffers_);
        }
        const auto found = buffer_indices_.find(placeholder.generation);
        if (found == buffer_indices_.end()) {
            throw_misplaced_placeholder();
        }
        return found->second;
    }

    Storage& storage_;
    EntityTable::Transaction entities_;
    RowChanges batch_;
    std::span<CommandBuffer* const> buffers_;
    Buffer<Entity> spawned_;
    /// Per buffer, where its entities start in `spawned_`.
    std::vector<std::size_t> first_spawns_;
    std::unordered_map<std::uint32_t, std::size_t> buffer_indices_;
    std::size_t indexed_buffers_ = 0;
    std::vector<std::pair<TypeId, Entity>> old_resources_;
    std::uint64_t skipped_ = 0;
};

} // namespace

void apply_commands(Storage& storage, std::span<CommandBuffer* const> buffers, const LoopRunner& runner) {
    if (buffers.empty()) {
        return;
    }
    storage.begin_structural_change("apply commands");
    const Storage::Freeze freeze(storage);
    Resolver(storage).apply(buffers, runner);
}

} // namespace shoal::detail
