#pragma once

// A run in which the rows of all blocks take turns, in an order that a parameter chooses.

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/detail/storage/entity_table.hpp>

#include <optional>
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
    [[nodiscard]] bool is_present(std::uint32_t position) const noexcept { return is_gone_[position] == 0; }

    /// Calls `hear(command)` for those that the last turn queued.
    void take_commands(const std::invocable<const Command&> auto& hear) {
        for (; heard_ != queue_->size(); ++heard_) {
            const Command& command = (*queue_)[heard_];
            if (command.kind == CommandKind::despawn) {
                note_death(command.target);
            }
            hear(command);
        }
    }

private:
    void note_death(Entity entity) noexcept;

    const Storage* storage_ = nullptr;
    const Match* match_ = nullptr;
    const Buffer<Command>* queue_ = nullptr;
    std::size_t heard_ = 0;
    std::vector<BlockState> blocks_;
    std::vector<RowMask> selections_;
    Buffer<std::uint32_t> order_;
    std::vector<std::uint8_t> is_gone_;
};

/// One parameter's cursor, if `IsOpen`.
template <std::size_t Index, class P, bool IsOpen>
struct TurnCursor {
    TurnCursor(P& /*parameter*/, BlockState& /*block*/) noexcept {}
};

template <std::size_t Index, class P>
struct TurnCursor<Index, P, true> {
    TurnCursor(P& parameter, BlockState& block) : cursor(parameter.open(BlockContext(block))) {}

    decltype(std::declval<P&>().open(std::declval<BlockContext>())) cursor;
};

/// Runs a body's turns. Besides the usual hooks, a parameter may have `detail_end_turn(cursor, row)`, which sees the row
/// as its turn left it, and `detail_hear(command)`, which comes before that for each command of the turn. In
/// `detail_expect_turn(cursor, row)` it may prefetch for a turn that comes soon.
template <class Places, class... Parameters>
class TurnLoop;

template <std::size_t... Index, class... Parameters>
class TurnLoop<std::index_sequence<Index...>, Parameters...> {
public:
    /// `find_columns(block)` returns an array. `call(columns, row, cursors...)` calls the body.
    template <class... Cell>
    static void run(TypeList<Cell...> /*cells*/, BlockState whole, const auto& find_columns, const auto& call,
                    Parameters&... parameters) {
        RowTurns& turns = *whole.turns;
        const std::span<const std::uint32_t> order = turns.order();
        (shuffle_by(parameters, turns.order()), ...);

        Cursors<true> shared(whole, parameters...);
        std::vector<std::optional<OpenBlock<sizeof...(Cell)>>> opened(turns.blocks().size());
        for (BlockState& block : turns.blocks()) {
            if (block.selection != nullptr) {
                opened[block.ordinal].emplace(find_columns(block), block, parameters...);
            }
        }
        // NOLINTBEGIN(bugprone-unchecked-optional-access): each row in the order lies in an open block.
        auto* const blocks = opened.data();
        const std::size_t prefetched = std::max(order.size(), lead) - lead;
        for (std::size_t turn = 0; turn < order.size(); ++turn) {
            if (turn < prefetched) {
                const std::uint32_t coming = order[turn + lead];
                auto& block = *blocks[coming / block_rows];
                block.template prefetch<Cell...>(coming % block_rows);
                (expect_turn(parameters, cursor_of<Index, Parameters>(shared, block.cursors), coming % block_rows), ...);
            }
            const std::uint32_t position = order[turn];
            if (takes_commands && !turns.is_present(position)) {
                continue;
            }
            auto& block = *blocks[position / block_rows];
            const std::size_t row = position % block_rows;
            call(block.columns.data(), row, cursor_of<Index, Parameters>(shared, block.cursors)...);
            if constexpr (takes_commands) {
                turns.take_commands([&](const Command& command) { (hear(parameters, command), ...); });
            }
            (end_turn(parameters, cursor_of<Index, Parameters>(shared, block.cursors), row), ...);
        }
        // NOLINTEND(bugprone-unchecked-optional-access)
        for (auto& block : opened) {
            if (block) {
                (close<Index, false>(parameters, block->cursors), ...);
            }
        }
        (close<Index, true>(parameters, shared), ...);
    }

private:
    static constexpr bool takes_commands = (std::same_as<Parameters, Parameter<Commands>> || ...);
    static constexpr std::size_t lead = 12;

    template <bool AreShared>
    struct Cursors : TurnCursor<Index, Parameters, Parameters::detail_spans_blocks == AreShared>... {
        explicit Cursors(BlockState& block, Parameters&... parameters)
            : TurnCursor<Index, Parameters, Parameters::detail_spans_blocks == AreShared>(parameters, block)... {}
    };

    template <std::size_t ColumnCount>
    struct OpenBlock {
        OpenBlock(const std::array<void*, ColumnCount>& found, BlockState& block, Parameters&... parameters)
            : columns(found), entities(block.entities.data()), cursors(block, parameters...) {}

        template <class... Cell>
        void prefetch(std::size_t row) const noexcept {
            [[maybe_unused]] void* const* column = columns.data();
            (fetch_cell<Cell>(*column++, row), ...);
            fetch_for_store(entities + row);
        }

        std::array<void*, ColumnCount> columns;
        const Entity* entities;
        Cursors<false> cursors;
    };

    /// The column of an optional component may be null, which a prefetch doesn't mind. A branch would be mispredicted.
    template <class Cell>
    static void fetch_cell(const void* column, std::size_t row) noexcept {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        fetch_for_store(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(column) + (row * sizeof(Cell))));
    }
    template <std::size_t Place, class P>
    static auto& cursor_of(Cursors<true>& shared, Cursors<false>& own) noexcept {
        if constexpr (P::detail_spans_blocks) {
            return static_cast<TurnCursor<Place, P, true>&>(shared).cursor;
        } else {
            return static_cast<TurnCursor<Place, P, true>&>(own).cursor;
        }
    }
    template <std::size_t Place, bool AreShared, class P>
    static void close(P& parameter, Cursors<AreShared>& cursors) {
        if constexpr (P::detail_spans_blocks == AreShared) {
            parameter.close(static_cast<TurnCursor<Place, P, true>&>(cursors).cursor);
        }
    }
    template <class P>
    static void shuffle_by(const P& parameter, std::span<std::uint32_t> order) {
        if constexpr (P::detail_orders_turns) {
            parameter.shuffle(order);
        }
    }
    static void expect_turn(const auto& parameter, const auto& cursor, std::size_t row) noexcept {
        if constexpr (requires { parameter.detail_expect_turn(cursor, row); }) {
            parameter.detail_expect_turn(cursor, row);
        }
    }
    static void hear(auto& parameter, const Command& command) {
        if constexpr (requires { parameter.detail_hear(command); }) {
            parameter.detail_hear(command);
        }
    }
    static void end_turn(auto& parameter, auto& cursor, std::size_t row) {
        if constexpr (requires { parameter.detail_end_turn(cursor, row); }) {
            parameter.detail_end_turn(cursor, row);
        }
    }
};

} // namespace shoal::detail
