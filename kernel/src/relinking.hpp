#pragma once

#include "command_pieces.hpp"
#include "rewiring.hpp"

#include <shoal/kernel/detail/storage.hpp>

#include <memory>

namespace shoal::detail {

/// The parallel way for a large batch's commands on one exclusive tag relation. It is open when nothing dies, and no
/// source comes twice: then only their order at each target matters, and the batch's other commands may go first.
class Relinking {
public:
    /// Takes all the memory that is needed, and changes nothing. Null if the way is not open.
    [[nodiscard]] static std::unique_ptr<Relinking> plan(Storage& storage, std::span<CommandBuffer* const> buffers,
                                                         std::size_t command_count, const LoopRunner& runner);
    Relinking(Storage& storage, TypeId relation, std::span<CommandBuffer* const> buffers, std::size_t command_count);

    [[nodiscard]] bool takes(const Command& command) const;
    /// Those with commands that it doesn't take.
    [[nodiscard]] std::span<CommandBuffer* const> other_buffers() const noexcept { return other_buffers_; }
    void carry_out(const LoopRunner& runner);

private:
    struct alignas(cache_line) Piece {
        std::vector<CommandRun> runs;
        /// Null for a command that is not taken.
        std::vector<const Command*> taken;
        std::vector<CommandBuffer*> other_buffers;
        LinkTable::Rewiring::Irregulars irregulars;
        std::size_t skipped = 0;
        bool is_open = true;
    };

    [[nodiscard]] bool survey(const LoopRunner& runner);
    [[nodiscard]] bool sort_out(Piece& piece) const;
    [[nodiscard]] bool set_edits(Piece& piece, std::uint32_t first);
    void touch_sources(const Piece& piece) const noexcept;
    [[nodiscard]] bool set_edit(const Command& command, std::uint32_t nth, Piece& piece);
    [[nodiscard]] bool may_go_first(const Command& command) const noexcept;
    [[nodiscard]] bool is_rooted_apart(const Command* command) const noexcept;

    Storage& storage_;
    TypeId relation_;
    const LinkTable& table_;
    LinkTable::Rewiring rewiring_;
    std::vector<Piece> pieces_;
    /// A bit for each slot of the world.
    std::vector<std::uint64_t> sources_;
    std::vector<CommandBuffer*> other_buffers_;
    std::size_t skipped_ = 0;
};

} // namespace shoal::detail
