#pragma once

#include <shoal/kernel/detail/archetype_table.hpp>
#include <shoal/kernel/detail/entity_table.hpp>
#include <shoal/kernel/detail/system_records.hpp>
#include <shoal/kernel/detail/type_registry.hpp>

#include <atomic>
#include <cstdint>
#include <vector>

namespace shoal::detail {

/// Carried by every resource's entity, so that a query that requires no component can skip them.
struct ResourceMarker {};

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

    explicit Storage(std::uint64_t world_seed);
    Storage(const Storage& other);
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    [[nodiscard]] ComponentRef find(Entity entity, TypeId component) const noexcept {
        const Location* location = entities.find(entity);
        if (location == nullptr) {
            return {};
        }
        const Archetype& archetype = archetypes[location->archetype];
        return {&archetype, archetype.first_column(component), location->row};
    }

    /// As `find`, but throws if the entity is dead or lacks the component.
    [[nodiscard]] ComponentRef require(Entity entity, TypeId component, const TypeInfo& type) const {
        const ComponentRef found = find(entity, component);
        if (!found) [[unlikely]] {
            throw_missing(entity, type);
        }
        return found;
    }

    /// Null if there is no such resource.
    [[nodiscard]] Entity resource_entity(TypeId component) const noexcept {
        const bool present = component < resources.size() && entities.find(resources[component]) != nullptr;
        return present ? resources[component] : Entity{};
    }
    void set_resource_entity(TypeId component, Entity entity) noexcept { resources[component] = entity; }

    /// Adds the type, and its entries in the tables that are indexed by type.
    TypeId add_type(const TypeInfo& type);

    /// Throws while user code is visiting rows.
    void refuse_if_frozen(const char* operation) const {
        if (freezes_.load(std::memory_order_relaxed) != 0) [[unlikely]] {
            throw_frozen(operation);
        }
    }
    /// Comes before anything that adds, removes or moves rows.
    void begin_structural_change(const char* operation) {
        refuse_if_frozen(operation);
        ++structure_version_;
    }
    /// While this stays the same, so do all rows and their addresses.
    [[nodiscard]] std::uint64_t structure_version() const noexcept { return structure_version_; }

    /// While this and the structure's version stay the same, so do all values of a type that `add_type` has seen.
    [[nodiscard]] std::uint64_t write_version(TypeId component) const noexcept { return write_versions_[component]; }
    void note_write(TypeId component) noexcept {
        if (component < write_versions_.size()) {
            // Writers of disjoint rows may meet here. A lost increment is harmless: the value still moves on.
            const std::atomic_ref<std::uint64_t> version(write_versions_[component]);
            version.store(version.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
        }
    }

    [[noreturn]] void throw_missing(Entity entity, const TypeInfo& type) const;

    TypeRegistry types;
    EntityTable entities;
    ArchetypeTable archetypes;
    /// By type. An entry whose entity has died stands for no resource, so despawning needs no upkeep here.
    std::vector<Entity> resources;
    SystemRecords systems;
    TypeId resource_marker = not_found;
    std::uint64_t seed = 0;
    std::uint64_t skipped_commands = 0;
    /// Numbers command buffers, so that a placeholder names the buffer it came from.
    std::uint64_t buffers_opened = 0;
    /// Counts the times that archetypes were dropped or renumbered.
    std::uint64_t trims = 0;

private:
    [[noreturn]] static void throw_frozen(const char* operation);

    std::vector<std::uint64_t> write_versions_;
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

[[noreturn]] void throw_dead(Entity entity, const std::string& attempt);
/// `system` is empty outside systems.
[[noreturn]] void throw_missing_resource(const TypeInfo& type, std::string_view system = {});

} // namespace shoal::detail
