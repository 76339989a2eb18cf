#include "prefetch_plan.hpp"

#include <algorithm>

namespace shoal::detail {
namespace {

/// A system may read only a corner of a wider component.
constexpr std::size_t widest_prefetched_cell = 64;

/// The hardware's own prefetcher follows each run of lines, so a few runs side by side keep more loads in flight than
/// one. A run per column is more than it can follow, and is slower than none.
constexpr std::size_t interleaved_runs = 3;

} // namespace

void PrefetchPlan::add_column(std::size_t offset, std::size_t cell_size) {
    if (offset > UINT32_MAX / 2 || cell_size > widest_prefetched_cell) {
        return; // Absent, or behind a huge component.
    }
    for (std::size_t line = offset; line < offset + (cell_size * block_rows); line += cache_line) {
        lines_.push_back(static_cast<std::uint32_t>(line));
    }
}

void PrefetchPlan::add_turn(const RowFilter& filter, const MatchedArchetype& matched) {
    ++turns_;
    const std::size_t* offset = matched.offsets;
    for (const TypeInfo* type : filter.columns) {
        if (type->fields.empty()) {
            add_column(*offset++, type->is_tag ? 0 : type->size);
        }
        for (const FieldInfo& field : type->fields) {
            add_column(*offset++, field.size);
        }
    }
}

void PrefetchPlan::share_out() {
    std::vector<std::uint32_t> touched = std::move(lines_);
    std::ranges::sort(touched);
    touched.erase(std::ranges::unique(touched).begin(), touched.end());

    lines_per_strip_ = divide_up(touched.size(), turns_ * strips_per_block);
    lines_.assign(lines_per_strip_ * turns_ * strips_per_block, 0);
    const std::size_t run_length = divide_up(touched.size(), interleaved_runs);
    for (std::size_t i = 0; i < lines_.size(); ++i) {
        // Slots left over by the rounding repeat the last line.
        const std::size_t step = std::min(i / interleaved_runs, run_length - 1);
        lines_[i] = touched[std::min(((i % interleaved_runs) * run_length) + step, touched.size() - 1)];
    }
}

} // namespace shoal::detail
