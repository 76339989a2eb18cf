#include "preview.hpp"

#include "driver.hpp"
#include "planning/explain.hpp"
#include "sinks.hpp"

namespace shoal::detail {
namespace {

/// Returns whether it came to the end.
bool drive_for(std::chrono::duration<double> limit, Search& search, Goal goal, const SinkFactory& sinks) {
    search.deadline = SearchClock::now() + std::chrono::duration_cast<SearchClock::duration>(limit);
    try {
        drive(search, search.plan(0, goal), {}, sinks);
        return true;
    } catch (const PastDeadline&) {
        return false;
    }
}

} // namespace

QueryPreview preview(const Query<>& query, const World& world, std::chrono::duration<double> limit,
                     FunctionRef<void(std::span<const std::span<const std::uint32_t>>)> visit) {
    const CompiledQuery& compiled = query.detail_compiled();
    if (!compiled.ticks.empty() || !compiled.indices.empty() || compiled.pattern.always_pinned != 0) {
        throw Error("Added, Changed, Pinned and nearness work only in a program: leave that term out");
    }
    QueryPreview found;
    std::vector<std::span<const std::uint32_t>> columns(compiled.results.size());
    const auto take = [&](Tuples tuples) {
        std::ranges::transform(compiled.results, columns.begin(),
                               [&](ResultSlots slots) { return std::span(tuples.column(slots.first), tuples.size); });
        visit(columns);
        found.count += tuples.size;
        return true;
    };
    std::uint64_t counted = 0;
    const auto visiting = [&](bool) -> std::unique_ptr<TupleSink> { return std::make_unique<VisitingSink>(take); };
    const auto counting = [&](bool) -> std::unique_ptr<TupleSink> {
        return std::make_unique<CountingSink>(counted, false);
    };

    RunState state;
    state.storage = &storage_of(world);
    state.runner = &serial_runner();
    RowView(*state.storage).while_frozen([&] {
        Search search(compiled, SystemContext(state));
        RowsByStep rows;
        found.has_visited_all = drive_for(limit / 2, search, Goal::tuples, {visiting, false, &rows});
        found.plan = show_plan(search.pattern(), search.plan(0, Goal::tuples), rows);
        found.is_count_exact = found.has_visited_all || drive_for(limit / 2, search, Goal::count, {counting});
    });
    found.count = std::max(found.count, counted);
    return found;
}

std::vector<std::vector<ComponentType>> components_by_source(const Query<>& query) {
    const Pattern& pattern = query.detail_compiled().pattern;
    std::vector<std::vector<ComponentType>> components;
    for (const SourceSlot slot : pattern.columns) {
        std::vector<ComponentType>& types = components.emplace_back();
        for (const Clause& clause : pattern.clauses) {
            if (clause.kind == ClauseKind::filter && clause.slots.front() == slot) {
                std::ranges::for_each(clause.filter.required, [&](const TypeInfo* type) { types.emplace_back(*type); });
            }
        }
    }
    return components;
}

} // namespace shoal::detail
