#pragma once

// From a body's parameter list to the `Parameter` of each, and to the form of the loop around it.

#include <shoal/kernel/detail/iteration/row_parameters.hpp>
#include <shoal/kernel/detail/iteration/sparse_parameter.hpp>
#include <shoal/kernel/parameter.hpp>

#include <algorithm>
#include <type_traits>

namespace shoal::detail {

template <class Result, bool Noexcept, class... Args>
TypeList<Args...> argument_list(Result (*)(Args...) noexcept(Noexcept));
template <class Result, class Class, bool Noexcept, class... Args>
TypeList<Args...> argument_list(Result (Class::*)(Args...) noexcept(Noexcept));
template <class Result, class Class, bool Noexcept, class... Args>
TypeList<Args...> argument_list(Result (Class::*)(Args...) const noexcept(Noexcept));

template <class Body>
concept FunctionPointer = requires(Body body) { argument_list(body); } && std::is_pointer_v<Body>;

template <class Body>
concept FunctionObject = requires { argument_list(&Body::operator()); };

template <class Body>
concept SpelledOut = FunctionPointer<Body> || FunctionObject<Body>;

template <class Body>
auto arguments_of() {
    static_assert(SpelledOut<Body>, "a body's parameters declare what it touches, so it can't have an `auto` parameter "
                                    "or overloads: spell out each type, as in `Position&` or `Lanes<Position>&`");
    if constexpr (FunctionPointer<Body>) {
        return decltype(argument_list(Body{})){};
    } else if constexpr (FunctionObject<Body>) {
        return decltype(argument_list(&Body::operator())){};
    } else {
        return TypeList<>{};
    }
}

template <class Arg>
concept HasParameter = requires { sizeof(Parameter<Arg>); };

template <class Arg>
auto parameter_for() {
    using Plain = std::remove_cvref_t<Arg>;
    static_assert(!std::is_rvalue_reference_v<Arg>, "a body can't take an rvalue reference: take `T&` or `const T&`");
    if constexpr (HasParameter<Arg>) {
        return std::type_identity<Parameter<Arg>>{};
    } else if constexpr (HasParameter<Plain>) {
        return std::type_identity<Parameter<Plain>>{};
    } else if constexpr (std::is_pointer_v<Plain>) {
        return std::type_identity<RowParameter<std::remove_pointer_t<Plain>, true>>{};
    } else if constexpr (std::is_reference_v<Arg>) {
        return std::type_identity<RowParameter<std::remove_reference_t<Arg>, false>>{};
    } else {
        return std::type_identity<RowParameter<const Plain, false>>{};
    }
}

/// It takes a component's columns as they lie in an archetype, or in a sparse set.
template <class Arg>
using ColumnwiseParameterFor = typename decltype(parameter_for<Arg>())::type;

/// For rows in storage order, in which a sparse component must be looked up.
template <class Arg>
using ParameterFor = typename SparseIfNeeded<ColumnwiseParameterFor<Arg>>::type;

template <class P>
concept RequiresSparseRow = OverSparseColumns<P> && P::detail_selects_rows && P::detail_forms != chunk_form;

/// Whether a body with these parameters needs nothing but one sparse component, and can't tell in which order it gets
/// the rows. It then runs over that component's set as over an archetype.
template <class... Parameters>
inline constexpr bool can_walk_sparse_set =
    (0 + ... + (RequiresSparseRow<Parameters> ? 1 : 0)) == 1 &&
    ((RequiresSparseRow<Parameters> || Parameters::detail_is_order_free) && ...);

/// A parameter that inherits the empty `begin`, `end` and `finish_step`, so they need not be called.
template <class P>
concept WithoutPhases = std::same_as<decltype(&P::begin), decltype(&ParameterBase::begin)> &&
                        std::same_as<decltype(&P::end), decltype(&ParameterBase::end)> &&
                        std::same_as<decltype(&P::finish_step), decltype(&ParameterBase::finish_step)>;

template <class... Parameters>
struct Signature {
    static constexpr bool has_phases = !(WithoutPhases<Parameters> && ...);
    static constexpr bool visits_rows = (Parameters::visits_rows || ...);
    static constexpr bool visits_cells = (Parameters::detail_visits_cells || ...);
    static constexpr bool takes_turns = (Parameters::detail_orders_turns || ...);
    static constexpr bool writes = (Parameters::writes || ...);
    static constexpr bool needs_schedule = (Parameters::detail_needs_schedule || ...);
    static constexpr bool reads_ticks = (Parameters::detail_reads_ticks || ...);
    static constexpr bool selects_rows = (Parameters::detail_selects_rows || ...);
    static constexpr bool is_scattered = (Parameters::detail_is_scattered || ...);
    /// A parameter reads the row's stamps, which a `Mut` may be storing through its own column.
    static constexpr bool reads_row_stamps =
        ((Parameters::detail_reads_ticks && Parameters::detail_forms == row_form) || ...);
    static constexpr unsigned forms = ((row_form | lanes_form | chunk_form) & ... & Parameters::detail_forms);
    /// The row form, unless a parameter insists on another.
    static constexpr unsigned form = forms & (~forms + 1);
    static constexpr std::size_t lane_count = std::max({std::size_t{1}, Parameters::detail_lane_count...});
    using ColumnTypes = decltype((TypeList<>{} + ... + typename Parameters::DetailColumns{}));

    static_assert(!visits_cells || !visits_rows,
                  "a body runs over a grid's cells or over entities, and not both: an entity reads a field through "
                  "Res, and adds to it through DepositInto");
    static_assert(!takes_turns || (forms & row_form) != 0,
                  "InRandomOrder runs one row at a time: take components as `T&` or `const T&`");
    static_assert(forms != 0, "these parameters fit no one form of body: take components all as rows (`T&`), all as "
                              "`Lanes<T>` or all as `Columns<T>`; the lanes form takes no Entity, Commands, Outbox, "
                              "Inbox, Lookup or TicksOf, and draws from RandomLanes");
    static_assert(((Parameters::detail_lane_count == 0 || Parameters::detail_lane_count == lane_count) && ...),
                  "the lanes form needs fields of one width across the system: split it in two, or write it in row "
                  "or chunk form");
    static_assert(form != lanes_form || visits_rows, "the lanes form needs rows: add a `Lanes<T>` parameter");

    /// Where each parameter's columns start among all of them.
    static constexpr auto first_columns = [] {
        std::array<std::size_t, sizeof...(Parameters) + 1> starts{};
        [[maybe_unused]] std::size_t index = 0;
        ((starts[index + 1] = starts[index] + Parameters::DetailColumns::size, ++index), ...);
        return starts;
    }();
};

/// Turns what `fetch` returned, which lives until the body's call ends, into the argument.
template <class Arg = void, class Fetched>
decltype(auto) as_argument(Fetched&& fetched) noexcept {
    if constexpr (requires { fetched.staged_argument(); }) {
        return fetched.staged_argument();
    } else if constexpr (std::is_reference_v<Arg>) {
        Fetched& lvalue = fetched;
        return lvalue;
    } else {
        return std::forward<Fetched>(fetched);
    }
}

} // namespace shoal::detail
