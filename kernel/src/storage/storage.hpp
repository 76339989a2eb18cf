#pragma once

#include "archetype_edges.hpp"
#include "archetype_journal.hpp"
#include "archetype_table.hpp"
#include "bundle_table.hpp"
#include "cell_tables.hpp"
#include "entity_allocator.hpp"
#include "events/listeners.hpp"
#include "events/ownership.hpp"
#include "relations/link_table.hpp"
#include "resource_table.hpp"
#include "system_records.hpp"
#include "ticks/backlog.hpp"
#include "ticks/change_clock.hpp"
#include "ticks/removal_log.hpp"
#include "types/by_type.hpp"
#include "types/type_registry.hpp"

#include <shoal/kernel/detail/storage/access.hpp>
#include <shoal/kernel/detail/storage/sparse_set.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace shoal::detail {

struct ChangeState;
class EachCache;
struct Staging;
struct TileState;

/// The untyped parts of a world, and the lookups that span them. `World` is the typed facade.
class Storage : public std::enable_shared_from_this<Storage> {
public:
    class Freeze;
    class SoleFreeze;

    explicit Storage(std::uint64_t world_seed);
    /// It lacks the entities, their rows and their links, which a `WorldCopy` adds.
    explicit Storage(const Storage& other);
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
    /// Throws if the entity is dead, saying that one can't `attempt` the `type` on it.
    Location locate(Entity entity, const char* attempt, const TypeInfo* type = nullptr) const { // NOLINT(*-nodiscard)
        const Location location = entities.find(entity);
        if (!location) [[unlikely]] {
            throw_dead(entity, attempt, type);
        }
        return location;
    }

    /// Null if there is no such resource.
    [[nodiscard]] Entity resource_entity(TypeId component) const noexcept {
        const Entity holder = resources.last_holder(component);
        return entities.is_alive(holder) ? holder : Entity{};
    }
    [[nodiscard]] bool holds_resources(const Archetype& archetype) const noexcept {
        return archetype.has(resource_marker);
    }

    [[nodiscard]] bool holds_ghosts(const Archetype& archetype) const noexcept {
        return ghost_marker != not_found && archetype.has(ghost_marker);
    }

    /// Comes before anything that goes through all of the world's rows, or all that have the `required` types.
    void note_view(std::span<const TypeInfo* const> required = {}) const {
        if (is_partial) [[unlikely]] {
            note_partial_view(required);
        }
    }
    /// The same for work that is right for one tile, but not for a share of a first population.
    void note_view_if_staging() const {
        if (staging != nullptr) [[unlikely]] {
            note_view();
        }
    }

    /// Whether a sparse set or an archetype is there for it.
    [[nodiscard]] bool has_as_component(TypeId type) const noexcept;

    /// Adds the set if the world has none for this sparse type yet.
    SparseSet& sparse_set(TypeId component);
    /// Adds the table if the world has none for this relation yet.
    LinkTable& link_table(TypeId relation);
    /// Adds the log if the world has none for this type yet.
    RemovalLog& removal_log(TypeId component);
    /// As `LinkTable::relate`, and notes that both ends have links.
    [[nodiscard]] LinkEdit link(LinkTable& table, Entity source, Entity target, void* payload,
                                const DyingTest& is_dying = {}) {
        entities.add_extra(source.index, links);
        entities.add_extra(target.index, links);
        return table.relate(source, target, payload, is_dying);
    }
    /// Says which entity holds a type's resource.
    void set_resource_holder(TypeId component, Entity entity);
    /// Comes before a type gets a listener or a log. From then on, the changes that involve it look for those.
    void track(TypeId type);

    /// Adds the type, and its entries in the tables that are indexed by type.
    TypeId add_type(const TypeInfo& type);

    [[nodiscard]] bool is_frozen() const noexcept { return freezes_.load(std::memory_order_relaxed) != 0; }
    void freeze_for_good() noexcept { freezes_.fetch_add(1, std::memory_order_relaxed); }
    /// For a caller that changes the world, and so has it to itself unless it is frozen. Plain stores spare it two
    /// locked instructions.
    void set_frozen_alone(bool is_frozen) noexcept { freezes_.store(is_frozen ? 1 : 0, std::memory_order_relaxed); }
    /// Throws while user code is visiting rows.
    void refuse_if_frozen(const char* operation) const {
        if (is_frozen()) [[unlikely]] {
            throw_frozen(operation);
        }
    }
    /// Comes before anything that may add, remove or move rows in any archetype.
    void begin_structural_change(const char* operation) {
        refuse_if_frozen(operation);
        journal_.note_all();
    }
    /// Comes with a change to one archetype's rows or memory. If user code runs meanwhile, it comes again afterwards.
    void note_change_in(const Archetype& archetype) noexcept { journal_.note(archetype, archetype); }
    void note_move(const Archetype& source, const Archetype& target) noexcept { journal_.note(source, target); }
    /// Comes with a structural change that leaves the archetypes alone, as one to a sparse set does.
    void note_side_change() noexcept { ++side_changes_; }
    [[nodiscard]] const ArchetypeJournal& journal() const noexcept { return journal_; }
    /// While this stays the same, so do all rows and their addresses.
    [[nodiscard]] std::uint64_t structure_version() const noexcept { return journal_.position() + side_changes_; }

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
    /// Returns false and does nothing while rows are being visited, since their loop would not know of it.
    bool watch(TypeId type);
    /// Watches all types, if a copy has asked for that. A step, and an `each` that writes, call it as they start.
    void watch_if_asked() {
        if (is_asked_to_watch.load(std::memory_order_relaxed) && !is_frozen()) [[unlikely]] {
            watch_all();
        }
    }
    /// Says that the entity, which need not be alive, gains or loses a target. Threads may call it at once.
    void touch_source(TypeId relation, Entity source) const noexcept {
        if (const Location location = types.is_watched(relation) ? entities.find(source) : Location{}) {
            archetypes[location.archetype].touch(location.row / block_rows);
        }
    }

