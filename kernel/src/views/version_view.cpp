#include "storage/storage.hpp"
#include "ticks/detection.hpp"

#include <shoal/kernel/detail/views/version_view.hpp>

namespace shoal::detail {

std::uint64_t VersionView::structure() const noexcept { return storage_->structure_version(); }

std::uint64_t VersionView::trims() const noexcept { return storage_->trims; }

std::uint64_t VersionView::writes(const TypeInfo& type) const {
    return storage_->write_version(storage_->types.find(type));
}

bool VersionView::has_block_versions(const TypeInfo& type) const {
    return storage_->types.is_watched(storage_->types.find(type));
}

bool VersionView::has_block_versions(const Archetype& archetype) const noexcept {
    return !storage_->holds_resources(archetype);
}

ReaderHistory VersionView::history_since(ChangeTick tick, const TypeInfo& type, Detect kinds) const {
    refuse_future_tick(*storage_, tick);
    require_detection(*storage_, type, kinds);
    return {tick, &storage_->absences};
}

void count_writes(Storage& storage, const TypeInfo& type) { storage.add_type(type); }

void count_block_writes(Storage& storage, const TypeInfo& type) { storage.watch(storage.add_type(type)); }

void note_write_to(Storage& storage, const TypeInfo& type) { storage.note_write(storage.types.find(type)); }

} // namespace shoal::detail
