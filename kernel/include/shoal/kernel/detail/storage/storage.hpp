#pragma once

#include <shoal/kernel/detail/changes/shortcuts.hpp>
#include <shoal/kernel/detail/events/listeners.hpp>
#include <shoal/kernel/detail/relations/link_table.hpp>
#include <shoal/kernel/detail/storage/archetype_table.hpp>
#include <shoal/kernel/detail/storage/cell_tables.hpp>
#include <shoal/kernel/detail/storage/entity_table.hpp>
#include <shoal/kernel/detail/storage/resource_table.hpp>
#include <shoal/kernel/detail/storage/sparse_set.hpp>
#include <shoal/kernel/detail/storage/system_records.hpp>
#include <shoal/kernel/detail/ticks/backlog.hpp>
#include <shoal/kernel/detail/ticks/change_clock.hpp>
#include <shoal/kernel/detail/ticks/removal_log.hpp>
#include <shoal/kernel/detail/types/by_type.hpp>
#include <shoal/kernel/detail/types/type_registry.hpp>

#include <atomic>
#include <cstdint>
#include <vector>

namespace shoal::detail {

/// Where one component of one entity lies. Valid until the world's structure changes.
struct ComponentRef {
    const Archetype* archetype = nullptr;
    std::uint32_t column = not_found;
    std::uint32_t row = 0;

    explicit operator bool() const noexcept { return column != not_found; }
};

/// The untyped parts of a world, and the lookups that span them. `World` is the typed facade.
class Storage : public std::enable_shared_from_this<Storage> {
public:
    class Freeze;
    class SoleFreeze;

    explicit Storage(std::uint64_t world_seed);
    Storage(const Storage& other);
    /// Empty, but with the types, listeners and warning handler of `program`.
    Storage(std::uint64_t world_seed, const Storage& program);
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    [[nodiscard]] ComponentRef find(Entity entity, TypeId component) const noexcept {
        const Location location = entities.find(entity);
        if (!location) {
            return {};
        }
        const Archetype& archetype = archetypes[location.archetype];
        const std::uint32_t column = archetype.first_column(component);
        return column != not_found ? ComponentRef{&archetype, column, location.row} : find_sparse(entity, component);
    }
    /// The entity must be alive.
    [[nodiscard]] ComponentRef find_sparse(Entity entity, TypeId component) const noexcept {
        const SparseSet* set = sparse_sets.find(component);
        const std::uint32_t row = set != nullptr ? set->row_of(entity) : not_found;
        return row != not_found ? ComponentRef{&set->values(), 0, row} : ComponentRef{};
    }

    /// As `find`, but throws if the entity is dead or lacks the component.
    [[nodiscard]] ComponentRef require(Entity entity, TypeId component, const TypeInfo& type) const {
        const ComponentRef found = find(entity, component);
        if (!found) [[unlikely]] {
            throw_missing(entity, type);
        }
        return found;
    }
    /// The same for a read that found no table of cells at hand.
    [[nodiscard]] ComponentRef require_to_read(Entity entity, const TypeInfo& type) const;

    /// Null if there is no such resource.
    [[nodiscard]] Entity resource_entity(TypeId component) const noexcept {
        const Entity holder = resources.last_holder(component);
        return entities.is_alive(holder) ? holder : Entity{};
    }
    [[nodiscard]] bool holds_resources(const Archetype& archetype) const noexcept {
        return archetype.has(resource_marker);
    }

    /// Whether a sparse set or an archetype is there for it.
    [[nodiscard]] bool has_as_component(TypeId type) const noexcept;

    /// Adds the set if the world has none for this sparse type yet.
    SparseSet& sparse_set(TypeId component);
    /// Adds the table if the world has none for this relation yet.
    LinkTable& link_table(TypeId relation);

    /// Adds the type, and its entries in the tables that are indexed by type.
    TypeId add_type(const TypeInfo& type);

    [[nodiscard]] bool is_frozen() const noexcept { return freezes_.load(std::memory_order_relaxed) != 0; }
    void freeze_for_good() noexcept { freezes_.fetch_add(1, std::memory_order_relaxed); }
    /// Throws while user code is visiting rows.
    void refuse_if_frozen(const char* operation) const {
        if (is_frozen()) [[unlikely]] {
            throw_frozen(operation);
        }
    }
    /// Comes before anything that adds, removes or moves rows.
    void begin_structural_change(const char* operation) {
        refuse_if_frozen(operation);
        note_structural_change();
    }
    void note_structural_change() noexcept {
        note_quiet_change();
        shortcuts.close();
    }
    /// For one that leaves every archetype's memory where it is.
    void note_quiet_change() noexcept { ++structure_version_; }
    /// While this stays the same, so do all rows and their addresses.
    [[nodiscard]] std::uint64_t structure_version() const noexcept { return structure_version_; }

    /// While this and the structure's version stay the same, so do all values of a type that `add_type` has seen.
    [[nodiscard]] std::uint64_t write_version(TypeId component) const noexcept {
        return component < writes_.size() ? writes_[component].version : 0;
    }
    void note_write(TypeId component) noexcept {
        if (component < writes_.size()) {
            // Writers of disjoint rows may meet here. A lost increment is harmless: the value still moves on.
            const std::atomic_ref<std::uint64_t> version(writes_[component].version);
            version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        }
    }

