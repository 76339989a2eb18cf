#include "storage/storage.hpp"

#include <shoal/kernel/detail/views/row_view.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {

RowView::RowView(const Storage& storage) noexcept : storage_(&storage), entities_(&storage.entities) {}

std::size_t RowView::archetype_count() const noexcept { return storage_->archetypes.size(); }

const Archetype& RowView::archetype(std::uint32_t index) const noexcept { return storage_->archetypes[index]; }

std::span<Archetype* const> RowView::in_storage_order() const noexcept {
    return storage_->archetypes.in_storage_order();
}

void RowView::while_frozen(FunctionRef<void()> work) const {
    storage_->note_view();
    const Storage::Freeze freeze(*storage_);
    work();
}

std::weak_ptr<const Storage> RowView::identity() const noexcept { return storage_->weak_from_this(); }

void RowView::require_alive(Entity entity, const char* attempt, const TypeInfo* type) const {
    storage_->locate(entity, attempt, type);
    // A ghost has no links, whatever the entity that it shows has.
    if (type != nullptr && storage_->tile != nullptr && is_ghost_generation(entity.generation)) [[unlikely]] {
        throw Error(std::string("can't ") + attempt + ' ' + name_of(*type) +
                    " from an entity of another tile: copy what its links tell into a component, and name that in "
                    "the index's Carry");
    }
}

void RowView::throw_missing(Entity entity, const TypeInfo& type) const { storage_->throw_missing(entity, type); }

ComponentView::ComponentView(const Storage& storage, const TypeInfo& type)
    : storage_(&storage), id_(storage.types.find(type)) {}

ComponentRef ComponentView::find(Entity entity) const noexcept { return storage_->find(entity, id_); }

} // namespace shoal::detail
