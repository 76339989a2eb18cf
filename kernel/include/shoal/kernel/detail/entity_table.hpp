#pragma once

#include <shoal/kernel/detail/address_map.hpp>
#include <shoal/kernel/detail/memory.hpp>
#include <shoal/kernel/entity.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

namespace shoal::detail {

struct Location {
    std::uint32_t archetype;
    std::uint32_t row;
};

/// Gives out handles, and knows where each live entity's row is. The free slots' indices form a stack.
class EntityTable {
    struct Slot {
        /// Of the entity here, or of the next one if the slot is free; 0 once the slot is retired.
        std::uint32_t generation;
        Location location;
    };

    struct Counts {
        std::size_t free = 0;
        std::size_t alive = 0;
    };

public:
    struct Limits {
        std::uint32_t slots = not_found - 1;
        std::uint32_t last_generation = first_placeholder_generation - 1;
    };

    /// It holds until a slot is added.
    class View {
    public:
        /// Whether it is alive, or is the handle that a free slot is yet to give out.
        [[nodiscard]] bool matches(Entity entity) const noexcept {
            return entity.index < count_ && slots_[entity.index].generation == entity.generation;
        }
        /// The archetype of a free slot is `not_found`.
        [[nodiscard]] const Location& location_at(std::uint32_t index) const noexcept { return slots_[index].location; }
        /// For any index.
        void prefetch(std::uint32_t index) const noexcept {
            if (index < count_) {
                fetch_whole(slots_[index]);
            }
        }

    private:
        friend EntityTable;

        const Slot* slots_ = nullptr;
        std::size_t count_ = 0;
    };

    class Intake;
    class Transaction;

    EntityTable() = default;
    explicit EntityTable(Limits limits) : limits_(limits) {}

    /// Null unless the entity is alive.
    [[nodiscard]] const Location* find(Entity entity) const noexcept {
        if (!has_slot(entity.index)) {
            return nullptr;
        }
        const Slot& slot = slots_[entity.index];
        return slot.generation == entity.generation && slot.location.archetype != not_found ? &slot.location : nullptr;
    }

    [[nodiscard]] View view() const noexcept {
        View view;
        view.slots_ = slots_.data();
        view.count_ = slots_.size();
        return view;
    }

    // For the index of a live entity.
    [[nodiscard]] Entity entity_at(std::uint32_t index) const noexcept { return {index, slots_[index].generation}; }
    [[nodiscard]] Location location_at(std::uint32_t index) const noexcept { return slots_[index].location; }

    void prefetch(Entity entity) const noexcept {
        if (has_slot(entity.index)) {
            fetch_whole(slots_[entity.index]);
        }
    }

    /// Fetches `count` unused slots, from `lead` past the last one in use.
    void fetch_slots_to_come(std::size_t lead, std::size_t count) const noexcept {
        if (slots_.size() + lead + count <= slots_.capacity()) {
            fetch_all_for_store(std::as_bytes(std::span(slots_.data() + slots_.size() + lead, count)));
        }
    }

    /// Whether one `create` needs no `reserve`.
    [[nodiscard]] bool has_room() const noexcept { return counts_.free != 0 || slots_.size() != slots_.capacity(); }
    /// After this, `count` calls of `create` can't fail.
    void reserve(std::size_t count) {
        if (count > counts_.free) {
            reserve_new_slots(count - counts_.free);
        }
    }

    /// Visits the indices that the next `count` calls of `create` will give out.
    void for_each_next_index(std::size_t count, const std::invocable<std::uint32_t> auto& visit) const {
        for (std::size_t i = 0; i < count; ++i) {
            visit(i < counts_.free ? free_[counts_.free - 1 - i]
                                   : static_cast<std::uint32_t>(slots_.size() + i - counts_.free));
        }
    }

    Entity create(Location location) noexcept {
        ++counts_.alive;
        if (counts_.free == 0) {
            const Entity entity{static_cast<std::uint32_t>(slots_.size()), first_generation_};
            if (slots_.size() == slots_.capacity()) {
                __builtin_unreachable(); // The room is reserved, so callers need no code to grow it.
            }
            slots_.push_back({entity.generation, location});
            return entity;
        }
        constexpr std::size_t lead = 8;
        const std::uint32_t index = free_[--counts_.free];
        fetch_soon(&slots_[free_[counts_.free - std::min(counts_.free, lead)]]);
        slots_[index].location = location;
        return {index, slots_[index].generation};
    }

