// The steps that bind a source. Each finds a list of values for each row.

#include "plan_runner.hpp"

namespace shoal::detail {

/// Fills batches with a row for each value of each list.
class PlanRunner::Expansion {
public:
    Expansion(PlanRunner& plan_runner, const Step& step, const RowBatch& from)
        : plan_runner_(plan_runner), step_(step), from_(from), frame_(plan_runner),
          carried_(from.live & ~slot_bit(step.slot)) {}

    Flow run(const std::invocable<std::size_t> auto& list_of) {
        for (std::size_t row = 0; row < from_.size; ++row) {
            Flow flow = is_settled(row) ? Flow::go : add(row, list_of(row));
            if (flow == Flow::go && plan_runner_.is_spent()) [[unlikely]] {
                flow = flush();
            }
            if (flow != Flow::go) [[unlikely]] {
                plan_runner_.defer_rows(step_, from_, flow == Flow::pause ? row + 1 : from_.size, row + 1);
                return flow;
            }
        }
        return flush();
    }

private:
    [[nodiscard]] bool is_settled(std::size_t row) const noexcept {
        const Nested* nested = plan_runner_.nested_;
        return nested != nullptr && nested->needs_just_one &&
               nested->tallies[from_.column(plan_runner_.slots_.origin)[row]] != 0;
    }

    Flow add(std::size_t row, Indices list) {
        plan_runner_.work_ += 2;
        for (std::size_t done = 0; done < list.size();) {
            const std::size_t count = std::min(list.size() - done, batch_rows - filled_);
            append(row, list.data() + done, count);
            done += count;
            if (filled_ == batch_rows) {
                const Flow flow = flush();
                if (flow == Flow::pause) {
                    plan_runner_.defer_list(step_, from_, row, list, done);
                }
                if (flow != Flow::go || is_settled(row)) {
                    return flow;
                }
            }
        }
        return Flow::go;
    }

    /// The row's other columns are written eight cells at a time, which runs on into cells that are not in use.
    void append(std::size_t row, const std::uint32_t* list, std::size_t count) noexcept {
        static_assert(column_stride >= batch_rows + 8);
        const std::uint32_t* const from = from_.cells + row;
        std::uint32_t* const to = frame_.batch.cells + std::exchange(filled_, filled_ + count);
        for_each_slot(carried_, [=](SourceSlot slot) {
            const std::uint32_t value = from[slot * column_stride];
            for (std::size_t i = 0; i < count; i += 8) {
                std::fill_n(to + (slot * column_stride) + i, 8, value);
            }
        });
        std::copy_n(list, count, to + (step_.slot * column_stride));
    }

    Flow flush() {
        RowBatch& batch = frame_.batch;
        batch.size = std::exchange(filled_, 0);
        batch.live = carried_ | slot_bit(step_.slot);
        return plan_runner_.leave(step_, batch);
    }

    PlanRunner& plan_runner_;
    const Step& step_;
    const RowBatch& from_;
    Frame frame_;