    /// From now on, writes to a component and edits of a relation move the versions of the blocks that they reach.
    /// It is refused, with false, while rows are being visited: their visitor would not know of it.
    bool watch(TypeId type);
    /// For a write through a handle, marked or not.
    void touch(ComponentRef ref, TypeId component) const noexcept {
        if (types.is_watched(component)) [[unlikely]] {
            const std::size_t block = ref.row / block_rows;
            unfinished_changes != 0 ? ref.archetype->touch(block) : ref.archetype->touch_between_steps(block);
        }
    }
    /// The entity in this row gains or loses a target.
    void note_link_edit(TypeId relation, Location source) noexcept {
        note_write(relation);
        if (types.is_watched(relation)) [[unlikely]] {
            archetypes[source.archetype].touch(source.row / block_rows);
        }
    }

    /// While a system may write a type on any entity, such writes bear its stamp. `Stamp{}` ends that.
    void set_writer(TypeId component, Stamp stamp) noexcept {
        if (component < writes_.size()) {
            writes_[component].writer = stamp;
        }
    }
    /// Throws for a write through a world that a system has captured, which would race with the others.
    void refuse_undeclared_write(TypeId component, const TypeInfo& type) const {
        if (runs_systems && (component >= writes_.size() || writes_[component].writer == Stamp{})) [[unlikely]] {
            throw_undeclared_write(type);
        }
    }
    /// For a write through a handle rather than to the visited row.
    void mark_changed(ComponentRef ref, TypeId component) const noexcept {
        if (ref.archetype->stamp_column(component, Detect::changed) != not_found) {
            const Stamp writer = writes_[component].writer;
            ref.archetype->mark(component, ref.row, writer != Stamp{} ? writer : clock.now());
        }
    }

    void warn(const std::string& message) const;
    /// As one word, or g++ would keep the handle in a vector register throughout the caller's loop.
    [[noreturn, gnu::always_inline]] void throw_missing(Entity entity, const TypeInfo& type) const {
        throw_missing(bits_of(entity), type);
    }
    /// The same from a handle's index and claimed place, so that the caller's loop need keep no copy of the handle.
    [[noreturn]] void throw_missing_at(std::size_t index, std::uint64_t claimed_place, const TypeInfo& type) const;

    TypeRegistry types;
    EntityTable entities;
    ArchetypeTable archetypes{entities.directory()};
    CellTables cell_tables{archetypes};
    ByType<SparseSet> sparse_sets;
    ByType<LinkTable> relations;
    ByType<RemovalLog> removal_logs;
    ResourceTable resources;
    Listeners listeners;
    SystemRecords systems;
    ChangeClock clock;
    /// The last tick that `World::advance_tick` returned, and who was off at those that it has.
    ChangeTick callers_tick{};
    Absences absences;
    std::uint64_t backlog_limit = default_backlog_limit;
    /// Whatever adds a listener or a log closes them.
    Shortcuts shortcuts;
    /// Empty for the default, which writes to standard error.
    std::function<void(std::string_view)> warning_handler;
    /// The types whose late change detection has been warned of.
    std::vector<TypeId> warned_types;
    TypeId resource_marker = not_found;
    TypeId off_marker = not_found;
    TypeId child_of = not_found;
    std::uint64_t seed = 0;
    std::uint64_t skipped_commands = 0;
    /// Numbers command buffers, so that a placeholder names the buffer it came from.
    std::uint64_t buffers_opened = 0;
    /// Counts the times that archetypes were dropped or renumbered.
    std::uint64_t trims = 0;
    /// The steps and batches of commands that have begun and not ended.
    std::uint32_t unfinished_changes = 0;
    /// Systems that did not take the world are running.
    bool runs_systems = false;

private:
    struct Writes {
        std::uint64_t version = 0;
        Stamp writer{};
    };

    [[noreturn]] void throw_missing(std::uint64_t entity_bits, const TypeInfo& type) const;
    [[noreturn]] static void throw_undeclared_write(const TypeInfo& type);
    [[noreturn]] static void throw_frozen(const char* operation);

    std::vector<Writes> writes_;
    std::uint64_t structure_version_ = 1;
    mutable std::atomic<std::uint32_t> freezes_{0};
};

/// Refuses structural changes for as long as it lives.
class Storage::Freeze {
public:
    explicit Freeze(const Storage& storage, bool needed = true) noexcept : storage_(needed ? &storage : nullptr) {
        if (storage_ != nullptr) {
            storage_->freezes_.fetch_add(1, std::memory_order_relaxed);
        }
    }
    Freeze(const Freeze&) = delete;
    Freeze& operator=(const Freeze&) = delete;
    ~Freeze() {
        if (storage_ != nullptr) {
            storage_->freezes_.fetch_sub(1, std::memory_order_relaxed);
        }
    }

private:
    const Storage* storage_;
};

/// The same for a caller that changes the world, and so has it to itself unless it is frozen already. That spares two
/// locked instructions, which cost more than the change.
class Storage::SoleFreeze {
public:
    explicit SoleFreeze(Storage& storage) noexcept : storage_(storage.is_frozen() ? nullptr : &storage) { set(1); }
    SoleFreeze(const SoleFreeze&) = delete;
    SoleFreeze& operator=(const SoleFreeze&) = delete;
    ~SoleFreeze() { set(0); }

private:
    void set(std::uint32_t freezes) const noexcept {
        if (storage_ != nullptr) {
            storage_->freezes_.store(freezes, std::memory_order_relaxed);
        }
    }

    Storage* storage_;
};

/// For a world that is about to be destroyed: its remove and unrelate hooks. What they queue is dropped.
void run_last_hooks(Storage& storage) noexcept;

[[noreturn]] void throw_dead(Entity entity, const std::string& attempt);
/// `system` is empty outside systems.
[[noreturn]] void throw_missing_resource(const TypeInfo& type, std::string_view system = {});

} // namespace shoal::detail
