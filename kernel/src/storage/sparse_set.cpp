#include "storage.hpp"

namespace shoal::detail {

SparseSet::SparseSet(TypeId component, const TypeRegistry& types) : values_(not_found, {component}, types) {}

SparseSet::SparseSet(const SparseSet& other, const TypeRegistry& types)
    : SparseSet(other.values_.components().front(), types) {
    places_ = other.places_;
    values_.copy_rows(other.values_);
}

void SparseSet::add_places(std::uint32_t index) { places_.reserve(index); }

void SparseSet::note_rows(EntityAllocator& entities) {
    for (std::uint32_t row = 0; row < values_.size(); ++row) {
        places_.reserve(values_.entity(row).index);
        places_[values_.entity(row).index].row = row;
        entities.add_extra(values_.entity(row).index, sparse_values);
    }
}

void SparseSet::trim() {
    places_.trim();
    values_.shrink_to_fit();
}

const SparseSet* find_sparse_set(const Storage& storage, const TypeInfo& type) {
    return storage.sparse_sets.find(storage.types.find(type));
}

} // namespace shoal::detail
