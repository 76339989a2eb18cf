#pragma once

#include <shoal/kernel/detail/iteration/signature.hpp>

#include <type_traits>

namespace shoal::detail {

/// Makes a body of a run condition, so that its parameters are fetched as a system's are.
template <class Condition, class Arguments = decltype(arguments_of<Condition>())>
struct ConditionBody;

template <class Condition, class... Args>
struct ConditionBody<Condition, TypeList<Args...>> {
    using Traits = Signature<ParameterFor<Args>...>;
    static_assert(!Traits::visits_rows && !Traits::visits_cells && !Traits::writes && !Traits::needs_schedule,
                  "a run condition only reads, and visits no rows: give it Res, TicksOf<Res<T>>, Removals, "
                  "Lookup<const T>, const World& or nothing");
    static_assert(std::is_invocable_r_v<bool, Condition&, Args&...>, "a run condition must return bool");

    Condition condition;
    bool* verdict;

    void operator()(Args... args) { *verdict = condition(args...); }
};

} // namespace shoal::detail
