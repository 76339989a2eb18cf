#include "prefetch_plan.hpp"

#include "types/type_registry.hpp"

#include <algorithm>

namespace shoal::detail {
namespace {

/// A system may read only a corner of a wider component.
constexpr std::size_t widest_prefetched_cell = 64;

struct Style {
    /// The hardware's own prefetcher follows each run of lines, so a few runs side by side keep more loads in flight
    /// than one. A run per column is more than it can follow, and is slower than none.
    std::size_t interleaved_runs = 3;
    /// How many blocks ahead to fetch. With a lead of one, most processors would need the last lines before they came.
    std::size_t far_lead = 3;
};

Style style_for_this_processor() noexcept {
#ifdef __x86_64__
    __builtin_cpu_init();
    // With a lead of one, both hops ask for the same line. Frames take 3 to 12% less time than with the usual style.
    if (__builtin_cpu_is("znver1")) {
        return {.interleaved_runs = 2, .far_lead = 1};
    }
    if (__builtin_cpu_is("znver3")) {
        return {.far_lead = 1};
    }
#endif
    return {};
}

/// Unless two blocks fit, bringing in the next would push out the present one.
constexpr std::size_t first_level_cache = std::size_t{32} << 10U;

} // namespace

void PrefetchPlan::add_column(const Column& column) {
    if (column.offset > UINT32_MAX / 2 || column.size > widest_prefetched_cell) {
        return;
    }
    for (std::size_t bytes = 0; bytes < column.size * block_rows; bytes += prefetched_pair) {
        pairs_.push_back(static_cast<std::uint32_t>(column.offset + bytes));
    }
}

void PrefetchPlan::add_turn(const Uses& uses, const Archetype& archetype, const TypeRegistry& types) {
    ++turns_;
    for (const Use& use : uses.list) {
        const TypeId component = use.scope == Scope::row && !use.only_ticks ? types.find(*use.type) : not_found;
        for (const Column& column : archetype.columns()) {
            if (column.component == component &&
                (column.stamps == Detect::nothing || (column.stamps == Detect::changed && use.writes))) {
                add_column(column);
            }
        }
    }
}

std::size_t PrefetchPlan::share_out() {
    std::vector<std::uint32_t> touched = std::move(pairs_);
    std::ranges::sort(touched);
    touched.erase(std::ranges::unique(touched).begin(), touched.end());

    const auto [interleaved_runs, far_lead] = style_for_this_processor();
    far_lead_ = far_lead;
    pairs_per_strip_ = divide_up(touched.size(), turns_ * strips_per_block);
    pairs_.assign(pairs_per_strip_ * turns_ * strips_per_block, 0);
    const std::size_t run_length = divide_up(touched.size(), interleaved_runs);
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
        // Slots left over by the rounding repeat the last pair.
        const std::size_t step = std::min(i / interleaved_runs, run_length - 1);
        pairs_[i] = touched[std::min(((i % interleaved_runs) * run_length) + step, touched.size() - 1)];
    }
    const std::size_t bytes = touched.size() * prefetched_pair;
    near_lead_ = 2 * bytes <= first_level_cache ? 1 : 0;
    return bytes;
}

} // namespace shoal::detail
