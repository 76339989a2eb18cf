#include "storage.hpp"
#include "tiles/tile_state.hpp"

#include <algorithm>

namespace shoal::detail {

[[gnu::noinline]] BundleInfo& BundleTable::add(const Bundle& bundle, Storage& storage) {
    auto info = make_owned<BundleInfo>();
    info->bundle = &bundle;
    info->has_sparse = bundle.has_sparse;
    info->has_managed = !bundle.is_trivial;
    std::vector<TypeId> in_rows;
    for (std::size_t i = 0; i < bundle.types.size(); ++i) {
        const TypeInfo& type = *bundle.types[i];
        const TypeId component = storage.types.add(type);
        info->parts.push_back(
            {&type, component, bundle.offsets[i], type.is_sparse ? &storage.sparse_set(component) : nullptr});
        info->is_tracked = info->is_tracked || storage.types.is_tracked(component);
        if (!type.is_sparse) {
            in_rows.push_back(component);
        }
    }
    if (storage.tile != nullptr) {
        in_rows.push_back(storage.tile->key_type);
    }
    std::ranges::sort(in_rows);
    info->home = &storage.archetypes.find_or_add(in_rows, storage.types);
    bundles_.push_back(std::move(info));
    by_address_.insert(&bundle, bundles_.back().get());
    return *bundles_.back();
}

void BundleTable::set_tracked(TypeId component) noexcept {
    for (const OwningPointer<BundleInfo>& info : bundles_) {
        info->is_tracked = info->is_tracked || std::ranges::count(info->parts, component, &BundlePart::component) != 0;
    }
}

void BundleTable::clear() noexcept {
    by_address_.clear();
    bundles_.clear();
}

} // namespace shoal::detail
