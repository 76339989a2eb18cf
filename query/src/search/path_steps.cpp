// The steps that follow paths. A row first walks a short way by itself, which is all that most relations need. Longer
// paths overlap, so rows share what is known of those.

#include "plan_runner.hpp"

namespace shoal::detail {
namespace {

/// In entities left and links followed.
constexpr std::size_t short_walk = 64;

bool includes_start(const Pattern& pattern, const Step& step) noexcept {
    return pattern.clauses[step.clause].term->kind == TermKind::path_or_same;
}

} // namespace

PlanRunner::Flow PlanRunner::walk(const Step& step, RowBatch& batch) {
    Walk walk(search_.links(step.sides[0]), includes_start(search_.pattern(), step));
    const std::uint32_t* starts = batch.column(step.sides[0].from);
    if (step.only_counts) {
        return tally_rows(step, batch, [&](std::size_t row) {
            const PartialList nearby = walk.list(starts[row], short_walk, work_);
            return nearby.is_whole || !step.weighs ? nearby.indices.size()
                                                   : ends_from(step, starts[row]).count(starts[row], work_);
        });
    }
    if (step.weighs) {
        batch.add_weights(slots_);
    }
    return bind_lazily(step, batch, [&](std::size_t row, std::size_t limit) {
        const PartialList nearby = walk.list(starts[row], step.end_test ? short_walk : limit, work_);
        if (nearby.is_whole || !step.end_test) {
            return nearby;
        }
        PathEnds& ends = ends_from(step, starts[row]);
        if (step.weighs) {
            batch.set_weight(slots_, row, checked_product(batch.weight(slots_, row), ends.count(starts[row], work_)));
        }
        return ends.list(starts[row], step.weighs ? 1 : limit, work_);
    });
}

PathEnds& PlanRunner::ends_from(const Step& step, std::uint32_t start) {
    const LinkSide side = step.sides[0];
    const bool never_rejoins = search_.relation(side.clause).is_exclusive();
    PathEnds& ends =
        path_cache()
            .ends.try_emplace(&step, search_.links(side), includes_start(search_.pattern(), step), never_rejoins)
            .first->second;
    ends.explore(start, [&](Indices entities, std::span<std::uint64_t> passes) { test_ends(step, entities, passes); });
    return ends;
}

/// Which task comes to an entity first depends on the threads, so nothing of this is counted.
void PlanRunner::test_ends(const Step& step, Indices entities, std::span<std::uint64_t> passes) {
    if (!step.end_test) {
        std::ranges::fill(passes, 1);
        return;
    }
    Frame frame(*this);
    frame.batch.live = slot_bit(step.slot);
    frame.batch.size = entities.size();
    std::ranges::copy(entities, frame.batch.column(step.slot));
    const std::size_t work = work_;
    RowsByStep* const rows_by_step = std::exchange(rows_by_step_, nullptr);
    run_nested(step.end_test->steps.front(), frame.batch, 0, passes);
    rows_by_step_ = rows_by_step;
    work_ = work;
}

PlanRunner::Flow PlanRunner::check_path(const Step& step, RowBatch& batch) {
    // What a long path really costs depends on the cache, and so on the threads.
    constexpr std::size_t work_per_long_path = 1000;
    const Clause& clause = search_.pattern().clauses[step.clause];
    const std::array ends{batch.column(clause.slots.front()), batch.column(clause.slots.back())};
    const LinkEnd end = step.sides[0].end;
    Walk walk(search_.links(step.sides[0]), includes_start(search_.pattern(), step));
    return tally_rows(step, batch, [&](std::size_t row) {
        if (const std::optional<bool> answer =
                walk.reaches(ends[end][row], ends[opposite(end)][row], short_walk, work_)) {
            return *answer;
        }
        work_ += work_per_long_path;
        return path_cache()
            .reachability.try_emplace(&clause.relation(), search_.relation(step.clause), search_.runner())
            .first->second.reaches(ends[as_source][row], ends[as_target][row]);
    });
}

PathCache& PlanRunner::path_cache() {
    if (!path_cache_) {
        path_cache_ = path_caches_.take();
    }
    return *path_cache_;
}

} // namespace shoal::detail
