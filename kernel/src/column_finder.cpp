#include <shoal/kernel/detail/column_finder.hpp>

namespace shoal::detail {

ColumnFinder::View ColumnFinder::view(const Storage& storage, TypeId component) {
    if (structure_version_ != storage.structure_version()) {
        blocks_.assign(storage.archetypes.size() + 1, nullptr);
        first_offsets_.resize(blocks_.size());
        columns_.resize(blocks_.size());
        for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
            if (archetype->has(component)) {
                const std::size_t place = archetype->index() + 1;
                blocks_[place] = archetype->blocks();
                first_offsets_[place] = archetype->first_offset(component);
                columns_[place] = archetype->columns().data() + archetype->first_column(component);
            }
        }
        structure_version_ = storage.structure_version();
    }
    View view;
    view.slots_ = storage.entities.view();
    view.blocks_ = blocks_.data() + 1;
    view.first_offsets_ = first_offsets_.data() + 1;
    view.columns_ = columns_.data() + 1;
    return view;
}

} // namespace shoal::detail