    SlotSet carried_;
    std::size_t filled_ = 0;
};

PlanRunner::Flow PlanRunner::bind_each(const Step& step, RowBatch& batch,
                                       const std::invocable<std::size_t> auto& list_of) {
    if (step.only_counts) {
        return tally_rows(step, batch, [&](std::size_t row) { return list_of(row).size(); });
    }
    return Expansion(*this, step, batch).run(list_of);
}

PlanRunner::Flow PlanRunner::bind_lazily(const Step& step, const RowBatch& batch,
                                         FunctionRef<PartialList(std::size_t, std::size_t)> list_of) {
    if (nested_ == nullptr || !nested_->needs_just_one || nested_->witness != nullptr) {
        return Expansion(*this, step, batch).run([&](std::size_t row) { return list_of(row, SIZE_MAX).indices; });
    }
    std::array<bool, batch_rows> is_whole{};
    Flow flow = Flow::go;
    bool is_any_cut = true;
    for (std::size_t limit = 8; flow == Flow::go && std::exchange(is_any_cut, false); limit *= 8) {
        flow = Expansion(*this, step, batch).run([&](std::size_t row) {
            const PartialList list = is_whole[row] ? PartialList{{}, true} : list_of(row, limit);
            is_whole[row] = list.is_whole;
            is_any_cut = is_any_cut || !list.is_whole;
            return list.indices;
        });
    }
    return flow;
}

PlanRunner::Flow PlanRunner::bind_part(const Step& step, const RowBatch& batch, Indices list) {
    return Expansion(*this, step, batch).run([list](std::size_t) { return list; });
}

PlanRunner::Flow PlanRunner::bind(const Step& step, RowBatch& batch) {
    const Clause& clause = search_.pattern().clauses[step.clause];
    switch (step.action) {
    case Action::follow:
        return follow(step, batch);
    case Action::expand:
        return expand(step, batch);
    case Action::walk:
        return walk(step, batch);
    case Action::find_near:
        return find_near(step, batch);
    case Action::copy:
        std::copy_n(batch.column(first_slot(clause.uses & ~slot_bit(step.slot))), batch.size, batch.column(step.slot));
        batch.live |= slot_bit(step.slot);
        return leave(step, batch);
    default:
        return scan(step, batch);
    }
}

PlanRunner::Flow PlanRunner::scan(const Step& step, RowBatch& batch) {
    if (step.only_counts) {
        const std::size_t count = step.sides.empty()
                                      ? search_.rows(step.clause).size()
                                      : search_.relation(step.sides[0].clause).linked_count(step.sides[0].end);
        return tally_rows(step, batch, [count](std::size_t) { return count; });
    }
    if (step.action == Action::list_blocks || step.action == Action::list_groups) {
        return bind_part(step, batch,
                         step.sides.empty() ? search_.rows(step.clause).blocks()
                                            : search_.links(step.sides[0]).groups());
    }
    std::array<std::uint32_t, std::max<std::size_t>(block_rows, SortedLinkView::group_size)> found;
    const std::uint32_t* parts = batch.column(step.slot);
    const SortedLinkView links = step.sides.empty() ? SortedLinkView() : search_.links(step.sides[0]);
    return Expansion(*this, step, batch).run([&](std::size_t row) {
        if (step.sides.empty()) {
            return Indices(found.data(), search_.rows(step.clause).list(parts[row], found.data()));
        }
        work_ += SortedLinkView::group_size;
        std::size_t count = 0;
        for (std::uint32_t i = 0; i < SortedLinkView::group_size; ++i) {
            found[count] = (parts[row] * SortedLinkView::group_size) + i;
            count += links.of(found[count]).empty() ? 0 : 1;
        }
        return Indices(found.data(), count);
    });
}

PlanRunner::Flow PlanRunner::follow(const Step& step, RowBatch& batch) {
    const LinkSide side = step.sides[0];
    std::uint32_t* targets = batch.column(step.slot);
    batch.live |= slot_bit(step.slot);
    if (!search_.links(side).follow({batch.column(side.from), batch.size}, batch.is_scattered(side.from), targets)) {
        keep_if(batch, [targets](std::size_t row) { return targets[row] != not_found; });
    }
    return leave(step, batch);
}

PlanRunner::Flow PlanRunner::expand(const Step& step, RowBatch& batch) {
    if (step.sides.size() == 1) {
        return bind_each(step, batch,
                         [links = search_.links(step.sides[0]),
                          from = batch.column(step.sides[0].from)](std::size_t row) { return links.of(from[row]); });
    }
    std::vector<SortedLinkView> links;
    std::ranges::transform(step.sides, std::back_inserter(links),
                           [this](LinkSide side) { return search_.links(side); });
    std::vector<Indices> lists(links.size());
    Buffer<std::uint32_t> room;
    return bind_each(step, batch, [&](std::size_t row) {
        for (std::size_t i = 0; i < lists.size(); ++i) {
            lists[i] = links[i].of(batch.column(step.sides[i].from)[row]);
        }
        return intersector_.intersect(lists, room, work_);
    });
}

PlanRunner::Flow PlanRunner::find_near(const Step& step, RowBatch& batch) {
    Buffer<std::uint32_t> found;
    const std::uint32_t* centres = batch.column(search_.pattern().clauses[step.clause].slots[0]);
    const auto list_of = [&](std::size_t row, std::size_t limit) {
        return near_list(step, centres[row], limit, found);
    };
    if (step.only_counts) {
        return tally_rows(step, batch,
                          [&](std::size_t row) { return list_of(row, step.weighs ? SIZE_MAX : 1).indices.size(); });
    }
    return bind_lazily(step, batch, list_of);
}

/// Sorted, so that the order doesn't depend on when the index was last rebuilt.
PartialList PlanRunner::near_list(const Step& step, std::uint32_t centre, std::size_t limit,
                                  Buffer<std::uint32_t>& found) {
    // Each lookup has a fixed cost, so cutting an ordinary list short would lose more than it could save.
    const std::size_t most = std::max<std::size_t>(limit, 64);
    found.clear();
    search_.index(step.clause)
        .find(search_.entities().entity_at(centre), search_.pattern().clauses[step.clause].term->radius, most, found);
    std::ranges::sort(found);
    work_ += 100 + (16 * found.size());
    return {found, found.size() < most};
}

} // namespace shoal::detail
