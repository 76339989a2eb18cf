#pragma once

#include "command_pieces.hpp"
#include "rewiring.hpp"

#include <shoal/kernel/detail/storage/storage.hpp>

#include <memory>

namespace shoal::detail {

/// The parallel way for a large batch's commands on one exclusive tag relation. It is open when nothing dies, and no
/// loop can close: then only each source's last move and their order at each target matter, and the batch's other
/// commands may go first.
class Relinking {
public:
    /// Takes all the memory that is needed, and changes nothing. Null if the way is not open.
    [[nodiscard]] static std::unique_ptr<Relinking> plan(Storage& storage, QueuedBuffers buffers,
                                                         std::size_t command_count, const LoopRunner& runner);
    Relinking(Storage& storage, TypeId relation, QueuedBuffers buffers, std::size_t command_count);

    /// Those that it doesn't take.
    [[nodiscard]] std::vector<CommandRun> other_commands() const { return gathered(&Piece::others); }
    [[nodiscard]] std::size_t other_count() const noexcept { return other_count_; }
    void carry_out(const LoopRunner& runner);

private:
    /// A command whose ends live, and its place in the batch.
    struct Placed {
        const Command* command;
        std::uint32_t nth;
    };

    struct alignas(cache_line) Piece {
        CommandStretch commands;
        std::vector<Placed> taken;
        std::vector<CommandRun> others;
        LinkTable::Rewiring::Irregulars irregulars;
        /// Sources that another command had marked already. Which piece finds one is a race, but not whether any does.
        std::vector<Entity> repeated;
        /// The commands of all such sources.
        std::vector<Placed> repeats;
        /// The links that a climb from their target could not clear.
        std::vector<const Command*> doubtful;
        std::size_t other_count = 0;
        std::size_t skipped = 0;
        bool is_open = true;
    };

    [[nodiscard]] bool survey(const LoopRunner& runner);
    [[nodiscard]] bool sort_out(Piece& piece, std::uint32_t first);
    [[nodiscard]] bool drop_skipped(Piece& piece);
    void set_edits(Piece& piece);
    void touch_sources(const Piece& piece) const noexcept;
    [[nodiscard]] bool may_go_first(const Command& command) const noexcept;

    // Where one command's meaning depends on another's.
    [[nodiscard]] bool settle_overlaps(LinkTable::Rewiring::Irregulars& irregulars, const LoopRunner& runner);
    void find_overlaps(Piece& piece, std::span<const Entity> repeated) const;
    void find_doubtful(Piece& piece) const;
    [[nodiscard]] bool is_rooted_apart(Entity target) const noexcept;
    [[nodiscard]] bool closes_no_loop(std::span<const Command* const> doubtful) const;
    void keep_last_moves(std::vector<Placed> repeats, LinkTable::Rewiring::Irregulars& irregulars);
    [[nodiscard]] bool is_source(Entity entity) const noexcept {
        return ((sources_[entity.index / 64] >> (entity.index % 64)) & 1U) != 0;
    }
    [[nodiscard]] Entity old_target_of(Entity source) const noexcept;

    template <class Item>
    [[nodiscard]] std::vector<Item> gathered(std::vector<Item> Piece::* list) const {
        std::vector<Item> all;
        for (const Piece& piece : pieces_) {
            all.insert(all.end(), (piece.*list).begin(), (piece.*list).end());
        }
        return all;
    }

    Storage& storage_;
    TypeId relation_;
    const LinkTable& table_;
    LinkTable::Rewiring rewiring_;
    std::size_t piece_size_;
    Buffer<Piece> pieces_;
    /// A bit for each slot of the world.
    Buffer<std::uint64_t> sources_;
    std::size_t other_count_ = 0;
    std::size_t skipped_ = 0;
};

} // namespace shoal::detail
