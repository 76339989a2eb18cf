#pragma once

// The one loop that each body gets. It is never inlined and always runs over exactly one block, so a row meets the
// same instructions, vector or scalar, whichever thread runs it and whatever it is fused with.

#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/detail/iteration/routine.hpp>
#include <shoal/kernel/detail/iteration/row_loops.hpp>
#include <shoal/kernel/detail/iteration/signature.hpp>
#include <shoal/kernel/detail/iteration/staged_argument.hpp>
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

template <class Body, Caller Who, class Arguments = decltype(arguments_of<Body>())>
class TypedRoutine;

template <class Body, Caller Who, class... Args>
class TypedRoutine<Body, Who, TypeList<Args...>> : public Routine {
public:
    using Traits = Signature<ParameterFor<Args>...>;
    static constexpr bool returns_nothing = !SpelledOut<Body> || requires(Body& body, Args&... args) {
        { body(args...) } -> std::same_as<void>;
    };

    explicit TypedRoutine(Body body) : Routine(Traits::has_phases), body_(std::move(body)) {
        mutable_uses().simd = compiled_simd;
        mutable_uses().visits_rows = Traits::visits_rows;
        mutable_uses().is_serial = !is_const_callable;
        (ParameterFor<Args>::declare(SystemAccess(mutable_uses())), ...);
    }

private:
    using Places = std::index_sequence_for<Args...>;

    static constexpr bool is_const_callable = std::is_invocable_v<const Body&, Args&...>;
    static constexpr bool takes_commands = (std::is_base_of_v<Parameter<Commands>, ParameterFor<Args>> || ...);
    static constexpr bool has_optional = (std::is_pointer_v<std::remove_cvref_t<Args>> || ...);

    void visit_block(const MatchedArchetype* matched, std::size_t block, const Prefetch& prefetch,
                     const RowMask* selection) override {
        if constexpr (Traits::visits_rows) {
            using ColumnTypes = typename Traits::ColumnTypes;
            enter_loop(*matched, block, prefetch, selection, ColumnTypes{},
                       std::make_index_sequence<ColumnTypes::size>{});
        } else if constexpr (SpelledOut<Body>) {
            visit_rows(body_, block_state(matched, block, selection), prefetch, nullptr, Places{});
        }
    }

    template <class Cell, std::size_t Index>
    static Cell* column(const MatchedArchetype& matched, std::size_t block) noexcept {
        const std::size_t offset = matched.offsets[Index];
        if constexpr (std::same_as<Cell, Stamp>) {
            if (offset == absent_column) {
                return worker_sink<Index>();
            }
        } else if (has_optional && offset == absent_column) {
            return nullptr;
        }
        return reinterpret_cast<Cell*>(matched.archetype->block(block) + offset);
    }

    template <class... Cell, std::size_t... Index>
    void enter_loop(const MatchedArchetype& matched, std::size_t block, const Prefetch& prefetch,
                    const RowMask* selection, TypeList<Cell...> /*cells*/, std::index_sequence<Index...> /*columns*/) {
        if constexpr (Who == Caller::schedule && !(Traits::reads_row_stamps && occurrences<Stamp, Cell...> != 0)) {
            unaliased_loop<Cell...>(matched, block, prefetch, selection, column<Cell, Index>(matched, block)...);
        } else {
            plain_loop(block_state(&matched, block, selection),
                       std::array<void*, sizeof...(Cell)>{column<std::remove_const_t<Cell>, Index>(matched, block)...});
        }
    }

    // Compilers honour `restrict` reliably only on a function's parameters, so each column is one. The block's state is
    // made in here, where they can drop what no parameter reads.
    template <class... Cell>
    SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FLATTEN SHOAL_DETAIL_FULL_WIDTH void
    unaliased_loop(const MatchedArchetype& matched, std::size_t block, const Prefetch& prefetch,
                   const RowMask* selection, Cell* __restrict... cells) {
        const std::array<void*, sizeof...(Cell)> columns{const_cast<std::remove_const_t<Cell>*>(cells)...};
        if constexpr (is_const_callable && CheapToCopy<Body>) {
            const Body body = body_;
            visit_rows(body, block_state(&matched, block, selection), prefetch, columns.data(), Places{});
        } else {
            visit_rows(body_, block_state(&matched, block, selection), prefetch, columns.data(), Places{});
        }
    }

    template <std::size_t Count>
    SHOAL_DETAIL_ONE_COPY void plain_loop(const BlockState& state, std::array<void*, Count> columns) {
        visit_rows(body_, state, {}, columns.data(), Places{});
    }

    template <std::size_t... Index>
    void visit_rows(auto& body, BlockState state, const Prefetch& prefetch, void* const* columns,
                    std::index_sequence<Index...> /*parameters*/) {
        if constexpr (takes_commands) {
            state.commands = buffer_of(state.ordinal);
        }
        [[maybe_unused]] const Storage& storage = this->storage();
        const auto with_cursors = [&](auto&&... cursor) {
            const auto call = [&]([[maybe_unused]] std::size_t first, [[maybe_unused]] std::size_t count,
                                  [[maybe_unused]] std::uint64_t skipped) {
                body(as_argument<Args>(
                    announced < ParameterFor<Args>,
                    Who == Caller::each >
                               (as_argument<Args>(
                                    std::get<Index>(parameters_)
                                        .fetch(cursor, RowRange{first, count, columns + Traits::first_columns[Index],
                                                                skipped})),
                                storage, {state.entities.data() + first, count}))...);
            };
            step_through<Traits, Who == Caller::schedule>(state, prefetch, call);
            (std::get<Index>(parameters_).close(cursor), ...);
        };
        with_cursors(std::get<Index>(parameters_).open(BlockContext(state))...);
        if constexpr (takes_commands) {
            note_buffer_size(state);
        }
    }

    // Not std::apply, which is slow to compile.
    template <std::size_t... Index>
    void for_each_parameter(std::index_sequence<Index...> /*parameters*/, [[maybe_unused]] const auto& visit) {
        (visit(std::get<Index>(parameters_)), ...);
    }
    void attach_parameters(SystemContext context) override {
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.attach(context); });
    }
    void begin_parameters(SystemContext context) override {
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.begin(context); });
    }
    void end_parameters(SystemContext context) override {
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.end(context); });
    }
    void finish_parameters(bool succeeded) noexcept override {
        for_each_parameter(Places{}, [&](auto& parameter) { parameter.finish_step(succeeded); });
    }

    Body body_;
    std::tuple<ParameterFor<Args>...> parameters_;
};

/// The body of `each`, or with `HasSince` of `each_since`.
template <class Body, bool HasSince, bool OnConstWorld>
struct EachRoutine final : TypedRoutine<Body, Caller::each> {
    using Base = TypedRoutine<Body, Caller::each>;
    using Base::Base;

    static_assert(!Base::Traits::needs_schedule,
                  "`each` takes no parameter that needs a schedule (Random, Reduce, Outbox, Inbox, SystemState, "
                  "ParallelFor, World&): add the body to a Schedule");
    static_assert(HasSince || !Base::Traits::reads_ticks,
                  "`each` has no last run for changes to be newer than: call `each_since` with a tick from "
                  "`advance_tick`, or add the body to a Schedule");
    static_assert(!OnConstWorld || !Base::Traits::writes,
                  "`each` on a const world can only read: take `const T&`, Res and Lookup<const T>");
    static_assert(Base::returns_nothing, "a body's result would be ignored: make it return void");
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
