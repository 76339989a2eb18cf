#include "search_task.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {

void throw_count_overflow() {
    throw Error("the query has more tuples than 64 bits can count: check that its terms are connected");
}

void SearchTask::load(RowBatch& batch) const noexcept {
    batch.live = live;
    batch.size = end_row - first_row;
    std::size_t start = first_row;
    for_each_slot(live, [&](SourceSlot slot) {
        std::copy_n(&(*saved)[start], batch.size, batch.column(slot));
        start += saved_rows;
    });
}

SearchTask make_task(const Step* step, const RowBatch& batch, std::size_t first, std::size_t last) {
    auto saved = std::make_shared<Buffer<std::uint32_t>>();
    saved->reserve((last - first) * static_cast<std::size_t>(std::popcount(batch.live)));
    for_each_slot(batch.live, [&](SourceSlot slot) {
        saved->insert(saved->end(), batch.column(slot) + first, batch.column(slot) + last);
    });
    return {step, std::move(saved), batch.live, last - first, 0, last - first};
}

void add_in_parts(const SearchTask& task, std::size_t done, std::vector<SearchTask>& tasks) {
    // The last part takes all that is left, and is cut again by what its own start costs.
    constexpr std::size_t most_parts = 512;
    const std::size_t stride = std::max<std::size_t>(1, done * 3 / 4);
    const std::size_t total = task.list.empty() ? task.end_row : task.list.size();
    for (std::size_t first = 0, parts = 1; first < total; ++parts) {
        const std::size_t last = parts == most_parts ? total : std::min(total, first + stride);
        SearchTask& part = tasks.emplace_back(task);
        if (task.list.empty()) {
            part.first_row = first;
            part.end_row = last;
        } else {
            part.list = task.list.subspan(first, last - first);
        }
        first = last;
    }
}

} // namespace shoal::detail
