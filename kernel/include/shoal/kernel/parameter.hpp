#pragma once

// The extension point for system parameters. Every built-in parameter is a specialisation of `Parameter`.

#include <shoal/kernel/detail/iteration/row_mask.hpp>
#include <shoal/kernel/detail/iteration/uses.hpp>
#include <shoal/kernel/detail/storage/component_io.hpp>
#include <shoal/kernel/detail/ticks/readers.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <cstddef>
#include <span>
#include <string>

namespace shoal {

class World;

/// What a parameter tells the scheduler, once, when its system is added.
class SystemAccess {
public:
    explicit SystemAccess(detail::Uses& uses) noexcept : uses_(&uses) {}

    /// The T of any entity, a resource included, at any time during the system.
    template <detail::Value T>
    void read() {
        use<T>(detail::Scope::anywhere, false);
    }
    /// As `read`, and makes the system visit its rows serially.
    template <detail::Value T>
    void write() {
        static_assert(detail::may_change<T>());
        use<T>(detail::Scope::anywhere, true);
        uses_->is_serial = true;
    }
    /// In `begin` or `end` only, so the system's other parameters may still write T.
    template <detail::Value T>
    void read_outside_rows() {
        use<T>(detail::Scope::outside_rows, false);
    }
    /// In `begin` or `end` only, so the system's rows may still run in parallel.
    template <detail::Value T>
    void write_outside_rows() {
        static_assert(detail::may_change<T>());
        use<T>(detail::Scope::outside_rows, true);
    }

    /// For the built-in parameters.
    [[nodiscard]] detail::Uses& detail_uses() const noexcept { return *uses_; }

private:
    template <detail::Value T>
    void use(detail::Scope scope, bool writes) {
        uses_->add({&detail::type_info_of<T>, scope, writes});
    }

    detail::Uses* uses_;
};

namespace detail {

class CommandBuffer;
class RowTurns;
class SparseSet;
struct SystemRecord;

struct SystemKey {
    std::string schedule;
    std::string system;

    friend std::strong_ordering operator<=>(const SystemKey&, const SystemKey&) = default;
};

/// What the parameters of a body know of its present run.
struct RunState {
    World* world = nullptr;
    Storage* storage = nullptr;
    const LoopRunner* runner = nullptr;
    const Match* match = nullptr;
    /// How many blocks there are if there is no match: those of a grid's cells, or the one of a body that runs once.
    std::size_t other_blocks = 1;
    const Uses* uses = nullptr;
    /// Empty for `World::each`.
    SystemKey key;
    /// Null unless the system keeps state.
    SystemRecord* record = nullptr;
    /// What this run's writes are stamped with.
    Stamp stamp{};
    // The rest are set if it keeps state.
    /// How many runs came before.
    std::uint64_t runs = 0;
    ReaderHistory history{}; // NOLINT(readability-redundant-member-init): so they may be left out.
    Since since{};           // NOLINT(readability-redundant-member-init)

    /// The world is one tile of many.
    bool is_in_tile = false;
};

/// All that a thread needs for one block, on its own stack.
struct BlockState {
    /// Null for a system that visits no rows. Its entities are null: one, or as many as it has cells in a run.
    const MatchedArchetype* matched = nullptr;
    std::size_t block_in_archetype = 0;
    /// Among all the blocks that the system visits.
    std::size_t ordinal = 0;
    std::byte* cells = nullptr;
    std::span<const Entity> entities;
    CommandBuffer* commands = nullptr;
    /// Set if the body's filter selects rows.
    const RowMask* selection = nullptr;
    /// If set, the selected rows are this set's members, and these are their rows in it, in order.
    const SparseSet* selected_set = nullptr;
    const std::uint32_t* rows_in_set = nullptr;
    /// Set for a system over a grid's cells.
    const CellBlock* grid_cells = nullptr;
    /// Set if the rows take turns. This block then stands for all of them.
    RowTurns* turns = nullptr;
    Stamp stamp{};
    bool in_parallel_loop = false;
};

[[noreturn]] void throw_used_in_parallel_loop(const char* parameter);

/// Buffers belong to blocks, so the threads of a `ParallelFor` would race on them.
inline void refuse_parallel_loop(const BlockState& block, const char* parameter) {
    if (block.in_parallel_loop) [[unlikely]] {
        throw_used_in_parallel_loop(parameter);
    }
}

/// The value of this type that a system keeps in its world. `construct` builds it if there is none yet.
[[nodiscard]] void* own_state(const RunState& run, const TypeInfo& type, FunctionRef<void(void*)> construct);

/// Makes `refuse_parallel_loop` throw for as long as it lives. `block` may be null.
class InParallelLoop {
public:
    /// In a nested loop it writes nothing, since the outer one's other threads are reading the flag.
    explicit InParallelLoop(BlockState* block) noexcept
        : block_(block != nullptr && !block->in_parallel_loop ? block : nullptr) {
        set(true);
    }
    InParallelLoop(const InParallelLoop&) = delete;
    InParallelLoop& operator=(const InParallelLoop&) = delete;
    ~InParallelLoop() { set(false); }

private:
    void set(bool is_in) const noexcept {
        if (block_ != nullptr) {
            block_->in_parallel_loop = is_in;
        }
    }

