#pragma once

#include "plan/system.hpp"
#include "prefetch_plan.hpp"
#include "threads.hpp"
#include "upkeep.hpp"
#include "work_meter.hpp"

#include <cstdint>
#include <deque>
#include <vector>

namespace shoal::detail {

/// One node of the task graph: a single system, or several fused ones that take turns on each block.
class Group {
public:
    Group(std::vector<System*> systems, const Arena& arena, const Settings& settings);

    void forget_world() noexcept {
        structure_version_ = 0;
        shapes_.clear();
    }
    /// Finds the rows, and takes a tick for each system from `next_tick`. Call it in schedule order, with nothing else
    /// running.
    void prepare(const Storage& storage, std::uint64_t& next_tick) {
        first_tick_ = std::exchange(next_tick, next_tick + systems_.size());
        if (prepares_each_step_ || structure_version_ != storage.structure_version()) {
            prepare_systems(storage);
        }
    }
    /// How many blocks could run at once.
    [[nodiscard]] std::size_t parallel_blocks() const noexcept { return std::max(block_count_, blocks_put_off_); }

    void run_inline();
    /// `meter` may be null.
    void run_parallel(WorkMeter* meter);

private:
    /// One system's turn on the blocks of one archetype.
    struct Turn {
        const System* system;
        const MatchedArchetype* matched;
        /// The system's place in the group.
        std::uint32_t index;
        // Copies, since the blocks that stream by push the system out of the first-level cache. Editing a
        // schedule or changing its world makes new turns.
        bool always_runs;
        bool selects_rows;
        Routine* routine;

        [[nodiscard]] bool is_running() const noexcept { return always_runs || system->is_running; }
    };

    /// The blocks of one archetype, and the turns that the systems take on each.
    struct Segment {
        [[nodiscard]] std::size_t block_count() const noexcept { return turns.front().matched->block_count(); }

        std::size_t first_block;
        std::span<const Turn> turns;
        /// Null if prefetching within the archetype would not pay.
        const PrefetchPlan* prefetch = nullptr;
        /// Every turn may pass over blocks.
        bool can_skip = false;
    };

    void prepare_systems(const Storage& storage);
    void update_segments();
    void find_segments();
    void plan_prefetching(const TypeRegistry& types);
    /// Starts the systems, and returns `find_work()`.
    [[nodiscard]] bool start();
    /// False if no system has a row to visit in this step. Otherwise the segments now cover all that run.
    [[nodiscard]] bool find_work();
    /// `after_turn(turn)` follows each.
    void run_blocks(std::size_t first_block, std::size_t last_block,
                    const std::invocable<const Turn&> auto& after_turn) const;
    void run_cell_blocks(std::size_t first, std::size_t last, const std::invocable<const Turn&> auto& after_turn) const;
    static void run_live_blocks(const Segment& segment, std::size_t first, std::size_t last,
                                const std::invocable<const Turn&> auto& after_turn);
    static void run_block(const Segment& segment, std::size_t block,
                          const std::invocable<const Turn&> auto& after_turn);
    void run_recorded(bool is_parallel, WorkMeter* meter);
    void record_blocks(std::size_t first_block, std::size_t last_block, std::uint32_t loop) const;
    void finish() const;

    std::vector<System*> systems_;
    bool is_row_parallel_;
    bool visits_cells_;
    /// A system takes commands, visits cells, or may be put off.
    bool prepares_each_step_ = true;
    const Storage* storage_ = nullptr;
    const Arena& arena_;
    Upkeep upkeep_;
    RangeLoop loop_;
    std::uint64_t structure_version_ = 0;
    std::uint64_t first_tick_ = 0;
    std::vector<Turn> turns_;
    std::vector<Segment> segments_;
    std::deque<PrefetchPlan> prefetch_plans_;
    /// By system, what the segments were made for.
    std::vector<std::uint64_t> shapes_;
    std::size_t block_count_ = 0;
    /// How many blocks the systems that are put off had when they last looked. It is 0 only if there are none.
    std::size_t blocks_put_off_ = 0;
    std::string name_;
};

} // namespace shoal::detail
