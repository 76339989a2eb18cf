#pragma once

#include <shoal/kernel/detail/storage/block_directory.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/entity.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

namespace shoal::detail {

/// Gives out handles, and knows where each live entity's row is. The free slots' indices form a stack.
class EntityTable {
    /// One word: a handle XOR a place. XOR with that handle gives the place back, and XOR with one of another
    /// generation gives more than 32 bits. So one comparison says whether an entity lives.
    class Slot {
    public:
        Slot() = default;
        Slot(Entity entity, Place place) noexcept : word_(bits_of(entity) ^ static_cast<std::uint64_t>(place)) {}

        /// Of the entity here, or of the next one if the slot is free; 0 once the slot is retired.
        [[nodiscard]] std::uint32_t generation() const noexcept { return static_cast<std::uint32_t>(word_ >> 32U); }
        /// It takes the slot's own index.
        [[nodiscard]] Place place(std::uint32_t index) const noexcept {
            return Place{static_cast<std::uint32_t>(word_) ^ index};
        }
        [[nodiscard]] std::uint64_t claimed_place(Entity entity) const noexcept { return word_ ^ bits_of(entity); }

    private:
        std::uint64_t word_;
    };

    /// The place in a slot that is free or retired.
    static constexpr Place nowhere{not_found};

    struct Counts {
        std::size_t free = 0;
        std::size_t alive = 0;
    };

public:
    struct Limits {
        std::uint32_t slots = not_found - 1;
        std::uint32_t last_generation = first_placeholder_generation - 1;
        std::uint32_t blocks = BlockDirectory::most_blocks;
    };

    /// It holds until a slot is added.
    class View {
    public:
        [[nodiscard]] bool has_slot(std::uint32_t index) const noexcept { return index < count_; }
        /// For a handle that has a slot: its place if it lives, and otherwise more than any place.
        [[nodiscard]] std::uint64_t claimed_place(Entity entity) const noexcept {
            return slots_[entity.index].claimed_place(entity);
        }
        /// For any index.
        void prefetch(std::uint32_t index) const noexcept {
            if (has_slot(index)) {
                fetch_soon(&slots_[index]);
            }
        }

    private:
        friend EntityTable;

        const Slot* slots_ = nullptr;
        std::size_t count_ = 0;
    };

    class Intake;
    class Transaction;

    /// Stands for the archetype of an entity that a `Transaction` has marked, whose mark is then the row.
    static constexpr std::uint32_t marked = not_found - 1;

    EntityTable() = default;
    explicit EntityTable(Limits limits) : directory_(limits.blocks), limits_(limits) {}

    [[nodiscard]] bool is_alive(Entity entity) const noexcept {
        return has_slot(entity.index) && slots_[entity.index].claimed_place(entity) < directory_.place_count();
    }
    /// False unless the entity is alive.
    [[nodiscard]] Location find(Entity entity) const noexcept {
        if (!is_alive(entity)) [[unlikely]] {
            return {};
        }
        return directory_.location_of(static_cast<Place>(slots_[entity.index].claimed_place(entity)));
    }

    [[nodiscard]] BlockDirectory& directory() noexcept { return directory_; }
    [[nodiscard]] const BlockDirectory& directory() const noexcept { return directory_; }
    /// Each archetype must then be renumbered, and each entity moved to its new place.
    void clear_directory() noexcept {
        directory_.clear();
        marks_ = {};
    }

    [[nodiscard]] View view() const noexcept {
        View view;
        view.slots_ = slots_.data();
        view.count_ = slots_.size();
        return view;
    }

    // For the index of a live entity.
    [[nodiscard]] Entity entity_at(std::uint32_t index) const noexcept { return {index, slots_[index].generation()}; }
    [[nodiscard]] Location location_at(std::uint32_t index) const noexcept {
        return directory_.location_of(slots_[index].place(index));
    }

    void prefetch(Entity entity) const noexcept {
        if (has_slot(entity.index)) {
            fetch_soon(&slots_[entity.index]);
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

    Entity create(Place place) noexcept {
        ++counts_.alive;
        if (counts_.free == 0) {
            const Entity entity{static_cast<std::uint32_t>(slots_.size()), first_generation_};
            if (slots_.size() == slots_.capacity()) {
                __builtin_unreachable(); // The room is reserved, so callers need no code to grow it.
            }
            slots_.emplace_back(entity, place);
            return entity;
        }
        constexpr std::size_t lead = 8;
        const std::uint32_t index = free_[--counts_.free];
        fetch_soon(&slots_[free_[counts_.free - std::min(counts_.free, lead)]]);
        const Entity entity = entity_at(index);
        move(entity, place);
        return entity;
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
        slots_[entity.index] = {{entity.index, is_last(entity) ? 0 : entity.generation + 1}, nowhere};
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
        return entity.index >= slots_.size() || slots_[entity.index].generation() == entity.generation;
    }

    void move(Entity entity, Place place) noexcept { slots_[entity.index] = {entity, place}; }

    [[nodiscard]] std::size_t alive_count() const noexcept { return counts_.alive; }

    [[nodiscard]] std::size_t slot_count() const noexcept { return slots_.size(); }

    /// Drops the free slots at the end. Slots made later start above their generations, so no handle revives.
    void trim();
    void validate() const;

private:
    friend struct SnapshotAccess;

    [[nodiscard]] bool has_slot(std::size_t index) const noexcept { return index < slots_.size(); }
    [[nodiscard]] bool is_vacant(std::uint32_t index) const noexcept { return slots_[index].place(index) == nowhere; }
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
    BlockDirectory directory_;
    /// They have no memory behind them.
    RowPlaces marks_;
    std::uint32_t first_generation_ = 1;
    Limits limits_;
};

/// Some calls of `create` in a row, after `reserve`. Each must be made, in any order and on any thread.
class EntityTable::Intake {
public:
    Intake(EntityTable& table, std::size_t count) noexcept;

    [[nodiscard]] Entity create(std::size_t nth, Place place) const noexcept {
        Entity entity{static_cast<std::uint32_t>(first_new_ + nth - free_.size()), generation_};
        if (nth < free_.size()) {
            entity.index = free_[free_.size() - 1 - nth];
            entity.generation = slots_[entity.index].generation();
        }
        slots_[entity.index] = {entity, place};
        return entity;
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

    void reserve(std::size_t change_count);
    // `find` gives these entities the `mark`, until they are moved.
    Entity create(std::size_t mark);
    void set_mark(Entity entity, std::size_t mark);
    void commit() noexcept { committed_ = true; }

private:
    struct SavedSlot {
        std::uint32_t index;
        Slot slot;
    };

    void save(std::uint32_t index);
    [[nodiscard]] Place place_of(std::size_t mark);

    EntityTable& table_;
    Counts counts_;
    std::size_t slot_count_;
    Buffer<SavedSlot> saved_;
    bool committed_ = false;
};

} // namespace shoal::detail