    BlockState* block_;
};

/// The forms of body that a parameter can stand in, as bits.
inline constexpr unsigned row_form = 1;
inline constexpr unsigned lanes_form = 2;
inline constexpr unsigned chunk_form = 4;

} // namespace detail

/// One run of one system.
class SystemContext {
public:
    explicit SystemContext(const detail::RunState& state) noexcept : state_(&state) {}

    /// Touch only what `declare` named.
    [[nodiscard]] World& world() const noexcept { return *state_->world; }
    [[nodiscard]] const LoopRunner& runner() const noexcept { return *state_->runner; }
    /// How many blocks this run has. Not known in `attach`.
    [[nodiscard]] std::size_t block_count() const noexcept {
        return state_->match != nullptr ? state_->match->block_count() : state_->other_blocks;
    }

    /// For the built-in parameters.
    [[nodiscard]] const detail::RunState& detail_state() const noexcept { return *state_; }

private:
    const detail::RunState* state_;
};

/// One block of one run. Blocks may run at the same time, and results must be merged by `ordinal`. One in which no row
/// passes the filters is not opened.
class BlockContext {
public:
    explicit BlockContext(detail::BlockState& state) noexcept : state_(&state) {}

    [[nodiscard]] std::size_t ordinal() const noexcept { return state_->ordinal; }
    [[nodiscard]] std::span<const Entity> entities() const noexcept { return state_->entities; }

    /// For the built-in parameters.
    [[nodiscard]] detail::BlockState& detail_state() const noexcept { return *state_; }

private:
    detail::BlockState* state_;
};

/// The rows of a block that one call of a body stands for: one, a batch of lanes, or all.
struct RowRange {
    std::size_t first;
    std::size_t count;
    /// For the built-in parameters: where their columns start in this block.
    void* const* detail_columns;
    /// In lanes form, bit i is set if row `first + i` is filtered out.
    std::uint64_t skipped = 0;
    /// For the built-in parameters, in a system over a grid's cells.
    detail::CellPlace detail_cell{}; // NOLINT(readability-redundant-member-init): so it may be left out.

    /// Whether a lane stands for a row of its own.
    [[nodiscard]] bool is_active(std::size_t lane) const noexcept {
        return lane < count && ((skipped >> lane) & 1U) == 0;
    }
    /// The row that a lane shows. A spare or filtered one repeats the first that is active.
    [[nodiscard]] std::size_t row_in(std::size_t lane) const noexcept {
        return first + (is_active(lane) ? lane : static_cast<std::size_t>(std::countr_one(skipped)));
    }
};

/// Specialise this, deriving from `ParameterBase`, to let systems take a `P`, `P&` or `const P&`. Add
/// `fetch(cursor, RowRange)`, which returns the argument, and hide any other member as needed.
template <class P>
struct Parameter;

struct ParameterBase {
    struct NoCursor {};

    /// Makes the body run per row rather than once.
    static constexpr bool visits_rows = false;
    /// Bars the parameter from run conditions and from `each` on a const world.
    static constexpr bool writes = false;

    static void declare(SystemAccess /*access*/) {}
    /// Before the system's first step on a world, with nothing else running.
    void attach(SystemContext /*context*/) {}
    /// Before each run's first block.
    void begin(SystemContext /*context*/) {}
    /// Returns the cursor that `fetch` and `close` get: the place for anything that changes within a block.
    [[nodiscard]] static NoCursor open(BlockContext /*block*/) { return {}; }
    static void close(auto& /*cursor*/) {}
    /// After each run's last block.
    void end(SystemContext /*context*/) {}
    /// When the step is over. If it threw, `begin` may have had no `end`.
    void finish_step(bool /*succeeded*/) noexcept {}

    // For the built-in parameters.
    using DetailColumns = detail::TypeList<>;
    /// The type of which it gives a copy to be changed.
    using DetailStaged = void;
    static constexpr unsigned detail_forms = detail::row_form | detail::lanes_form | detail::chunk_form;
    static constexpr std::size_t detail_lane_count = 0;
    static constexpr bool detail_needs_schedule = false;
    /// It needs to know since when changes are new.
    static constexpr bool detail_reads_ticks = false;
    /// Rows of one block can differ in passing it.
    static constexpr bool detail_selects_rows = false;
    /// What it gives for consecutive rows does not lie side by side.
    static constexpr bool detail_is_scattered = false;
    /// Nothing that it gives or keeps shows in which order the rows are visited.
    static constexpr bool detail_is_order_free = false;
    /// It makes the body run per cell of a grid, and has `find_columns(CellBlock, void**)`.
    static constexpr bool detail_visits_cells = false;
    /// It makes the rows take turns, and has `shuffle(order)`.
    static constexpr bool detail_orders_turns = false;
    /// When rows take turns, one cursor serves all blocks. Otherwise each block has its own, and all are open at once.
    static constexpr bool detail_spans_blocks = false;
    /// When rows take turns, what it gives a row doesn't depend on the turns before.
    static constexpr bool detail_fetches_early = false;
};

} // namespace shoal
