#pragma once

// The one loop that each body gets. It is never inlined and always runs over exactly one block, so a row meets the
// same instructions, vector or scalar, whichever thread runs it and whatever it is fused with.

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/detail/iteration/body.hpp>
#include <shoal/kernel/detail/iteration/row_loops.hpp>
#include <shoal/kernel/detail/iteration/signature.hpp>
#include <shoal/kernel/detail/iteration/staged_argument.hpp>
#include <shoal/kernel/detail/iteration/turn_loop.hpp>
#include <shoal/kernel/detail/support/isa.hpp>
#include <shoal/kernel/filters.hpp>
#include <shoal/kernel/resource.hpp>

#include <array>
#include <tuple>
#include <utility>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

enum class Caller : std::uint8_t {
    /// A system reaches the world only through its parameters, so its columns don't alias.
    schedule,
    /// A visitor may also read the world that it captured.
    each,
};

template <class... Args>
inline char key_of_parameters = 0;

template <class Body, Caller Who, class Arguments = decltype(arguments_of<Body>())>
class TypedBody;

template <class Body, Caller Who, class... Args>
class TypedBody<Body, Who, TypeList<Args...>> final : public ErasedBody {
    static constexpr bool is_const_callable = std::is_invocable_v<const Body&, Args&...>;
    static constexpr bool walks_sparse_set =
        Who == Caller::schedule && is_const_callable && can_walk_sparse_set<ColumnwiseParameterFor<Args>...>;

    template <class Arg>
    using ParameterOf = std::conditional_t<walks_sparse_set, ColumnwiseParameterFor<Arg>, ParameterFor<Arg>>;

public:
    using Traits = Signature<ParameterOf<Args>...>;
    static constexpr bool returns_nothing = !SpelledOut<Body> || requires(Body& body, Args&... args) {
        { body(args...) } -> std::same_as<void>;
    };

    /// Stands for the list of parameters.
    static constexpr const char* key = &key_of_parameters<Args...>;

    explicit TypedBody(Body body) : ErasedBody(Traits::has_phases), body_(std::move(body)) {}

    void declare(Uses& uses) const override {
        uses.simd = compiled_simd;
        uses.rounds_differently = rounds_differently();
        uses.visits_rows = Traits::visits_rows;
        uses.visits_cells = Traits::visits_cells;
        uses.takes_turns = Traits::takes_turns;
        uses.is_serial = !is_const_callable || Traits::takes_turns;
        uses.filter.walks_sparse_set = walks_sparse_set;
        (ParameterOf<Args>::declare(SystemAccess(uses)), ...);
    }
    void attach(SystemContext context) override {
        storage_ = context.detail_state().storage;
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.attach(context); });
    }
    void begin(SystemContext context) override {
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.begin(context); });
    }
    void end(SystemContext context) override {
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.end(context); });
    }
    void finish_step(bool succeeded) noexcept override {
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.finish_step(succeeded); });
    }

    void visit_block(const BlockState& block, const Prefetch& prefetch) override {
        using ColumnTypes = typename Traits::ColumnTypes;
        using ColumnPlaces = std::make_index_sequence<ColumnTypes::size>;
        if constexpr (Traits::takes_turns) {
            visit_in_turns(block, ColumnTypes{}, ColumnPlaces{}, Places{});
        } else if constexpr (Traits::visits_cells) {
            enter_cell_loop(block, ColumnTypes{}, ColumnPlaces{}, Places{});
        } else if constexpr (Traits::visits_rows) {
            enter_loop(block, prefetch, ColumnTypes{}, ColumnPlaces{});
        } else if constexpr (SpelledOut<Body>) {
            visit_rows(body_, block, prefetch, nullptr, Places{});
        }
    }

