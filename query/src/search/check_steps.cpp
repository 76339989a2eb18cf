// The steps that keep some of their rows.

#include "plan_runner.hpp"

#include <numeric>

namespace shoal::detail {
namespace {

constexpr std::size_t most_cached_slots = 65'536;

} // namespace

PlanRunner::Flow PlanRunner::check(const Step& step, RowBatch& batch) {
    if (step.action >= Action::check_none) {
        return check_nested(step, batch);
    }
    const Clause& clause = search_.pattern().clauses[step.clause];
    if (step.action == Action::check_test || step.action == Action::check_near) {
        return step.action == Action::check_test ? check_test(step, batch) : check_near(step, batch);
    }
    const bool is_reversed = !step.sides.empty() && step.sides[0].end == as_target;
    const std::uint32_t* near = batch.column(is_reversed ? clause.slots.back() : clause.slots.front());
    const std::uint32_t* far = batch.column(is_reversed ? clause.slots.front() : clause.slots.back());
    const SortedLinkView links = step.sides.empty() ? SortedLinkView() : search_.links(step.sides[0]);
    switch (step.action) {
    case Action::check_filter:
        if (const EntityTable& entities = search_.entities();
            entities.slot_count() > most_cached_slots && batch.is_scattered(clause.slots.front())) {
            std::for_each_n(near, batch.size,
                            [slots = entities.view()](std::uint32_t index) { slots.prefetch(index); });
        }
        keep_if(batch, [near, &rows = search_.rows(step.clause), &entities = search_.entities()](std::size_t row) {
            return rows.has(entities.location_at(near[row]));
        });
        break;
    case Action::check_linked:
        keep_if(batch, [=](std::size_t row) { return !links.of(near[row]).empty(); });
        break;
    case Action::check_link:
        keep_if(batch, [=](std::size_t row) { return links.may_link(near[row], far[row]); });
        keep_if(batch, [=](std::size_t row) { return contains(links.of(near[row]), far[row]); });
        break;
    case Action::check_path:
        return check_path(step, batch);
    default:
        static_assert(Outcomes::less == 1 && Outcomes::equal == 2 && Outcomes::greater == 4);
        keep_if(batch, [=, outcomes = clause.term->outcomes](std::size_t row) {
            return ((outcomes >> ((near[row] >= far[row] ? 1U : 0U) + (near[row] > far[row] ? 1U : 0U))) & 1U) != 0;
        });
    }
    return leave(step, batch);
}

PlanRunner::Flow PlanRunner::check_test(const Step& step, RowBatch& batch) {
    const Clause& clause = search_.pattern().clauses[step.clause];
    SmallVector<const std::uint32_t*, 4> columns;
    std::ranges::transform(clause.slots, std::back_inserter(columns),
                           [&](SourceSlot slot) { return batch.column(slot); });
    std::array<bool, batch_rows> passes;
    clause.term->test(search_.storage(), columns, std::span(passes).first(batch.size));
    work_ += 8 * batch.size;
    keep_if(batch, [&](std::size_t row) { return passes[row]; });
    return leave(step, batch);
}

/// It asks the index, so that a pair at the very edge gets the answer that `find_near` would give.
PlanRunner::Flow PlanRunner::check_near(const Step& step, RowBatch& batch) {
    const Clause& clause = search_.pattern().clauses[step.clause];
    Buffer<std::uint32_t> found;
    std::uint32_t centre = not_found;
    return tally_rows(step, batch, [&](std::size_t row) {
        if (const std::uint32_t next = batch.column(clause.slots[0])[row]; next != centre) {
            near_list(step, centre = next, SIZE_MAX, found);
        }
        return std::ranges::binary_search(found, batch.column(clause.slots[1])[row]);
    });
}

PlanRunner::Flow PlanRunner::check_nested(const Step& step, RowBatch& batch) {
    // Which witness comes first must not depend on the other rows of a batch.
    const std::size_t longest_slice = step.action == Action::check_first_witness ? 1 : 128;
    return tally_in_slices(step, batch, longest_slice, [&](std::size_t first, std::span<std::uint64_t> tallies) {
        run_nested(step, batch, first, tallies);
        for (std::uint64_t& tally : tallies) {
            if (step.action == Action::check_none) {
                tally = tally == 0 ? 1 : 0;
            } else if (step.action == Action::multiply && step.clause != not_found) {
                tally = std::max<std::uint64_t>(tally, 1);
            }
        }
    });
}

void PlanRunner::run_nested(const Step& step, const RowBatch& batch, std::size_t first,
                            std::span<std::uint64_t> tallies) {
    std::ranges::fill(tallies, 0);
    const Nested nested{tallies.data(), step.action != Action::multiply,
                        step.action == Action::check_first_witness ? &batch : nullptr, first, step.slots};
    const Nested* const outer = std::exchange(nested_, &nested);
    Frame frame(*this);
    for (const SharedChain& chain : step.chains) {
        RowBatch& rows = frame.batch;
        rows.copy(batch, first, first + tallies.size(), slot_bit(slots_.origin) - 1);
        std::iota(rows.column(slots_.origin), rows.column(slots_.origin) + rows.size, 0);
        rows.live |= slot_bit(slots_.origin);
        keep_if(rows, [&](std::size_t row) { return tallies[row] == 0; });
        if (rows.size != 0) {
            enter(chain->steps.front(), rows);
        }
    }
    nested_ = outer;
}

} // namespace shoal::detail
