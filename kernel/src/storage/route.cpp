#include "cells.hpp"

#include <shoal/kernel/detail/storage/route.hpp>

namespace shoal::detail {

Route::Route(Archetype& source, Archetype& target, std::vector<TypeId> components, bool moves_resources) noexcept
    : source_(&source), target_(&target), components_(std::move(components)), moves_resources_(moves_resources) {}

[[gnu::noinline]] void Route::find_hops() const {
    hops_ = {};
    hops_.are_plain = source_ != target_ && source_->is_plain() && target_->is_plain() && !moves_resources_;
    hops_.component = components_.front();
    hops_.column = target_->first_column(hops_.component);
    for (const Column& column : hops_.are_plain ? source_->columns() : std::span<const Column>()) {
        const std::uint32_t first = target_->first_column(column.component);
        if (first == not_found) {
            hops_.dropped.push_back({column.offset, no_offset, column.size});
            continue;
        }
        const std::size_t to = target_->columns()[first + column.field].offset;
        if (column.size != word_size) {
            hops_.others.push_back({column.offset, to, column.size});
            continue;
        }
        Words& run = hops_.more_words.empty() ? hops_.first_words : hops_.more_words.back();
        if (run.columns == 0) {
            run = {column.offset, to, 1};
        } else if (run.columns < longest_run && column.offset == run.from + (run.columns * word_column_bytes) &&
                   to == run.to + (run.columns * word_column_bytes)) {
            ++run.columns;
        } else {
            hops_.more_words.push_back({column.offset, to, 1});
        }
    }
    hops_.has_others = !hops_.more_words.empty() || !hops_.others.empty();
    memory_versions_ = source_->memory_version() + target_->memory_version();
}

} // namespace shoal::detail
