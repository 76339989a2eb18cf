#pragma once

// A world's components, resources and relations by the id of their type: for inspectors, serialisers and scripts.
// Each function does what the one of its name on `World` does.

#include <shoal/kernel/untyped_rows.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal {

/// Any event, by id.
struct UntypedEvent {
    EventKind kind;
    Entity entity;
    /// Null unless it is a link's.
    Entity target;
    const UntypedValue& value;
    /// Null unless it is a replacement.
    const UntypedValue* old_value;
    World& world;
    Commands& commands;
};

using UntypedListener = std::function<void(const UntypedEvent&)>;

/// The reading half of `Untyped`, for a const world. Lists of types are sorted by name.
class UntypedReader {
public:
    explicit UntypedReader(const World& world) noexcept : world_(&world) {}

    /// All of them in storage order, those of resources and those that are switched off included.
    [[nodiscard]] std::vector<Entity> entities() const;
    [[nodiscard]] std::vector<ComponentType> components_of(Entity entity) const;
    /// The relations by which it has a target.
    [[nodiscard]] std::vector<ComponentType> relations_of(Entity source) const;
    /// The type of each resource.
    [[nodiscard]] std::vector<ComponentType> resources() const;
    /// Among those that this world has met. Throws if two have that name.
    [[nodiscard]] std::optional<ComponentType> find_type(std::string_view name) const;

    [[nodiscard]] bool has(Entity entity, const ComponentType& type) const;
    /// A copy.
    [[nodiscard]] UntypedValue get(Entity entity, const ComponentType& type) const;
    [[nodiscard]] std::size_t count(const ComponentType& type) const;
    [[nodiscard]] ChangeTicks ticks(Entity entity, const ComponentType& type, ChangeTick since = {}) const;

    [[nodiscard]] bool has_resource(const ComponentType& type) const;
    [[nodiscard]] Entity resource_entity(const ComponentType& type) const;

    [[nodiscard]] RelationRules rules_of(const ComponentType& relation) const;
    [[nodiscard]] bool related(Entity source, Entity target, const ComponentType& relation) const;
    [[nodiscard]] UntypedValue payload(Entity source, Entity target, const ComponentType& relation) const;
    [[nodiscard]] std::vector<Entity> targets(Entity source, const ComponentType& relation) const;
    [[nodiscard]] std::vector<Entity> sources(Entity target, const ComponentType& relation) const;

protected:
    [[nodiscard]] detail::Storage& storage() const { return detail::storage_of(*world_); }

private:
    const World* world_;
};

class Untyped : public UntypedReader {
public:
    explicit Untyped(World& world) noexcept : UntypedReader(world), world_(&world) {}

    /// Lets `find_type` find a type that the world has not met yet.
    void add_type(const ComponentType& type) const;

    void insert(Entity entity, UntypedValue value) const;
    void remove(Entity entity, const ComponentType& type) const;
    /// `change` works on a copy, which is then stored.
    void modify(Entity entity, const ComponentType& type, const std::function<void(Mut<UntypedValue>)>& change) const;

    void insert_resource(UntypedValue value) const;
    void remove_resource(const ComponentType& type) const;

    void declare_relation(const ComponentType& relation, const RelationRules& rules) const;
    void relate(Entity source, Entity target, UntypedValue payload) const;
    void unrelate(Entity source, Entity target, const ComponentType& relation) const;

    // NOLINTBEGIN(modernize-use-nodiscard): most observers are never stopped.
    void set_hook(const ComponentType& type, EventKind kind, UntypedListener hook) const;
    ObserverId observe(const ComponentType& type, EventKind kind, UntypedListener observer) const;
    ObserverId observe(Entity entity, const ComponentType& type, EventKind kind, UntypedListener observer) const;
    // NOLINTEND(modernize-use-nodiscard)
    void emit(Entity entity, UntypedValue event) const;

    void enable_change_detection(const ComponentType& type, Detect kinds = Detect::ticks) const;
    [[nodiscard]] std::vector<Entity> take_removals(const ComponentType& type) const;

    /// Throws if the access reads ticks, which need `each_since`.
    void each(UntypedAccess access, UntypedBody body) const;
    void each_since(ChangeTick since, UntypedAccess access, UntypedBody body) const;

private:
    World* world_;
};

} // namespace shoal
