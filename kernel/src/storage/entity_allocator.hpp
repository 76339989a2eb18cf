#pragma once

#include <shoal/kernel/detail/storage/entity_table.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace shoal::detail {

/// What an entity may have outside its row. A death looks only in the tables that these name.
enum Extra : std::uint8_t {
    sparse_values = 1,
    links = 2,
    own_observers = 4,
    // Only in a staging world.
    logged_parent = 8,
    logged_children = 16,
    /// It is no longer among the latest rows.
    aged = 32,
};

/// Gives out handles and takes them back. The free slots' indices form a stack, and a slot's generation counts the
/// entities that have had it.
class EntityAllocator : public EntityTable {
public:
    struct Limits {
        std::uint32_t slots = not_found - 1;
        std::uint32_t last_generation = first_placeholder_generation - 1;
        std::uint32_t blocks = BlockDirectory::most_blocks;
    };

    class Upcoming;

    EntityAllocator() : EntityAllocator(Limits{}) {}
    explicit EntityAllocator(Limits limits) : EntityTable(limits.blocks), limits_(limits) {}

    using EntityTable::directory;
    [[nodiscard]] BlockDirectory& directory() noexcept { return directory_; }

    // These two make it a copy of `source`, in the memory of `spare` if that is given, which must have room.
    void prepare_copy(const EntityAllocator& source, const EntityAllocator* spare);
    void finish_copy(const EntityAllocator& source, EntityAllocator* spare, bool spare_is_equal) noexcept;
    [[nodiscard]] bool has_room_for(const EntityAllocator& source) const noexcept {
        return slots_.capacity() >= source.slots_.size();
    }

    /// In a replica, the first slots hold the entities of another world, and are never given out as its own.
    void set_foreign_slots(std::uint32_t count);
    [[nodiscard]] std::uint32_t foreign_slots() const noexcept { return foreign_slots_; }
    /// Makes this handle, whose slot is foreign and vacant or was set aside, the next to be given out. It needs
    /// `reserve_deaths`.
    void offer(Entity entity) noexcept {
        slots_[entity.index] = {entity, nowhere};
        free_[free_count_++] = entity.index;
    }
    /// Takes back those that were not given out.
    void withdraw_offers() noexcept;

    // An **evicted** entity lives on in another world, so its slot is neither alive nor free. Most such slots are all
    // zeros, and take no memory.
    /// For the entity that was destroyed last.
    void mark_evicted(Entity entity) noexcept;
    [[nodiscard]] bool is_evicted(Entity entity) const noexcept {
        return has_slot(entity.index) && evicted_at(entity.index) == entity && entity;
    }
    /// It needs `reserve_deaths`.
    void destroy_evicted(Entity entity) noexcept {
        ++alive_count_;
        destroy(entity);
    }
    /// Takes the next `count` handles. Those of new slots count as evicted until they are offered.
    void set_aside(std::size_t count);
    /// Gives back what memory it can around these slots.
    void release_evicted(std::size_t first, std::size_t count) noexcept;

    [[nodiscard]] std::size_t free_count() const noexcept { return free_count_; }
    // Whether one entity can be created, or destroyed, with no `reserve`.
    [[nodiscard]] bool has_room() const noexcept { return free_count_ != 0 || slots_.size() != slots_.capacity(); }
    [[nodiscard]] bool has_room_for_death() const noexcept { return free_count_ != free_.size(); }

    /// After this, giving out `count` handles can't fail.
    void reserve(std::size_t count) {
        if (count > free_count_) {
            reserve_new_slots(count - free_count_);
        }
    }

    /// The handles that will be given out next.
    [[nodiscard]] inline Upcoming upcoming() const noexcept;
    /// Gives out the first `count` of those, after `reserve`. Each comes alive once `move` gives it a place.
    void claim(std::size_t count) noexcept;

    /// Gives out one handle, after `reserve`.
    Entity create(Place place) noexcept {
        ++alive_count_;
        if (free_count_ == 0) {
            const Entity entity{static_cast<std::uint32_t>(slots_.size()), first_generation_};
            if (slots_.size() == slots_.capacity()) {
                __builtin_unreachable(); // The room is reserved, so callers need no code to grow it.
            }
            slots_.emplace_back(entity, place);
            return entity;
        }
        constexpr std::size_t lead = 8;
        const std::uint32_t index = free_[--free_count_];
        fetch_soon(&slots_[free_[free_count_ - std::min(free_count_, lead)]]);
        const Entity entity = entity_at(index);
        move(entity, place);
        return entity;
    }

