#include "storage/storage.hpp"

#include <shoal/kernel/detail/views/type_view.hpp>

namespace shoal::detail {

std::vector<const TypeInfo*> TypeView::all() const {
    std::vector<const TypeInfo*> types;
    types.reserve(storage_->types.size());
    for (TypeId id = 0; id < storage_->types.size(); ++id) {
        types.push_back(&storage_->types[id]);
    }
    return types;
}

bool TypeView::is_component(const TypeInfo& type) const {
    return storage_->has_as_component(storage_->types.find(type));
}

bool TypeView::is_relation(const TypeInfo& type) const {
    const TypeId id = storage_->types.find(type);
    return id == storage_->child_of || storage_->relations.find(id) != nullptr;
}

} // namespace shoal::detail
