#include "plan_runner.hpp"

namespace shoal::detail {

PlanRunner::Frame::Frame(PlanRunner& plan_runner) : batch{nullptr}, plan_runner_(plan_runner) {
    if (plan_runner.frames_in_use_ == plan_runner.frames_.size()) {
        plan_runner.frames_.push_back(allocate_owned(plan_runner.slots_.count * column_stride * sizeof(std::uint32_t)));
    }
    batch.cells = reinterpret_cast<std::uint32_t*>(plan_runner.frames_[plan_runner.frames_in_use_++].get());
}

bool PlanRunner::start(const Chain& plan, const Pins& pins, std::vector<SearchTask>& rest) {
    rest_ = &rest;
    budget_ = work_at_start;
    Frame frame(*this);
    frame.batch.live = pins.slots;
    frame.batch.size = 1;
    for_each_slot(pins.slots, [&](SourceSlot slot) { *frame.batch.column(slot) = pins.entities[slot].index; });
    return end_task(enter(plan.steps.front(), frame.batch));
}

bool PlanRunner::resume(const SearchTask& task, std::vector<SearchTask>& rest) {
    rest_ = &rest;
    task_ = &task;
    Frame frame(*this);
    task.load(frame.batch);
    return end_task(task.list.empty() ? enter(*task.step, frame.batch) : bind_part(*task.step, frame.batch, task.list));
}

void PlanRunner::check_deadline() {
    if (SearchClock::now() > search_.deadline) {
        throw PastDeadline();
    }
    work_at_clock_check_ = work_ + work_per_task;
}

/// Returns the path cache to its pool. A task that throws never gets here, so no half-filled cache is reused.
bool PlanRunner::end_task(Flow flow) {
    if (path_cache_) {
        path_caches_.give_back(std::move(path_cache_));
    }
    return flow != Flow::stop;
}

PlanRunner::Flow PlanRunner::enter(const Step& step, RowBatch& batch) {
    work_ += batch.size + 16;
    switch (step.action) {
    case Action::fork:
        return fork(step, batch);
    case Action::merge:
        return leave(step, batch);
    case Action::blank:
        for_each_slot(step.slots, [&](SourceSlot slot) { std::fill_n(batch.column(slot), batch.size, not_found); });
        batch.live |= step.slots;
        return leave(step, batch);
    case Action::finish:
        return finish(batch);
    default:
        return step.action <= Action::copy ? bind(step, batch) : check(step, batch);
    }
}

PlanRunner::Flow PlanRunner::leave(const Step& step, RowBatch& batch) {
    if (rows_by_step_ != nullptr) [[unlikely]] {
        (*rows_by_step_)[&step] += batch.size;
    }
    const Flow flow = batch.size != 0 ? enter(*(&step + step.next), batch) : Flow::go;
    return flow == Flow::go && is_spent() ? Flow::pause : flow;
}

PlanRunner::Flow PlanRunner::fork(const Step& step, const RowBatch& batch) {
    Frame frame(*this);
    Flow flow = Flow::go;
    for (const std::size_t offset : step.branches) {
        const Step& branch = *(&step + offset);
        if (flow == Flow::go) {
            frame.batch.copy(batch, 0, batch.size, batch.live);
            flow = enter(branch, frame.batch);
        } else if (flow == Flow::pause) {
            defer_rows(branch, batch, 0, 2 * batch.size);
        }
    }
    return flow;
}

PlanRunner::Flow PlanRunner::finish(const RowBatch& batch) {
    if (nested_ == nullptr) {
        if (!batch.has(slots_.weight)) {
            return sink_.take({batch.cells, batch.size}) ? Flow::go : Flow::stop;
        }
        // Only a count or a test for any tuple has weights, and those read no cell.
        std::uint64_t tuples = 0;
        for (std::size_t row = 0; row < batch.size; ++row) {
            tuples = checked_sum(tuples, batch.weight(slots_, row));
        }
        return sink_.take({nullptr, tuples}) ? Flow::go : Flow::stop;
    }
    if (const RowBatch* witness = nested_->witness) {
        bool is_same = true;
        for_each_slot(nested_->witness_slots, [&](SourceSlot slot) {
            is_same = is_same && *batch.column(slot) == witness->column(slot)[nested_->witness_row];
        });
        *nested_->tallies = is_same ? 1 : 0;
        return Flow::stop;
    }
    const std::uint32_t* origins = batch.column(slots_.origin);
    for (std::size_t row = 0; row < batch.size; ++row) {
        std::uint64_t& tally = nested_->tallies[origins[row]];
        tally = nested_->needs_just_one ? 1 : checked_sum(tally, batch.weight(slots_, row));
    }
    return Flow::go;
}

void PlanRunner::defer_rows(const Step& step, const RowBatch& batch, std::size_t first, std::size_t done) {
    if (first < batch.size) {
        add_in_parts(make_task(&step, batch, first, batch.size), per_task(done), *rest_);
    }
}

void PlanRunner::defer_list(const Step& step, const RowBatch& batch, std::size_t row, Indices list, std::size_t done) {
    if (done == list.size()) {
        return;
    }
    SearchTask task = make_task(&step, batch, row, row + 1);
    if (task_ != nullptr && list.data() == task_->list.data()) {
        task.list_memory = task_->list_memory;
        task.list = list.subspan(done);
    } else {
        task.list_memory =
            std::make_shared<Buffer<std::uint32_t>>(list.begin() + static_cast<std::ptrdiff_t>(done), list.end());
        task.list = *task.list_memory;
    }
    add_in_parts(task, per_task(done), *rest_);
}

PlanRunner::Flow PlanRunner::tally_in_slices(const Step& step, RowBatch& batch, std::size_t longest_slice,
                                             FunctionRef<void(std::size_t, std::span<std::uint64_t>)> tally) {
    std::array<std::uint64_t, batch_rows> tallies;
    std::size_t done = 0;
    for (std::size_t slice = 1; done < batch.size && (done == 0 || !is_spent());
         slice = std::min(4 * slice, longest_slice)) {
        const std::span part = std::span(tallies).subspan(done, std::min(slice, batch.size - done));
        tally(done, part);
        done += part.size();
    }
    // The batch is about to be changed, but what later steps leave undone comes first.
    std::vector<SearchTask> later;
    if (done < batch.size) {
        add_in_parts(make_task(&step, batch, done, batch.size), per_task(done), later);
    }
    batch.size = done;
    if (step.weighs) {
        for (std::size_t row = 0; row < done; ++row) {
            batch.set_weight(slots_, row, checked_product(batch.weight(slots_, row), tallies[row]));
        }
        batch.live |= slot_bit(slots_.weight) | slot_bit(slots_.weight + 1);
    }
    keep_if(batch, [&](std::size_t row) { return tallies[row] != 0; });
    const Flow flow = leave(step, batch);
    std::ranges::move(later, std::back_inserter(*rest_));
    return flow;
}

} // namespace shoal::detail
