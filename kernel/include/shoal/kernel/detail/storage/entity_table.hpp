#pragma once

#include <shoal/kernel/detail/storage/block_directory.hpp>
#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/kernel/entity.hpp>

#include <cstdint>

namespace shoal::detail {

/// Finds the row of each live entity. A handle's index names its slot here. `EntityAllocator` changes the slots.
class EntityTable {
protected:
    /// One word: a handle XOR a place. XOR with that handle gives the place back, and XOR with one of another
    /// generation gives more than 32 bits. So one comparison says whether an entity lives.
    class Slot {
    public:
        Slot() = default;
        Slot(Entity entity, Place place) noexcept : word_(bits_of(entity) ^ static_cast<std::uint64_t>(place)) {}

        /// The generation of the entity here, or of the next one if the slot is free; 0 once the slot is retired.
        [[nodiscard]] std::uint32_t generation() const noexcept { return static_cast<std::uint32_t>(word_ >> 32U); }
        /// `index` is this slot's own.
        [[nodiscard]] Place place(std::uint32_t index) const noexcept {
            return Place{static_cast<std::uint32_t>(word_) ^ index};
        }
        [[nodiscard]] std::uint64_t claimed_place(Entity entity) const noexcept { return word_ ^ bits_of(entity); }

    private:
        std::uint64_t word_;
    };

public:
    /// A copy of the slots' address and count, for a loop to keep in registers. It holds until a slot is added.
    class View {
    public:
        [[nodiscard]] bool has_slot(std::uint32_t index) const noexcept { return index < count_; }
        /// For a handle that has a slot: its place if it lives, and otherwise more than any place.
        [[nodiscard]] std::uint64_t claimed_place(Entity entity) const noexcept {
            return slots_[entity.index].claimed_place(entity);
        }
        /// The index need not have a slot.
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

    [[nodiscard]] bool is_alive(Entity entity) const noexcept {
        return has_slot(entity.index) && slots_[entity.index].claimed_place(entity) < directory_.place_count();
    }
    /// The result is false unless the entity is alive.
    [[nodiscard]] Location find(Entity entity) const noexcept {
        if (!is_alive(entity)) [[unlikely]] {
            return {};
        }
        return directory_.location_of(static_cast<Place>(slots_[entity.index].claimed_place(entity)));
    }

    [[nodiscard]] const BlockDirectory& directory() const noexcept { return directory_; }
    [[nodiscard]] std::size_t slot_count() const noexcept { return slots_.size(); }
    [[nodiscard]] std::size_t alive_count() const noexcept { return alive_count_; }

    [[nodiscard]] View view() const noexcept {
        View view;
        view.slots_ = slots_.data();
        view.count_ = slots_.size();
        return view;
    }

    // These take the index of a live entity.
    [[nodiscard]] Entity entity_at(std::uint32_t index) const noexcept { return {index, slots_[index].generation()}; }
    [[nodiscard]] Place place_at(std::uint32_t index) const noexcept { return slots_[index].place(index); }
    [[nodiscard]] Location location_at(std::uint32_t index) const noexcept {
        return directory_.location_of(place_at(index));
    }

    void prefetch(Entity entity) const noexcept { view().prefetch(entity.index); }

protected:
    explicit EntityTable(std::uint32_t block_limit) noexcept : directory_(block_limit) {}

    [[nodiscard]] bool has_slot(std::size_t index) const noexcept { return index < slots_.size(); }

    Buffer<Slot> slots_;
    BlockDirectory directory_;
    std::size_t alive_count_ = 0;
};

} // namespace shoal::detail