    /// Gives writes through handles the stamp of the system that has declared them. `Stamp{}` ends that.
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
    /// For a type that has stamps.
    [[nodiscard]] Stamp stamp_for_write(TypeId component) const noexcept {
        return writes_[component].writer != Stamp{} ? writes_[component].writer : clock.now();
    }

    void warn(const std::string& message) const;
    [[noreturn]] void throw_missing(Entity entity, const TypeInfo& type) const;

    TypeRegistry types;
    EntityAllocator entities;
    ArchetypeTable archetypes{entities.directory()};
    BundleTable bundles;
    ArchetypeEdges edges;
    CellTables cell_tables{archetypes};
    ByType<SparseSet> sparse_sets;
    ByType<LinkTable> relations;
    ByType<RemovalLog> removal_logs;
    ResourceTable resources;
    Listeners listeners;
    SystemRecords systems;
    ChangeClock clock;
    /// The last tick that `World::advance_tick` returned, and which entities were switched off at such ticks.
    ChangeTick callers_tick{};
    Absences absences;
    std::uint64_t backlog_limit = default_backlog_limit;
    /// Empty for the default, which writes to standard error.
    std::function<void(std::string_view)> warning_handler;
    /// The types whose late change detection has been warned of.
    std::vector<TypeId> warned_types;
    TypeId resource_marker = not_found;
    TypeId off_marker = not_found;
    TypeId child_of = not_found;
    TypeId clone_marker = not_found;
    TypeId ghost_marker = not_found;
    std::uint64_t seed = 0;
    Ownership ownership;
    /// In a replica: how many deltas it has applied, and the checksum of the last.
    std::array<std::uint64_t, 2> last_delta{};
    // Copying only reads a world, as threads may at once, but for its tags. The lock guards those.
    mutable std::mutex tags_lock;
    mutable ContentTag slots_tag;
    mutable std::atomic<bool> is_asked_to_watch = false;
    std::uint64_t skipped_commands = 0;
    /// Numbers command buffers, so that a placeholder names the buffer it came from.
    std::uint64_t buffers_opened = 0;
    /// Counts the times that archetypes were dropped or renumbered.
    std::uint64_t trims = 0;
    /// The steps and batches of commands that have begun and not ended.
    std::uint32_t unfinished_changes = 0;
    /// How many of those are steps. A world that ends during one leaves its storage in `kept_for_steps`.
    std::uint32_t unfinished_steps = 0;
    std::shared_ptr<Storage> kept_for_steps;
    /// Set while systems run that must keep to their parameters, which is all but those that take `World&`.
    bool runs_systems = false;
    /// Some of the model's entities are in other tiles, or on other ranks.
    bool is_partial = false;
    /// Both are null in a plain world.
    std::unique_ptr<TileState> tile;
    std::shared_ptr<Staging> staging;

    /// Caches and working memory, which a copy of the world starts without.
    std::unique_ptr<ChangeState> changes;
    std::unique_ptr<EachCache> each_cache;

private:
    struct Writes {
        std::uint64_t version = 0;
        Stamp writer{};
    };

    void note_partial_view(std::span<const TypeInfo* const> required) const;
    void start_caches();
    void watch_all();
    void keep_versions();
    [[noreturn]] void throw_dead(Entity entity, const char* attempt, const TypeInfo* type) const;
    [[noreturn]] static void throw_undeclared_write(const TypeInfo& type);
    [[noreturn]] static void throw_frozen(const char* operation);

    std::vector<Writes> writes_;
    mutable std::atomic<std::uint32_t> freezes_{0};
    std::uint64_t side_changes_ = 0;
    ArchetypeJournal journal_;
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

/// The same for a caller that changes the world, and has made sure that it is not frozen.
class Storage::SoleFreeze {
public:
    explicit SoleFreeze(Storage& storage) noexcept : storage_(storage) { storage.set_frozen_alone(true); }
    SoleFreeze(const SoleFreeze&) = delete;
    SoleFreeze& operator=(const SoleFreeze&) = delete;
    ~SoleFreeze() { storage_.set_frozen_alone(false); }

private:
    Storage& storage_;
};

[[nodiscard]] bool has_last_hooks(const Storage& storage) noexcept;
/// For a world that is about to be destroyed: the remove and unrelate hooks of what it owns. What they queue is
/// dropped.
void run_last_hooks(Storage& storage) noexcept;

[[noreturn]] void throw_not_alive(const Storage& storage, Entity entity, const std::string& attempt);

void trim(Storage& storage);
/// The part of that for sparse sets and links.
void trim_side_tables(Storage& storage);
[[nodiscard]] std::uint64_t hash(const Storage& storage, const LoopRunner& runner);
void validate(const Storage& storage);

} // namespace shoal::detail