    /// After this, `count` calls of `destroy` can't fail.
    void reserve_deaths(std::size_t count) {
        if (count > free_.size() - free_count_) [[unlikely]] {
            grow_free_list(count);
        }
    }
    void destroy(Entity entity) noexcept {
        vacate(entity);
        recycle(entity);
    }
    /// The half of `destroy` that threads may do for different entities at once.
    void vacate(Entity entity) noexcept {
        if (keeps_extras_) {
            extras_[entity.index] = 0;
        }
        slots_[entity.index] = {{entity.index, is_last(entity) ? 0 : entity.generation + 1}, nowhere};
    }
    /// The other half, whose order decides later ids.
    void recycle(Entity entity) noexcept {
        --alive_count_;
        if (!is_last(entity)) {
            free_[free_count_++] = entity.index;
        }
    }

    /// Says where a live or claimed entity's row is. Threads may call it for different entities.
    void move(Entity entity, Place place) noexcept { slots_[entity.index] = {entity, place}; }

    /// Comes before the first `add_extra`. Until then, no memory is spent on them.
    void keep_extras();
    /// The index may be that of a reserved, upcoming handle. The bit stays set until the entity dies.
    void add_extra(std::uint32_t index, Extra extra) noexcept { extras_[index] |= extra; }
    void remove_extra(std::uint32_t index, Extra extra) noexcept {
        if (keeps_extras_) {
            extras_[index] &= static_cast<std::uint8_t>(~extra);
        }
    }
    /// A set of `Extra`.
    [[nodiscard]] unsigned extras_of(Entity entity) const noexcept { return keeps_extras_ ? extras_[entity.index] : 0; }

    /// Drops the free slots at the end. Slots made later start above their generations, so no handle revives.
    void trim();
    /// For one that has given out no handle yet.
    void set_first_generation(std::uint32_t generation) noexcept { first_generation_ = generation; }

    /// Makes the free slots as new, to be given out in ascending order. Old handles to them come alive again then.
    void renew_free_slots() noexcept;
    void retire_free_slots() noexcept;
    void validate() const;

private:
    friend struct SnapshotAccess;

    /// The place in a slot that is free or retired.
    static constexpr Place nowhere{not_found};
    static constexpr Place elsewhere{not_found - 2};

    /// Null unless the slot is an evicted entity's.
    [[nodiscard]] Entity evicted_at(std::uint32_t index) const noexcept;

    [[nodiscard]] bool is_vacant(std::uint32_t index) const noexcept { return slots_[index].place(index) == nowhere; }
    void reserve_new_slots(std::size_t count) {
        if (count > slots_.capacity() - slots_.size()) {
            grow(count);
        }
    }
    void grow(std::size_t count);
    void grow_extras(std::size_t size);
    void grow_free_list(std::size_t count);
    [[nodiscard]] bool is_last(Entity entity) const noexcept {
        return entity.generation == limits_.last_generation || entity.index < foreign_slots_;
    }

    /// The first `free_count_` of these are the stack.
    Buffer<std::uint32_t> free_;
    std::size_t free_count_ = 0;
    /// By index, as far as the capacity of the slots goes.
    std::vector<std::uint8_t> extras_;
    bool keeps_extras_ = false;
    bool has_evicted_ = false;
    std::uint32_t first_generation_ = 1;
    std::uint32_t foreign_slots_ = 0;
    Limits limits_;
};

/// It stays true through the `claim` of these handles, and until any other is given out or recycled.
class EntityAllocator::Upcoming {
public:
    explicit Upcoming(const EntityAllocator& table) noexcept
        : slots_(table.slots_.data()), free_(table.free_.data(), table.free_count_), first_new_(table.slots_.size()),
          generation_(table.first_generation_) {}

    [[nodiscard]] Entity operator[](std::size_t nth) const noexcept {
        if (nth < free_.size()) {
            const std::uint32_t index = free_[free_.size() - 1 - nth];
            return {index, slots_[index].generation()};
        }
        return {static_cast<std::uint32_t>(first_new_ + nth - free_.size()), generation_};
    }
    /// The slots of `count` handles from the `nth` on, for prefetching. Empty if they start among reused slots.
    [[nodiscard]] std::span<const std::byte> new_slots(std::size_t nth, std::size_t count) const noexcept {
        return nth < free_.size() ? std::span<const std::byte>()
                                  : std::as_bytes(std::span(slots_ + first_new_ + nth - free_.size(), count));
    }

private:
    const Slot* slots_;
    std::span<const std::uint32_t> free_;
    std::size_t first_new_;
    std::uint32_t generation_;
};

EntityAllocator::Upcoming EntityAllocator::upcoming() const noexcept { return Upcoming(*this); }

} // namespace shoal::detail
