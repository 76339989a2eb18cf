#pragma once

// The loop around a body whose rows take turns. Besides the usual hooks, a parameter may have these:
//
//  - `detail_expect_turn(cursor, row)`, to prefetch for a turn that comes soon
//  - `detail_await_turn(cursor, row)`, which comes nearer to that turn, to prefetch by what has arrived meanwhile
//  - `detail_hear(command)`, for each command that a turn has queued
//  - `detail_end_turn(cursor, row)`, which comes after those, and sees the row as its turn left it

#include <shoal/kernel/detail/iteration/row_turns.hpp>

#include <optional>

namespace shoal::detail {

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

/// One parameter's argument for a turn. If no turn can change it, it is fetched a turn early. The wait for it then
/// overlaps with the turn before, where otherwise it would follow that turn's last mispredicted branch.
template <std::size_t Index, class P, bool IsEarly = P::detail_fetches_early>
struct TurnArgument {
    TurnArgument(P& /*parameter*/, auto& /*cursor*/, std::size_t /*row*/) noexcept {}
    decltype(auto) take(P& parameter, auto& cursor, RowRange rows) { return parameter.fetch(cursor, rows); }
};

template <std::size_t Index, class P>
struct TurnArgument<Index, P, true> {
    TurnArgument(P& parameter, auto& cursor, std::size_t row) noexcept
        : value(parameter.fetch(cursor, {row, 1, nullptr})) {}
    auto take(P& /*parameter*/, auto& /*cursor*/, RowRange /*rows*/) noexcept { return std::move(value); }

    decltype(std::declval<P&>().fetch(std::declval<TurnCursor<Index, P, true>&>().cursor, RowRange{})) value;
};

template <class Places, class Cells, class... Parameters>
class TurnLoop;

template <std::size_t... Index, class... Cell, class... Parameters>
class TurnLoop<std::index_sequence<Index...>, TypeList<Cell...>, Parameters...> {
public:
    using Columns = std::array<void*, sizeof...(Cell)>;

    /// `call(fetch...)` calls the body. Each `fetch(first column)` returns what its parameter's does.
    static void run(BlockState whole, const std::invocable<const BlockState&> auto& find_columns, const auto& call,
                    Parameters&... parameters) {
        RowTurns& turns = *whole.turns;
        const std::span<const std::uint32_t> order = turns.order();
        if (order.empty()) {
            return;
        }
        (shuffle_by(parameters, turns.order()), ...);
        Cursors<true> shared(whole, parameters...);
        std::vector<std::optional<OpenBlock>> opened(turns.blocks().size());
        for (BlockState& block : turns.blocks()) {
            if (block.selection != nullptr) {
                opened[block.ordinal].emplace(find_columns(block), block, parameters...);
            }
        }
        const auto turn_after = [&, blocks = opened.data()](std::size_t count) {
            const std::uint32_t position = order[std::min(count, order.size() - 1)];
            // NOLINTNEXTLINE(bugprone-unchecked-optional-access): each row in the order lies in an open block.
            return Turn(*blocks[position / block_rows], position % block_rows, shared, parameters...);
        };

        const bool prefetches = order.size() > most_cached_rows;
        Turn next = turn_after(0);
        for (std::size_t taken = 0; taken < order.size(); ++taken) {
            Turn turn = std::exchange(next, turn_after(taken + 1));
            if (prefetches) {
                fetch_lines(&opened[order[std::min(taken + (2 * lead), order.size() - 1)] / block_rows],
                            sizeof(OpenBlock));
                const Turn later = turn_after(taken + lead);
                later.block->prefetch(later.row);
                (expect_turn(parameters, cursor_of<Index, Parameters>(shared, *later.block), later.row), ...);
                const Turn soon = turn_after(taken + (lead / 2));
                (await_turn(parameters, cursor_of<Index, Parameters>(shared, *soon.block), soon.row), ...);
            }
            if (takes_commands && !turns.is_present(turn.entity)) {
                continue;
            }
            call([&](std::size_t first_column) -> decltype(auto) {
                return static_cast<TurnArgument<Index, Parameters>&>(turn).take(
                    parameters, cursor_of<Index, Parameters>(shared, *turn.block),
                    RowRange{turn.row, 1, turn.block->columns.data() + first_column});
            }...);
            if constexpr (takes_commands) {
                turns.take_commands([&](const Command& command) { (hear(parameters, command), ...); });
            }
            (end_turn(parameters, cursor_of<Index, Parameters>(shared, *turn.block), turn.row), ...);
        }

        for (std::optional<OpenBlock>& block : opened) {
            if (block) {
                (close<Index, false>(parameters, block->cursors), ...);
            }
        }
        (close<Index, true>(parameters, shared), ...);
    }

private:
    static constexpr bool takes_commands = (std::same_as<Parameters, Parameter<Commands>> || ...);
    static constexpr std::size_t most_cached_rows = 16'384;
    static constexpr std::size_t lead = 24;

    template <bool AreShared>
    struct Cursors : TurnCursor<Index, Parameters, Parameters::detail_spans_blocks == AreShared>... {
        explicit Cursors(BlockState& block, Parameters&... parameters)
            : TurnCursor < Index,
        Parameters, Parameters::detail_spans_blocks == AreShared > (parameters, block)... {}
    };

    struct OpenBlock {
        OpenBlock(const Columns& found, BlockState& block, Parameters&... parameters)
            : columns(found), entities(block.entities.data()), cursors(block, parameters...) {}

        void prefetch(std::size_t row) const noexcept {
            [[maybe_unused]] void* const* column = columns.data();
            (fetch_cell(*column++, row * sizeof(Cell)), ...);
            fetch_for_store(entities + row);
        }

        Columns columns;
        const Entity* entities;
        Cursors<false> cursors;
    };

    struct Turn : TurnArgument<Index, Parameters>... {
        Turn(OpenBlock& in, std::size_t row_there, Cursors<true>& shared, Parameters&... parameters) noexcept
            : TurnArgument<Index, Parameters>(parameters, cursor_of<Index, Parameters>(shared, in), row_there)...,
              block(&in), row(row_there), entity(in.entities[row_there]) {}

        OpenBlock* block;
        std::size_t row;
        Entity entity;
    };

    /// The column of an optional component may be null, which a prefetch doesn't mind. A branch would be mispredicted.
    static void fetch_cell(const void* column, std::size_t offset) noexcept {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        fetch_for_store(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(column) + offset));
    }
    template <std::size_t Place, class P>
    static auto& cursor_of(Cursors<true>& shared, OpenBlock& block) noexcept {
        if constexpr (P::detail_spans_blocks) {
            return static_cast<TurnCursor<Place, P, true>&>(shared).cursor;
        } else {
            return static_cast<TurnCursor<Place, P, true>&>(block.cursors).cursor;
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
    static void await_turn(const auto& parameter, const auto& cursor, std::size_t row) noexcept {
        if constexpr (requires { parameter.detail_await_turn(cursor, row); }) {
            parameter.detail_await_turn(cursor, row);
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
