#pragma once

// Moves many rows at once, in two parallel passes. In the first, each entity goes to a new row past the end of its
// target archetype, or dies. In the second, rows from each archetype's end fill the gaps that this left. Within a pass
// no two moves touch the same row.

#include "storage/storage.hpp"
#include "task_lists.hpp"

namespace shoal::detail {

struct RowMove {
    /// Null for a birth.
    Location from;
    /// Null for a death. The caller gives the archetype, and the mover chooses the row.
    Location to;
    /// The caller's number for this move.
    std::uint32_t id = 0;
    /// The row that takes the place of `from`, or `not_found` if that ends up past its archetype's end.
    std::uint32_t filler = not_found;
};

/// The caller fills `moves`, calls `count` and `reserve`, makes the first pass with `for_each`, and calls `finish`.
/// Only `count` and `reserve` can fail, and they change no row.
class RowMover {
public:
    explicit RowMover(Storage& storage) noexcept : storage_(storage) {}

    /// Gives each move its row. Returns whether the row of any resource will move.
    [[nodiscard]] bool count();
    void reserve();

    /// Whether any archetype that is involved has managed cells.
    [[nodiscard]] bool has_managed_cells() const noexcept { return has_managed_cells_; }
    /// Calls `trivial` on all moves in parallel. If there are managed cells, one more task calls `managed` on all
    /// moves in order.
    template <std::invocable<const RowMove&> Trivial, std::invocable<const RowMove&> Managed>
    void for_each(const LoopRunner& runner, const Trivial& trivial, const Managed& managed) {
        const std::size_t first = has_managed_cells_ ? 1 : 0;
        const auto run_task = [&](std::size_t task) {
            if (task < first) {
                moves.for_each(managed);
            } else {
                std::ranges::for_each(moves[task - first], trivial);
            }
        };
        if (moves.task_count() > 1) {
            runner.run(first + moves.task_count(), run_task);
        } else if (moves.task_count() == 1) { // Too little work for a second thread.
            if (has_managed_cells_) {
                run_task(0);
            }
            std::ranges::for_each(moves[0], trivial);
        }
    }

    /// Fills the gaps, and sets the archetypes' sizes.
    void finish(const LoopRunner& runner);
    void free_memory() noexcept;

    TaskLists<RowMove> moves;

private:
    /// What one archetype gains and loses.
    struct Traffic {
        std::uint32_t archetype;
        /// Its size with the rows that arrive, and then also without those that leave.
        std::uint32_t end;
        std::uint32_t final_size;
        /// Where the rows from `final_size` to `end` start in `is_gap_`, and the next of them that may fill a gap.
        std::uint32_t first_flag = 0;
        std::uint32_t next_filler = 0;
    };

    Traffic& traffic_of(std::uint32_t archetype);
    void choose_fillers();

    Storage& storage_;
    std::vector<Traffic> traffic_;
    /// By archetype, its index in `traffic_`, or `not_found`.
    std::vector<std::uint32_t> traffic_indices_;
    std::vector<std::uint8_t> is_gap_;
    bool has_gaps_ = false;
    bool has_managed_cells_ = false;
};

} // namespace shoal::detail