private:
    using Places = std::index_sequence_for<Args...>;

    static constexpr bool is_each = Who == Caller::each;
    static constexpr bool has_optional = (std::is_pointer_v<std::remove_cvref_t<Args>> || ...);

    template <class Cell, std::size_t Index>
    static Cell* column(const BlockState& block) noexcept {
        const std::size_t offset = block.matched->offsets[Index];
        if constexpr (std::same_as<Cell, Stamp>) {
            if (offset == absent_column) {
                return worker_sink<Index>();
            }
        } else if (has_optional && offset == absent_column) {
            return nullptr;
        }
        return reinterpret_cast<Cell*>(block.cells + offset);
    }

    template <class... Cell, std::size_t... Index>
    void enter_loop(const BlockState& block, const Prefetch& prefetch, TypeList<Cell...> /*cells*/,
                    std::index_sequence<Index...> /*columns*/) {
        if constexpr (Who == Caller::schedule && !(Traits::reads_row_stamps && occurrences<Stamp, Cell...> != 0)) {
            unaliased_loop<Cell...>(block, prefetch, column<Cell, Index>(block)...);
        } else {
            plain_loop(block, std::array<void*, sizeof...(Cell)>{column<std::remove_const_t<Cell>, Index>(block)...});
        }
    }

    template <class... Cell, std::size_t... Column, std::size_t... Index>
    void enter_cell_loop(const BlockState& block, TypeList<Cell...> /*cells*/,
                         std::index_sequence<Column...> /*columns*/, std::index_sequence<Index...> /*parameters*/) {
        std::array<void*, sizeof...(Cell)> columns{};
        const auto find = [&]<class P>(const P& parameter, std::size_t first) {
            if constexpr (P::detail_visits_cells) {
                parameter.find_columns(*block.grid_cells, &columns[first]);
            }
        };
        (find(std::get<Index>(parameters_), Traits::first_columns[Index]), ...);
        if constexpr (is_each) {
            plain_loop(block, columns);
        } else {
            unaliased_loop<Cell...>(block, {}, static_cast<Cell*>(columns[Column])...);
        }
    }

    template <class... Cell, std::size_t... Column, std::size_t... Index>
    SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FLATTEN void visit_in_turns(const BlockState& whole, TypeList<Cell...> /*cells*/,
                                                                   std::index_sequence<Column...> /*columns*/,
                                                                   std::index_sequence<Index...> /*parameters*/) {
        const auto find_columns = []([[maybe_unused]] const BlockState& block) {
            return std::array<void*, sizeof...(Cell)>{column<std::remove_const_t<Cell>, Column>(block)...};
        };
        const auto call = [this](auto... fetch) { body_(as_argument<Args>(fetch(Traits::first_columns[Index]))...); };
        TurnLoop<Places, TypeList<Cell...>, ParameterOf<Args>...>::run(whole, find_columns, call,
                                                                       std::get<Index>(parameters_)...);
    }

    // Compilers honour `restrict` reliably only on a function's parameters, so each column is one.
    template <class... Cell>
    SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FLATTEN SHOAL_DETAIL_FULL_WIDTH void
    unaliased_loop(const BlockState& block, const Prefetch& prefetch, Cell* __restrict... cells) {
        const std::array<void*, sizeof...(Cell)> columns{const_cast<std::remove_const_t<Cell>*>(cells)...};
        if constexpr (is_const_callable && CheapToCopy<Body>) {
            const Body body = body_;
            visit_rows(body, block, prefetch, columns.data(), Places{});
        } else {
            visit_rows(body_, block, prefetch, columns.data(), Places{});
        }
    }

    template <std::size_t Count>
    SHOAL_DETAIL_ONE_COPY void plain_loop(const BlockState& state, std::array<void*, Count> columns) {
        visit_rows(body_, state, {}, columns.data(), Places{});
    }

    template <std::size_t... Index>
    void visit_rows(auto& body, BlockState state, const Prefetch& prefetch, void* const* columns,
                    std::index_sequence<Index...> /*parameters*/) {
        [[maybe_unused]] const Storage& storage = *storage_;
        const auto with_cursors = [&](auto&&... cursor) {
            const auto call = [&]([[maybe_unused]] std::size_t first, [[maybe_unused]] std::size_t count,
                                  [[maybe_unused]] std::uint64_t skipped, [[maybe_unused]] CellPlace cell = {}) {
                body(as_argument<Args>(announced<ParameterOf<Args>, is_each>(
                    as_argument<Args>(std::get<Index>(parameters_)
                                          .fetch(cursor, RowRange{first, count, columns + Traits::first_columns[Index],
                                                                  skipped, cell})),
                    storage, {state.entities.data() + first, count}))...);
            };
            if constexpr (Traits::visits_cells) {
                step_through_cells(*state.grid_cells, call);
            } else {
                step_through<Traits, !is_each, walks_sparse_set>(state, prefetch, call);
            }
            (std::get<Index>(parameters_).close(cursor), ...);
        };
        with_cursors(std::get<Index>(parameters_).open(BlockContext(state))...);
    }

    // Not std::apply, which is slow to compile.
    template <std::size_t... Index>
    void for_each_parameter(std::index_sequence<Index...> /*parameters*/, [[maybe_unused]] const auto& visit) {
        (visit(std::get<Index>(parameters_)), ...);
    }

    Body body_;
    const Storage* storage_ = nullptr;
    std::tuple<ParameterOf<Args>...> parameters_;
};

/// `World::each`, or with `HasSince`, `each_since`.
template <bool HasSince, bool OnConstWorld, class Body>
void each(const World& world, Body body, ChangeTick since) {
    using Typed = TypedBody<Body, Caller::each>;
    static_assert(
        !Typed::Traits::needs_schedule,
        "`each` takes no parameter that needs a schedule (Random, InRandomOrder, Reduce, Outbox, Inbox, "
        "claims, SystemState, ParallelFor, World&, a law with totals or random numbers): add the body to a Schedule");
    static_assert(HasSince || !Typed::Traits::reads_ticks,
                  "`each` has no last run for changes to be newer than: call `each_since` with a tick from "
                  "`advance_tick`, or add the body to a Schedule");
    static_assert(!OnConstWorld || !Typed::Traits::writes,
                  "`each` on a const world can only read: take `const T&`, Res and Lookup<const T>");
    static_assert(Typed::returns_nothing, "a body's result would be ignored: make it return void");
    Typed typed(std::move(body));
    run_each(const_cast<World&>(world), typed, {Typed::key, since, OnConstWorld, Typed::Traits::writes});
}

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
