#include "cells.hpp"

#include <shoal/kernel/detail/storage/sparse_set.hpp>

namespace shoal::detail {

SparseSet::SparseSet(TypeId component, const TypeRegistry& types) : values_(not_found, {component}, types) {}

SparseSet::SparseSet(const SparseSet& other, const TypeRegistry& types) : SparseSet(other.component(), types) {
    places_ = other.places_;
    values_.copy_rows(other.values_);
}

void SparseSet::add_places(std::uint32_t index) { places_.reserve(index); }

void SparseSet::put(Entity entity, const TypeInfo& type, void* value, Stamp stamp, bool is_new) noexcept {
    const std::uint32_t old_row = row_of(entity);
    const bool replaces = old_row != not_found;
    const std::size_t row = replaces ? old_row : append(entity);
    values_.write(component(), type, row, value, replaces);
    replaces ? values_.mark(component(), row, stamp, is_new) : values_.mark_born(row, 1, stamp);
}

void SparseSet::erase(Entity entity) noexcept {
    if (const std::uint32_t row = row_of(entity); row != not_found) {
        values_.destroy_row(row);
        erase(values_.entity(row), [this](std::size_t last, std::size_t gap) { move_within(values_, last, gap); });
    }
}

void SparseSet::note_rows() {
    for (std::uint32_t row = 0; row < values_.size(); ++row) {
        places_.reserve(values_.entity(row).index);
        places_[values_.entity(row).index].row = row;
    }
}

void SparseSet::trim() {
    places_.trim();
    values_.shrink_to_fit();
}

} // namespace shoal::detail
