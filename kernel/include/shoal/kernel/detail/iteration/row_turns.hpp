#pragma once

// A run in which the rows of all blocks take turns, in an order that a parameter chooses.

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/detail/storage/entity_table.hpp>

#include <vector>

namespace shoal::detail {

/// A row is known by its position: its block's ordinal times `block_rows`, plus its row there.
class RowTurns {
public:
    /// Forgets the last run. `queue` is that of the run's commands, or null.
    void start(const Storage& storage, const Match& match, const Buffer<Command>* queue);
    /// Comes for each block of the match, in order.
    void add_block(const BlockState& block, const RowMask& rows);

    /// Those with a row to visit have a `selection`.
    [[nodiscard]] std::span<BlockState> blocks() noexcept { return {blocks_.data(), blocks_.size()}; }
    [[nodiscard]] std::span<std::uint32_t> order() noexcept { return {order_.data(), order_.size()}; }
    /// False once an earlier turn has despawned it.
    [[nodiscard]] bool is_present(Entity entity) const noexcept {
        return ((gone_[entity.index / 64] >> (entity.index % 64)) & 1U) == 0;
    }

    /// Calls `hear(command)` for those that the last turn queued.
    void take_commands(const std::invocable<const Command&> auto& hear) {
        const Command* const first = queue_->data();
        for (const Command& command : std::span(first + heard_, first + queue_->size())) {
            ++heard_;
            if (command.kind == CommandKind::despawn && entities_->is_alive(command.target)) {
                gone_[command.target.index / 64] |= std::uint64_t{1} << (command.target.index % 64);
            }
            hear(command);
        }
    }

private:
    const EntityTable* entities_ = nullptr;
    const Buffer<Command>* queue_ = nullptr;
    std::size_t heard_ = 0;
    std::vector<BlockState> blocks_;
    std::vector<RowMask> selections_;
    Buffer<std::uint32_t> order_;
    /// A bit for each entity index.
    std::vector<std::uint64_t> gone_;
};

} // namespace shoal::detail