    /// After this, `count` calls of `destroy` can't fail.
    void reserve_deaths(std::size_t count) {
        if (count > free_.size() - counts_.free) [[unlikely]] {
            grow_free_list(count);
        }
    }
    void destroy(Entity entity) noexcept {
        vacate(entity);
        recycle(entity);
    }
    /// The half of `destroy` that threads may do for different entities at once.
    void vacate(Entity entity) noexcept {
        slots_[entity.index] = {is_last(entity) ? 0 : entity.generation + 1, {not_found, not_found}};
    }
    /// The other half, whose order decides later ids.
    void recycle(Entity entity) noexcept {
        --counts_.alive;
        if (!is_last(entity)) {
            free_[counts_.free++] = entity.index;
        }
    }
    /// Whether `create` could yet give out this handle of an entity that is not alive.
    [[nodiscard]] bool may_come(Entity entity) const noexcept {
        return entity.index >= slots_.size() || slots_[entity.index].generation == entity.generation;
    }

    void move(Entity entity, Location location) noexcept { slots_[entity.index].location = location; }
    /// In the same archetype.
    void move_within(Entity entity, std::uint32_t row) noexcept { slots_[entity.index].location.row = row; }

    [[nodiscard]] std::size_t alive_count() const noexcept { return counts_.alive; }

    [[nodiscard]] std::size_t slot_count() const noexcept { return slots_.size(); }

    /// Drops the free slots at the end. Slots made later start above their generations, so no handle revives.
    void trim();
    void validate() const;

private:
    friend struct SnapshotAccess;

    /// In bytes, which spares a division.
    [[nodiscard]] bool has_slot(std::size_t index) const noexcept {
        return index * sizeof(Slot) < slots_.size() * sizeof(Slot);
    }
    void reserve_new_slots(std::size_t count) {
        if (count > slots_.capacity() - slots_.size()) {
            grow(count);
        }
    }
    void grow(std::size_t count);
    void grow_free_list(std::size_t count);
    [[nodiscard]] bool is_last(Entity entity) const noexcept { return entity.generation == limits_.last_generation; }

    /// Its capacity is within the limit.
    Buffer<Slot> slots_;
    /// The first `counts_.free` count.
    Buffer<std::uint32_t> free_;
    Counts counts_;
    std::uint32_t first_generation_ = 1;
    Limits limits_;
};

/// Some calls of `create` in a row, after `reserve`. Each must be made, in any order and on any thread.
class EntityTable::Intake {
public:
    Intake(EntityTable& table, std::size_t count) noexcept;

    [[nodiscard]] Entity create(std::size_t nth, Location location) const noexcept {
        if (nth < free_.size()) {
            const std::uint32_t index = free_[free_.size() - 1 - nth];
            slots_[index].location = location;
            return {index, slots_[index].generation};
        }
        const std::size_t index = first_new_ + nth - free_.size();
        slots_[index] = {generation_, location};
        return {static_cast<std::uint32_t>(index), generation_};
    }
    /// The memory that `count` calls from the `nth` on will write, or none if they start among reused slots.
    [[nodiscard]] std::span<const std::byte> new_slots(std::size_t nth, std::size_t count) const noexcept {
        if (nth < free_.size()) {
            return {};
        }
        return {reinterpret_cast<const std::byte*>(slots_ + first_new_ + nth - free_.size()), count * sizeof(Slot)};
    }

private:
    Slot* slots_ = nullptr;
    std::span<const std::uint32_t> free_;
    std::size_t first_new_;
    std::uint32_t generation_;
};

/// Changes to the table that are undone unless committed.
class EntityTable::Transaction {
public:
    explicit Transaction(EntityTable& table) noexcept;
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    void reserve(std::size_t change_count) { saved_.reserve(change_count); }
    Entity create(Location location);
    void move(Entity entity, Location location);
    void commit() noexcept { committed_ = true; }

private:
    struct SavedSlot {
        std::uint32_t index;
        Slot slot;
    };

    void save(std::uint32_t index);

    EntityTable& table_;
    Counts counts_;
    std::size_t slot_count_;
    Buffer<SavedSlot> saved_;
    bool committed_ = false;
};

} // namespace shoal::detail
