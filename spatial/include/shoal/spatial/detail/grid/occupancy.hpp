#pragma once

// The untyped core of an `OccupancyGrid`. Members have slots from 1 on, in storage order, and each cell holds the slot
// of its first member. Those that share a cell form a doubly linked list, so any one can leave in constant time.
//
// After an update, all that a lookup can see follows from the members' order and cells alone. So neither copies nor
// snapshots of a world need to keep any of it.

#include <shoal/kernel/detail/support/memory.hpp>
#include <shoal/spatial/detail/grid/grid_shape.hpp>

namespace shoal::detail {

class Occupancy {
public:
    /// The cell of a member that has left.
    static constexpr std::uint32_t nowhere = UINT32_MAX;
    /// Carried values by cell have this many more elements, so that a vector can be loaded at any cell.
    static constexpr std::size_t padding = 8;

    /// Makes room for the caller to fill `new_cells` and `entities` with so many members.
    void begin_update(const GridShape& shape, std::size_t members);
    /// Sorts them into their cells. If `is_single` and two share one, it throws.
    void end_update(const GridShape& shape, bool is_single, const LoopRunner& runner);

    // Changes between the turns of a system. The next update undoes their traces.
    void begin_turns() noexcept { has_had_turns_ = true; }
    [[nodiscard]] bool has_had_turns() const noexcept { return has_had_turns_; }
    /// Returns the slot of a new member, which is in no cell yet.
    std::uint32_t add_slot(Entity entity) {
        if (slot_count == cells.size()) [[unlikely]] {
            grow();
        }
        entities[slot_count] = entity;
        cells[slot_count] = nowhere;
        return slot_count++;
    }
    template <bool IsSingle>
    void enter(std::uint32_t slot, std::uint32_t cell) {
        const std::uint32_t first = IsSingle ? 0 : heads[cell];
        if constexpr (!IsSingle) {
            next[slot] = first;
            previous[slot] = 0;
            previous[first] = slot;
        } else {
            taken[cell / 32] |= 1U << (cell % 32);
        }
        heads[cell] = slot;
        cells[slot] = cell;
        ++member_count;
        occupied += first == 0 ? 1 : 0;
        if (occupied >= dense_from_) [[unlikely]] {
            update_empties(cell);
        }
    }
    template <bool IsSingle>
    void leave(std::uint32_t slot) {
        const std::uint32_t cell = std::exchange(cells[slot], nowhere);
        const std::uint32_t before = IsSingle ? 0 : previous[slot];
        const std::uint32_t after = IsSingle ? 0 : next[slot];
        *(before != 0 ? &next[before] : &heads[cell]) = after;
        if constexpr (!IsSingle) {
            previous[after] = before;
        } else {
            taken[cell / 32] &= ~(1U << (cell % 32));
        }
        --member_count;
        occupied -= (before | after) == 0 ? 1 : 0;
        if (lists_empties()) [[unlikely]] {
            update_empties(cell);
        }
    }

    template <bool IsSingle>
    [[nodiscard]] bool is_taken(std::uint32_t cell) const noexcept {
        return IsSingle ? ((taken[cell / 32] >> (cell % 32)) & 1U) != 0 : heads[cell] != 0;
    }

    /// Once few cells are empty, drawing cells until one is would take long, so they are listed.
    [[nodiscard]] bool lists_empties() const noexcept { return dense_from_ == 0; }
    [[noreturn]] static void throw_taken(const GridShape& shape, std::uint32_t cell, Entity first, Entity second);

    /// By cell. It is 0 where there is no member.
    Buffer<std::uint32_t> heads;
    /// With one member to a cell, a bit for each cell that has one. These stay in the cache long after `heads` don't.
    Buffer<std::uint32_t> taken;
    // By slot. Slot 0 is there to be read and written in place of a branch.
    Buffer<std::uint32_t> next;
    Buffer<std::uint32_t> previous;
    Buffer<std::uint32_t> cells;
    Buffer<std::uint32_t> new_cells;
    Buffer<Entity> entities;
    Buffer<std::uint32_t> empties;
    std::uint32_t slot_count = 0;
    std::size_t member_count = 0;
    std::size_t occupied = 0;

private:
    void grow();
    void link_all(const GridShape& shape, bool is_single, const LoopRunner& runner);
    void mark_taken(const GridShape& shape, bool is_sparse, const LoopRunner& runner);
    void list_empties();
    void update_empties(std::uint32_t cell);

    /// By cell, its index in `empties`.
    Buffer<std::uint32_t> places_in_empties_;
    std::size_t dense_from_ = SIZE_MAX;
    bool has_had_turns_ = false;
    /// `heads` holds no slot but those that `cells` leads to.
    bool is_linked_ = false;
};

} // namespace shoal::detail
