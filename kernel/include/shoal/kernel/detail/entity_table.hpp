#pragma once

#include <shoal/kernel/detail/address_map.hpp>
#include <shoal/kernel/detail/memory.hpp>
#include <shoal/kernel/entity.hpp>

#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

namespace shoal::detail {

struct Location {
    std::uint32_t archetype;
    std::uint32_t row;
};

/// Gives out handles, and knows where each live entity's row is. Free slots form a stack that is threaded through
/// their `row`, so destroying never allocates.
class EntityTable {
    struct Slot {
        /// Of the entity here, or of the next one if the slot is free; 0 once the slot is retired.
        std::uint32_t generation;
        Location location;
    };

    struct Counts {
        std::uint32_t first_free = not_found;
        std::size_t free = 0;
        std::size_t alive = 0;
    };

public:
    struct Limits {
        std::uint32_t slots = not_found - 1;
        std::uint32_t last_generation = first_placeholder_generation - 1;
    };

    class Transaction;

    EntityTable() = default;
    explicit EntityTable(Limits limits) : limits_(limits) {}

    /// Null unless the entity is alive.
    [[nodiscard]] const Location* find(Entity entity) const noexcept {
        if (entity.index >= slots_.size()) {
            return nullptr;
        }
        const Slot& slot = slots_[entity.index];
        return slot.generation == entity.generation && slot.location.archetype != not_found ? &slot.location : nullptr;
    }

    // For the index of a live entity.
    [[nodiscard]] Entity entity_at(std::uint32_t index) const noexcept { return {index, slots_[index].generation}; }
    [[nodiscard]] Location location_at(std::uint32_t index) const noexcept { return slots_[index].location; }

    void prefetch(Entity entity) const noexcept {
        if (entity.index < slots_.size()) {
            fetch_soon(&slots_[entity.index]);
        }
    }

    /// After this, `count` calls of `create` can't fail.
    void reserve(std::size_t count) {
        if (count > counts_.free) {
            reserve_new_slots(count - counts_.free);
        }
    }

    /// Visits the indices that the next `count` calls of `create` will give out.
    void for_each_next_index(std::size_t count, const std::invocable<std::uint32_t> auto& visit) const {
        std::uint32_t free = counts_.first_free;
        for (std::size_t i = 0; i < count; ++i) {
            visit(i < counts_.free ? std::exchange(free, slots_[free].location.row)
                                   : static_cast<std::uint32_t>(slots_.size() + i - counts_.free));
        }
    }

    Entity create(Location location) noexcept {
        ++counts_.alive;
        if (counts_.free == 0) {
            slots_.push_back({first_generation_, location});
            return {static_cast<std::uint32_t>(slots_.size() - 1), first_generation_};
        }
        const std::uint32_t index = counts_.first_free;
        Slot& slot = slots_[index];
        counts_.first_free = slot.location.row;
        --counts_.free;
        slot.location = location;
        return {index, slot.generation};
    }

    void destroy(Entity entity) noexcept;
    void move(Entity entity, Location location) noexcept { slots_[entity.index].location = location; }

    [[nodiscard]] std::size_t alive_count() const noexcept { return counts_.alive; }

    [[nodiscard]] std::size_t slot_count() const noexcept { return slots_.size(); }

    /// Drops the free slots at the end. Slots made later start above their generations, so no handle revives.
    void trim();
    void validate() const;

private:
    friend struct SnapshotAccess;

    void reserve_new_slots(std::size_t count) {
        if (count > slots_.capacity() - slots_.size() || count > limits_.slots - slots_.size()) {
            grow(count);
        }
    }
    void grow(std::size_t count);
    void push_free(std::uint32_t index) noexcept;

    Buffer<Slot> slots_;
    Counts counts_;
    std::uint32_t first_generation_ = 1;
    Limits limits_;
};

/// Changes to the table that are undone unless committed.
class EntityTable::Transaction {
public:
    explicit Transaction(EntityTable& table)
        : table_(table), counts_(table.counts_), slot_count_(table.slots_.size()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    Entity create(Location location);
    void move(Entity entity, Location location);
    void commit() noexcept { committed_ = true; }

private:
    struct SavedSlot {
        std::uint32_t index;
        Slot slot;
    };

    void save(std::uint32_t index) { saved_.push_back({index, table_.slots_[index]}); }

    EntityTable& table_;
    Counts counts_;
    std::size_t slot_count_;
    Buffer<SavedSlot> saved_;
    bool committed_ = false;
};

} // namespace shoal::detail
