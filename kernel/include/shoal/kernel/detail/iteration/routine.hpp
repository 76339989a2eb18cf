#pragma once

#include <shoal/kernel/detail/iteration/prefetch.hpp>
#include <shoal/kernel/detail/iteration/row_marker.hpp>
#include <shoal/kernel/detail/iteration/row_selector.hpp>
#include <shoal/kernel/parameter.hpp>

#include <vector>

namespace shoal::detail {

/// A body and its parameters, as the untyped core sees them: a system, a run condition or one call of `World::each`.
/// A run is `prepare`, `begin`, the blocks in any order and on any threads, then `end`.
class Routine {
public:
    Routine(const Routine&) = delete;
    Routine& operator=(const Routine&) = delete;
    virtual ~Routine();

    [[nodiscard]] const Uses& uses() const noexcept { return uses_; }
    [[nodiscard]] const Match& match() const noexcept { return match_; }

    /// Turns on the ticks that it reads. It comes before `attach`.
    void enable_detection(Storage& storage, std::string_view system) const;
    /// Forgets any earlier world. `record` may be null unless the routine keeps state.
    void attach(World& world, const LoopRunner& runner, SystemKey key, SystemRecord* record);

    /// Finds the rows and numbers the command buffers. Call it in schedule order, with nothing else running.
    void prepare() {
        if (uses_.visits_rows) {
            find_rows();
        }
        if (uses_.takes_commands) {
            number_buffers();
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
            begin_parameters(SystemContext(state_));
        }
    }
    /// Starts to fetch what `begin` wrote and a block reads, for a thread that did not call it.
    void fetch_run_state() const noexcept { fetch_soon(&state_.stamp); }
    /// Whether it may pass over whole blocks.
    [[nodiscard]] bool selects_rows() const noexcept { return selector_.is_needed(); }
    /// Bit i is clear if it would pass over block `first + i`, as the rows are now.
    [[nodiscard]] std::uint64_t live_blocks(const MatchedArchetype& matched, std::size_t first,
                                            std::size_t count) const noexcept {
        return selector_.live_blocks(matched, first, count, state_.since);
    }
    void run_block(const MatchedArchetype& matched, std::size_t block, const Prefetch& prefetch) {
        if (selects_or_marks_) {
            select_and_mark(matched, block, prefetch);
        } else {
            visit_block(&matched, block, prefetch, nullptr);
        }
    }
    /// All blocks in order, or the one call of a body that visits no rows.
    void run_serially();
    void end() {
        if (has_phases_) {
            end_parameters(SystemContext(state_));
        }
        end_writes();
    }

    /// Appends the buffers that hold commands, in merge order.
    void collect_commands(std::vector<QueuedBuffer>& buffers);
    /// After a failure, drops what the step queued.
    void finish_step(bool succeeded) noexcept;
    /// If not, `finish_step` has nothing to do after a success.
    [[nodiscard]] bool has_phases() const noexcept { return has_phases_; }

protected:
    /// `has_phases`: some parameter has a `begin`, an `end` or a `finish_step` of its own.
    explicit Routine(bool has_phases) noexcept;

    [[nodiscard]] const Storage& storage() const noexcept { return *state_.storage; }
    [[nodiscard]] Uses& mutable_uses() noexcept { return uses_; }

    /// `matched` is null for a body that visits no rows.
    [[nodiscard]] BlockState block_state(const MatchedArchetype* matched, std::size_t block,
                                         const RowMask* selection) const noexcept {
        static constexpr Entity no_entity;
        BlockState state{.matched = matched,
                         .block_in_archetype = block,
                         .entities = {&no_entity, 1},
                         .selection = selection,
                         .stamp = state_.stamp};
        if (matched != nullptr) {
            state.ordinal = matched->first_block + block;
            state.entities = matched->archetype->entities_in(block);
        }
        return state;
    }
    [[nodiscard]] CommandBuffer* buffer_of(std::size_t ordinal) noexcept {
        if (!uses_.takes_commands) {
            return nullptr;
        }
        buffers_[ordinal].open(first_buffer_number_ + ordinal);
        return &buffers_[ordinal];
    }
    /// Comes after each visit that asked for a buffer.
    void note_buffer_size(const BlockState& block) noexcept {
        if (block.commands != nullptr) {
            buffer_sizes_[block.ordinal] = block.commands->commands().size();
        }
    }

private:
    /// `selection` is set if the filter selects rows.
    virtual void visit_block(const MatchedArchetype* matched, std::size_t block, const Prefetch& prefetch,
                             const RowMask* selection) = 0;
    virtual void attach_parameters(SystemContext context) = 0;
    virtual void begin_parameters(SystemContext context) = 0;
    virtual void end_parameters(SystemContext context) = 0;
    virtual void finish_parameters(bool succeeded) noexcept = 0;

    void find_rows();
    void number_buffers();
    void find_written_types();
    void begin_shared_state();
    void select_and_mark(const MatchedArchetype& matched, std::size_t block, const Prefetch& prefetch);
    void end_writes() noexcept {
        for (const TypeId component : written_) {
            state_.storage->note_write(component);
        }
        for (std::size_t i = 0; has_shared_state_ && i < written_anywhere_.size(); ++i) {
            state_.storage->set_writer(written_anywhere_[i], {});
        }
    }

    // What every run touches comes first, to share cache lines.
    bool has_phases_;
    bool selects_or_marks_ = false;
    /// It has a record, or writes a type on any entity.
    bool has_shared_state_ = false;
    /// Looked up again whenever the world has met a new type.
    std::vector<TypeId> written_;
    std::size_t known_types_ = 0;
    RunState state_;
    std::vector<CommandBuffer> buffers_;
    /// Of those that are yet to be collected.
    std::vector<std::size_t> buffer_sizes_;
    std::uint64_t first_buffer_number_ = 0;
    Uses uses_;
    Match match_;
    /// The entities that are switched off, if it reads the ticks of rows.
    Match switched_off_;
    RowSelector selector_;
    RowMarker marker_;
    std::vector<TypeId> written_anywhere_;
};

using OwnedRoutine = OwningPointer<Routine>;

/// The whole of `World::each`. Changes count as new if they are later than `since`.
void run_each(World& world, Routine&& routine, ChangeTick since);
/// For a routine that only reads. It throws rather than turn ticks on.
void run_each(const World& world, Routine&& routine, ChangeTick since);

} // namespace shoal::detail
