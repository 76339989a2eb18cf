#pragma once

#include <shoal/kernel/detail/support/isa.hpp>
#include <shoal/kernel/detail/support/wide_sum.hpp>
#include <shoal/kernel/parameter.hpp>

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <vector>

namespace shoal {

/// A parallel loop over an index range, on the schedule's threads. The range is cut by its length alone.
class ParallelFor {
public:
    /// Calls `body(i)` for each i below `count`. No call may write what another reads or writes.
    template <std::invocable<std::size_t> Body, class = detail::Isa>
    void operator()(std::size_t count, const Body& body) const {
        run(count, [&body](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                body(i);
            }
        });
    }

    /// The sum of `term(i)` for each i below `count`, with the same bits on any number of threads. Throws if its type
    /// can't hold it.
    template <std::invocable<std::size_t> Term, class = detail::Isa,
              class Sum = std::remove_cvref_t<std::invoke_result_t<const Term&, std::size_t>>>
        requires(!std::same_as<Sum, bool>) && requires(Sum sum) { sum += sum; }
    [[nodiscard]] Sum sum(std::size_t count, const Term& term) const {
        std::vector<detail::WideSum<Sum>> parts(detail::divide_up(count, piece_size(count)));
        run(count, [&](std::size_t first, std::size_t last) {
            detail::WideSum<Sum> part{};
            for (std::size_t i = first; i < last; ++i) {
                part.add(term(i));
            }
            parts[first / piece_size(count)] = part;
        });
        detail::WideSum<Sum> total{};
        for (const detail::WideSum<Sum>& part : parts) {
            total.add_sum(part);
        }
        return detail::checked_result(total, [] { return "the sum of a parallel loop"; });
    }

    /// For `World::sort_rows` and `SpatialHash`.
    [[nodiscard]] const LoopRunner& runner() const noexcept { return *runner_; }

private:
    friend Parameter<ParallelFor>;

    ParallelFor(const LoopRunner& runner, detail::BlockState& block) noexcept : runner_(&runner), block_(&block) {}

    /// Short ranges are cut to single indices, which may each be a lot of work.
    static constexpr std::size_t piece_size(std::size_t count) noexcept {
        return std::clamp<std::size_t>(count / 256, 1, 4096);
    }
    void run(std::size_t count, detail::FunctionRef<void(std::size_t, std::size_t)> piece) const;

    const LoopRunner* runner_;
    detail::BlockState* block_;
};

template <>
struct Parameter<ParallelFor> : ParameterBase {
    static constexpr bool detail_needs_schedule = true;

    static void declare(SystemAccess access) { access.detail_uses().takes_parallel_loop = true; }
    void attach(SystemContext context) noexcept { runner_ = &context.runner(); }
    [[nodiscard]] ParallelFor open(BlockContext block) const noexcept { return {*runner_, block.detail_state()}; }
    static ParallelFor fetch(ParallelFor loop, RowRange /*rows*/) noexcept { return loop; }

private:
    const LoopRunner* runner_ = nullptr;
};

} // namespace shoal
