#pragma once

#include <shoal/kernel/detail/prefetch.hpp>
#include <shoal/kernel/parameter.hpp>

#include <vector>

namespace shoal::detail {

/// A body and its parameters, as the untyped core sees them: a system, a run condition or one call of `World::each`.
/// A run is `prepare`, `begin`, the blocks in any order and on any threads, then `end`.
class Routine {
public:
    Routine(const Routine&) = delete;
    Routine& operator=(const Routine&) = delete;
    virtual ~Routine() = default;

    [[nodiscard]] const Uses& uses() const noexcept { return uses_; }
    [[nodiscard]] const Match& match() const noexcept { return match_; }

    /// Forgets any earlier world. `record` may be null unless the routine keeps state.
    void attach(World& world, const LoopRunner& runner, SystemKey key, SystemRecord* record);

    /// Finds the rows and numbers the command buffers. Call it in schedule order, with nothing else running.
    void prepare() {
        if (uses_.visits_rows) {
            match_.update(*state_.storage, uses_.filter);
        }
        if (uses_.takes_commands) {
            open_buffers();
        }
    }
    void begin() {
        if (known_types_ != state_.storage->types.size()) [[unlikely]] {
            find_written_types();
        }
        if (has_hooks_) {
            begin_parameters(SystemContext(state_));
        }
    }
    virtual void run_block(const MatchedArchetype* matched, std::size_t block, const Prefetch& prefetch) = 0;
    /// All blocks in order, or the one call of a body that visits no rows.
    void run_serially();
    void end() {
        if (has_hooks_) {
            end_parameters(SystemContext(state_));
        }
        note_writes();
    }

    /// Appends the buffers that hold commands, in merge order.
    void collect_commands(std::vector<CommandBuffer*>& buffers);
    /// After a failure, drops what the step queued.
    void finish_step(bool succeeded) noexcept;
    /// If not, `finish_step` has nothing to do after a success.
    [[nodiscard]] bool has_hooks() const noexcept { return has_hooks_; }

protected:
    /// `has_hooks`: some parameter has a `begin`, an `end` or a `finish_step` of its own.
    explicit Routine(bool has_hooks) noexcept : has_hooks_(has_hooks) {}

    [[nodiscard]] Uses& mutable_uses() noexcept { return uses_; }

    /// `matched` is null for a body that visits no rows.
    [[nodiscard]] static BlockState block_state(const MatchedArchetype* matched, std::size_t block) noexcept {
        static constexpr Entity no_entity;
        BlockState state{.matched = matched, .block_in_archetype = block, .entities = {&no_entity, 1}};
        if (matched != nullptr) {
            state.ordinal = matched->first_block + block;
            state.entities = matched->archetype->entities_in(block);
        }
        return state;
    }
    [[nodiscard]] CommandBuffer* buffer_of(std::size_t ordinal) noexcept {
        return uses_.takes_commands ? &buffers_[ordinal] : nullptr;
    }

private:
    virtual void attach_parameters(SystemContext context) = 0;
    virtual void begin_parameters(SystemContext context) = 0;
    virtual void end_parameters(SystemContext context) = 0;
    virtual void finish_parameters(bool succeeded) noexcept = 0;

    void open_buffers();
    void find_written_types();
    void note_writes() noexcept {
        for (const TypeId component : written_) {
            state_.storage->note_write(component);
        }
    }

    // What every run touches comes first, to share cache lines.
    bool has_hooks_;
    /// Looked up again whenever the world has met a new type.
    std::vector<TypeId> written_;
    std::size_t known_types_ = 0;
    RunState state_;
    std::vector<CommandBuffer> buffers_;
    Uses uses_;
    Match match_;
};

/// The whole of `World::each`.
void run_each(World& world, Routine& routine);

} // namespace shoal::detail
