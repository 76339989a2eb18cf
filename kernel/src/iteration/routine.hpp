#pragma once

#include "changes/command_buffer.hpp"
#include "row_marker.hpp"

#include <shoal/kernel/detail/iteration/body.hpp>
#include <shoal/kernel/detail/iteration/row_selector.hpp>
#include <shoal/kernel/detail/iteration/row_turns.hpp>

#include <vector>

namespace shoal::detail {

/// Runs a body over a world: it finds the rows, gives each block its buffer of commands, and records the writes. A run
/// is `prepare`, `begin`, the blocks in any order and on any threads, and then `end`.
class Routine {
public:
    /// The body must last until `rebind` gives it another.
    explicit Routine(ErasedBody& body);
    explicit Routine(OwnedBody body) : Routine(*body) { owned_body_ = std::move(body); }
    Routine(const Routine&) = delete;
    Routine& operator=(const Routine&) = delete;
    ~Routine() = default;

    [[nodiscard]] const Uses& uses() const noexcept { return uses_; }
    [[nodiscard]] const Match& match() const noexcept { return match_; }

    /// Turns on the ticks that it reads. It comes before `attach`.
    void enable_detection(Storage& storage, std::string_view system) const;
    /// Forgets any earlier world. `record` may be null unless the routine keeps state.
    void attach(World& world, const LoopRunner& runner, SystemKey key, SystemRecord* record);
    /// Comes after `attach`, and before the first run.
    void attach_body() { body_->attach(SystemContext(state_)); }
    /// In place of that, takes another body with the same parameters. The world is the same, but may have been moved.
    void rebind(World& world, ErasedBody& body) {
        state_.world = &world;
        body_ = &body;
        attach_body();
    }

    /// Puts `wrap(body)` in the place of the body that it owns.
    void wrap_body(FunctionRef<OwnedBody(OwnedBody)> wrap) {
        owned_body_ = wrap(std::move(owned_body_));
        body_ = owned_body_.get();
    }

    /// Finds the rows and numbers the command buffers. Call it in schedule order, with nothing else running.
    void prepare() {
        update_rows();
        if (uses_.takes_commands) {
            number_buffers(SystemContext(state_).block_count());
        }
    }
    /// In place of that, for a run that may not take place. If it does, `update_rows` comes first, on any thread.
    void put_off() {
        number_buffers(uses_.takes_commands ? state_.storage->entities.directory().place_count() / block_rows : 0);
    }
    void update_rows() {
        if (uses_.visits_rows && structure_version_ != state_.storage->structure_version()) {
            find_rows();
        } else if (uses_.visits_cells) [[unlikely]] {
            find_cells();
        }
        if (uses_.takes_commands && queued_.size() != SystemContext(state_).block_count()) {
            size_buffers();
        }
    }
    /// For one of its uses that has a `refresh`. It may come before `begin`.
    void refresh(const Use& use) const { use.refresh(SystemContext(state_)); }
    void begin(ChangeTick tick) {
        state_.stamp = state_.storage->clock.stamp_of(tick);
        if (known_types_ != state_.storage->types.size()) [[unlikely]] {
            find_written_types();
        }
        if (has_shared_state_) {
            begin_shared_state();
        }
        if (has_phases_) {
            body_->begin(SystemContext(state_));
        }
    }
    /// Starts to fetch what `begin` wrote and a block reads, for a thread that did not call it.
    void fetch_run_state() const noexcept { fetch_soon(&state_.stamp); }
    /// Starts to fetch an archetype's first rows. The hardware can't guess where the next archetype lies.
    void fetch_first_rows(const MatchedArchetype& matched) const noexcept {
        for (const std::size_t offset : std::span(matched.offsets, match_.offset_count())) {
            fetch_for_store(matched.first_cells + (offset != absent_column ? offset : 0));
        }
    }
    /// Whether it may pass over whole blocks.
    [[nodiscard]] bool selects_rows() const noexcept { return selector_.is_needed(); }
    /// True only if it would pass over all blocks, as the rows are now.
    [[nodiscard]] bool passes_none() const noexcept { return selects_rows() && selector_.passes_none(state_.since); }
    /// Runs the match's blocks [first, last), for a routine that selects rows.
    void run_selected(std::size_t first, std::size_t last);
    /// Bit i is clear if it would pass over block `first + i`, as the rows are now.
    [[nodiscard]] std::uint64_t live_blocks(const MatchedArchetype& matched, std::size_t first,
                                            std::size_t count) const noexcept {
        return selector_.live_blocks(matched, first, count, state_.since);
    }
    void run_block(const MatchedArchetype& matched, std::size_t block, const Prefetch& prefetch) {
        BlockState state = state_of(matched, block);
        is_plain_ ? body_->visit_block(state, prefetch) : select_and_mark(state, prefetch);
    }
    /// For a routine over a grid's cells. Their count is final once it has begun.
    [[nodiscard]] std::size_t cell_block_count() const noexcept { return state_.other_blocks; }
    void run_cell_block(std::size_t block);
    /// All blocks in order, or the one call of a body that visits no rows.
    void run_serially();
    void end() {
        if (has_phases_) {
            body_->end(SystemContext(state_));
        }
        end_writes();
    }

