#pragma once

// The sinks that count a search's tuples, or pass them to a visitor.

#include "row_batch.hpp"

#include <shoal/query/detail/request.hpp>

namespace shoal::detail {

class CountingSink final : public TupleSink {
public:
    CountingSink(std::uint64_t& total, bool needs_just_one) noexcept : total_(total), needs_just_one_(needs_just_one) {}

    bool take(Tuples tuples) override {
        part_ = checked_sum(part_, tuples.size);
        return !needs_just_one_;
    }
    bool commit() override {
        total_ = checked_sum(total_, part_);
        return true;
    }

private:
    std::uint64_t& total_;
    std::uint64_t part_ = 0;
    bool needs_just_one_;
};

using TupleVisit = FunctionRef<bool(Tuples)>;

/// Calls the visitor at once, for a task that runs in its turn.
class VisitingSink final : public TupleSink {
public:
    explicit VisitingSink(TupleVisit visit) noexcept : visit_(visit) {}

    bool take(Tuples tuples) override { return visit_(tuples); }
    bool commit() override { return true; }

private:
    TupleVisit visit_;
};

/// Buffers the tuples of a task that runs ahead of its turn, and visits them when it is committed.
class BufferingSink final : public TupleSink {
public:
    BufferingSink(TupleVisit visit, SlotSet columns) noexcept : visit_(visit), columns_(columns) {}

    bool take(Tuples tuples) override {
        Buffer<std::uint32_t>& saved =
            batches_.emplace_back(1 + (tuples.size * static_cast<std::size_t>(std::popcount(columns_))));
        saved.front() = static_cast<std::uint32_t>(tuples.size);
        std::uint32_t* next = saved.data() + 1;
        for_each_slot(columns_, [&](SourceSlot slot) { next = std::copy_n(tuples.column(slot), tuples.size, next); });
        return true;
    }

    bool commit() override {
        Buffer<std::uint32_t> cells(static_cast<std::size_t>(std::bit_width(columns_)) * column_stride);
        return std::ranges::all_of(batches_, [&](const Buffer<std::uint32_t>& saved) {
            const std::size_t size = saved.front();
            const std::uint32_t* next = saved.data() + 1;
            for_each_slot(columns_, [&](SourceSlot slot) {
                std::copy_n(next, size, &cells[slot * column_stride]);
                next += size;
            });
            return visit_({cells.data(), size});
        });
    }

private:
    TupleVisit visit_;
    SlotSet columns_;
    /// Each batch is saved as its size, followed by its columns.
    std::vector<Buffer<std::uint32_t>> batches_;
};

} // namespace shoal::detail
