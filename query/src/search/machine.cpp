#include "machine.hpp"

namespace shoal::detail {

Machine::Frame::Frame(Machine& machine) : batch{nullptr}, machine_(machine) {
    if (machine.frames_in_use_ == machine.frames_.size()) {
        reserve_more(machine.frames_, 8);
        machine.frames_.emplace_back(allocate(machine.slots_.count * column_stride * sizeof(std::uint32_t)));
    }
    batch.cells = reinterpret_cast<std::uint32_t*>(machine.frames_[machine.frames_in_use_++].get());
}

bool Machine::start(const Chain& plan, const Pins& pins, std::vector<Piece>& rest) {
    rest_ = &rest;
    budget_ = work_at_start;
    Frame frame(*this);
    frame.batch.live = pins.slots;
    frame.batch.size = 1;
    for_each_slot(pins.slots, [&](SourceSlot slot) { *frame.batch.column(slot) = pins.entities[slot].index; });
    return end_piece(enter(plan.steps.front(), frame.batch));
}

bool Machine::resume(const Piece& piece, std::vector<Piece>& rest) {
    rest_ = &rest;
    piece_ = &piece;
    Frame frame(*this);
    piece.load(frame.batch);
    return end_piece(piece.list.empty() ? enter(*piece.step, frame.batch)
                                        : bind_part(*piece.step, frame.batch, piece.list));
}

/// A piece that throws never gets here, and so passes on no cache that is half filled.
bool Machine::end_piece(Flow flow) {
    if (path_cache_) {
        path_caches_.give_back(std::move(path_cache_));
    }
    return flow != Flow::stop;
}

Machine::Flow Machine::enter(const Step& step, Batch& batch) {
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

Machine::Flow Machine::leave(const Step& step, Batch& batch) {
    if (rows_by_step_ != nullptr) [[unlikely]] {
        (*rows_by_step_)[&step] += batch.size;
    }
    const Flow flow = batch.size != 0 ? enter(*(&step + step.next), batch) : Flow::go;
    return flow == Flow::go && is_spent() ? Flow::pause : flow;
}

Machine::Flow Machine::fork(const Step& step, const Batch& batch) {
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

Machine::Flow Machine::finish(const Batch& batch) {
    if (nested_ == nullptr) {
        if (!batch.has(slots_.weight)) {
            return gatherer_.take({batch.cells, batch.size}) ? Flow::go : Flow::stop;
        }
        // Only a count or a test for any tuple has weights, and those read no cell.
        std::uint64_t tuples = 0;
        for (std::size_t row = 0; row < batch.size; ++row) {
            tuples = checked_sum(tuples, batch.weight(slots_, row));
        }
        return gatherer_.take({nullptr, tuples}) ? Flow::go : Flow::stop;
    }
    if (const Batch* witness = nested_->witness) {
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

void Machine::defer_rows(const Step& step, const Batch& batch, std::size_t first, std::size_t done) {
    if (first < batch.size) {
        add_in_parts(piece_of(&step, batch, first, batch.size), per_piece(done), *rest_);
    }
}

void Machine::defer_list(const Step& step, const Batch& batch, std::size_t row, Indices list, std::size_t done) {
    if (done == list.size()) {
        return;
    }
    Piece piece = piece_of(&step, batch, row, row + 1);
    if (piece_ != nullptr && list.data() == piece_->list.data()) {
        piece.list_memory = piece_->list_memory;
        piece.list = list.subspan(done);
    } else {
        piece.list_memory =
            std::make_shared<Buffer<std::uint32_t>>(list.begin() + static_cast<std::ptrdiff_t>(done), list.end());
        piece.list = *piece.list_memory;
    }
    add_in_parts(piece, per_piece(done), *rest_);
}

Machine::Flow Machine::tally_in_slices(const Step& step, Batch& batch, std::size_t longest_slice,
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
    std::vector<Piece> later;
    if (done < batch.size) {
        add_in_parts(piece_of(&step, batch, done, batch.size), per_piece(done), later);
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