    /// Appends the buffers that hold commands, in merge order.
    void collect_commands(std::vector<QueuedBuffer>& buffers);
    void drop_buffers() noexcept;
    /// After a failure, drops what the step queued.
    void finish_step(bool succeeded) noexcept;
    /// If not, `finish_step` has nothing to do after a success.
    [[nodiscard]] bool has_phases() const noexcept { return has_phases_; }

private:
    [[nodiscard]] BlockState state_of(const MatchedArchetype& matched, std::size_t block) const noexcept {
        BlockState state{.matched = &matched,
                         .block_in_archetype = block,
                         .ordinal = matched.first_block + block,
                         .cells = matched.first_cells,
                         .entities = {matched.first_entities, std::min<std::size_t>(matched.rows, block_rows)},
                         .stamp = state_.stamp};
        if (block != 0) {
            state.cells = matched.archetype->block(block);
            state.entities = matched.archetype->entities_in(block);
        }
        return state;
    }
    void find_rows();
    void find_cells();
    void begin_cells();
    void run_turns();
    void size_buffers();
    void number_buffers(std::size_t count) noexcept {
        first_buffer_number_ = std::exchange(state_.storage->buffers_opened, state_.storage->buffers_opened + count);
    }
    void find_written_types();
    void begin_shared_state();
    void select_and_mark(BlockState& block, const Prefetch& prefetch);
    void visit_with_commands(BlockState& block, const Prefetch& prefetch);
    void end_writes() noexcept {
        for (const TypeId component : written_) {
            state_.storage->note_write(component);
        }
        for (std::size_t i = 0; has_shared_state_ && i < written_anywhere_.size(); ++i) {
            state_.storage->set_writer(written_anywhere_[i], {});
        }
    }

    // What every run touches comes first, to share cache lines.
    ErasedBody* body_;
    bool has_phases_;
    /// It selects no rows, marks none and takes no commands.
    bool is_plain_ = false;
    /// It has a record, visits cells, or writes a type on any entity.
    bool has_shared_state_ = false;
    /// Looked up again whenever the world has met a new type.
    std::vector<TypeId> written_;
    std::size_t known_types_ = 0;
    std::uint64_t structure_version_ = 0;
    RunState state_;
    /// By block.
    std::vector<CommandBuffer> buffers_;
    /// What each buffer holds that has not been collected yet.
    std::vector<QueuedBuffer> queued_;
    /// Set by the first block that queues a command, so that a run that queues none need not be searched.
    std::atomic<bool> has_queued_ = false;
    std::uint64_t first_buffer_number_ = 0;
    Uses uses_;
    Match match_;
    /// The entities that are switched off, if it reads the ticks of rows.
    Match switched_off_;
    RowSelector selector_;
    RowMarker marker_;
    std::vector<TypeId> written_anywhere_;
    CellBlocks cell_blocks_;
    RowTurns turns_;
    OwnedBody owned_body_;
};

using OwnedRoutine = OwningPointer<Routine>;

/// How many archetypes ahead a loop calls `fetch_first_rows`.
inline constexpr std::size_t archetype_lead = 8;

} // namespace shoal::detail
