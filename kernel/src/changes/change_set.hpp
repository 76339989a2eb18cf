#pragma once

// One batch of commands on its way into a world. It is resolved in merge order, while only handles and links change
// and all can be undone. Then the rows of the living move, the events fire, and last the dying go: so a hook always
// finds its entity, and having hooks changes neither ids nor storage order.

#include "events/event_log.hpp"
#include "row_changes.hpp"

#include <optional>

namespace shoal::detail {

class ChangeSet {
public:
    explicit ChangeSet(Storage& storage) : storage_(storage), entities_(storage.entities) {}
    ChangeSet(const ChangeSet&) = delete;
    ChangeSet& operator=(const ChangeSet&) = delete;
    /// Undoes everything, unless the rows have moved.
    ~ChangeSet();

    void reserve(std::size_t command_count) {
        entities_.reserve(command_count);
        rows_.changes.reserve(command_count);
        rows_.values.reserve(std::min(command_count, most_reserved_values));
    }

    /// Alive, and not despawned earlier in the batch.
    [[nodiscard]] bool lives(Entity entity) const noexcept;
    /// Null unless `lives`.
    [[nodiscard]] Entity resource_entity(TypeId component) const noexcept;

    // Each entity named below must live. The commands must outlive this.
    Entity spawn(const Command& command);
    void spawn_resource(const Command& command, TypeId component);
    void insert(Entity entity, const Command& command);
    void remove(Entity entity, const Bundle& bundle);
    /// With `cascades`, so do the sources whose relation says so, and theirs.
    void despawn(Entity entity, bool cascades = true);
    void relate(Entity source, Entity target, const Command& command);
    void unrelate(Entity source, Entity target, const TypeInfo& relation);
    /// The entity may be null.
    void emit(Entity entity, const Command& command);
    void count_skip() noexcept { ++skipped_; }

    void carry_out(Dispatcher& dispatcher, const LoopRunner& runner);

private:
    /// A large batch may need none, and its few growths are soon repaid.
    static constexpr std::size_t most_reserved_values = 1024;

    struct SparseEdit {
        Entity entity;
        std::uint32_t pending;
    };

    RowChange& change_of(Entity entity);
    Entity create(const Command& birth);
    [[nodiscard]] ComponentRef stored(const RowChange& change, TypeId component) const noexcept;
    /// A null `value` removes the component.
    void set_value(RowChange& change, TypeId component, std::byte* value);
    void announce(Entity entity, PendingValue& pending, const void* old, const void* value);
    void doom(Entity entity);
    void record_link_edit(TypeId relation, Entity source, LinkEdit edit);

    void reserve_side_tables();
    void commit() noexcept;
    void bury(const LoopRunner& runner);

    Storage& storage_;
    /// Before `entities_`, so that it ends after that is undone.
    std::optional<ResourceTable::Moving> resources_moving_;
    EntityTable::Transaction entities_;
    RowChanges rows_;
    EventLog events_;
    Buffer<Entity> dying_;
    std::vector<SparseEdit> sparse_edits_;
    std::vector<std::pair<RemovalLog*, Entity>> removals_;
    std::vector<std::pair<LinkTable*, LinkEdit>> link_edits_;
    std::vector<std::pair<TypeId, Entity>> old_holders_;
    std::uint64_t skipped_ = 0;
    bool is_committed_ = false;
};

} // namespace shoal::detail
