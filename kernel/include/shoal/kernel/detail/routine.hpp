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
    void begin();
    virtual void run_block(const MatchedArchetype* matched, std::size_t block, const Prefetch& prefetch) = 0;
    /// All blocks in order, or the one call of a body that visits no rows.
    void run_serially();
    void end();

    /// Appends the buffers that hold commands, in merge order.
    void collect_commands(std::vector<CommandBuffer*>& buffers);
    /// After a failure, drops what the step queued.
    void finish_step(bool succeeded) noexcept;

protected:
    Routine() = default;

    [[nodiscard]] Uses& mutable_uses() noexcept { return uses_; }

    /// `matched` is null for a body that visits no rows.
    [[nodiscard]] BlockState block_state(const MatchedArchetype* matched, std::size_t block) noexcept {
        static constexpr Entity no_entity;
        BlockState state{.matched = matched, .block_in_archetype = block, .entities = {&no_entity, 1}};
        if (matched != nullptr) {
            state.ordinal = matched->first_block + block;
            state.entities = matched->archetype->entities_in(block);
        }
        if (uses_.takes_commands) {
            state.commands = &buffers_[state.ordinal];
        }
        return state;
    }

private:
    virtual void attach_parameters(SystemContext context) = 0;
    virtual void begin_parameters(SystemContext context) = 0;
    virtual void end_parameters(SystemContext context) = 0;
    virtual void finish_parameters(bool succeeded) noexcept = 0;

    void open_buffers();
    void note_writes() noexcept;

    Uses uses_;
    Match match_;
    RunState state_;
    std::vector<CommandBuffer> buffers_;
    /// Looked up again whenever the world has met a new type.
    std::vector<TypeId> written_;
    std::size_t known_types_ = 0;
};

/// The whole of `World::each`.
void run_each(World& world, Routine& routine);

} // namespace shoal::detail
