#include "cells.hpp"

#include <shoal/kernel/detail/route.hpp>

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
        const std::size_t to = first != not_found ? target_->columns()[first + column.field].offset : dropped;
        const auto is_followed = [&](const Hop& run) {
            return column.offset == run.from + (run.columns * word_column_bytes) &&
                   to == run.to + (run.columns * word_column_bytes);
        };
        if (to == dropped || column.size != word_size) {
            hops_.others.push_back({column.offset, to, column.size});
        } else if (!hops_.kept_words.empty() && is_followed(hops_.kept_words.back())) {
            ++hops_.kept_words.back().columns;
        } else {
            hops_.kept_words.push_back({column.offset, to, column.size});
        }
    }
    memory_versions_ = source_->memory_version() + target_->memory_version();
}

} // namespace shoal::detail
