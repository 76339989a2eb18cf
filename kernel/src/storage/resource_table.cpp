#include "storage.hpp"

namespace shoal::detail {

ResourceTable::ResourceTable(const ResourceTable& other) : holders_(other.holders_) {}

void ResourceTable::reserve(TypeId component) {
    holders_.resize(std::max<std::size_t>(holders_.size(), component + 1));
}

/// Only typed calls use the addresses, so run-time types, of which there may be thousands, get none.
void ResourceTable::find_addresses(const Storage& storage) {
    std::size_t field_count = 0;
    for (const auto& [name_hash, component] : storage.types.compiled()) {
        field_count += last_holder(component) ? storage.types[component].fields.size() : 0;
    }
    field_addresses_.clear();
    field_addresses_.reserve(field_count);
    for (const auto& [name_hash, component] : storage.types.compiled()) {
        const TypeInfo& type = storage.types[component];
        const ComponentRef ref = storage.find(last_holder(component), component);
        // A sparse value moves whenever another entity loses its own.
        if (!ref || type.is_tag || type.is_sparse) {
            continue;
        }
        const std::span<const Column> columns = ref.archetype->columns().subspan(ref.column, type.column_count());
        const void* address = ref.archetype->cell(columns.front(), ref.row);
        if (!type.fields.empty()) {
            address = static_cast<const void*>(field_addresses_.data() + field_addresses_.size());
            for (const Column& column : columns) {
                field_addresses_.push_back(ref.archetype->cell(column, ref.row));
            }
        }
        addresses_.insert(&type, address);
    }
}

void ResourceTable::Moving::close() noexcept { storage_->resources.addresses_.clear(); }

void ResourceTable::Moving::reopen() noexcept {
    close();
    try {
        storage_->resources.find_addresses(*storage_);
    } catch (const std::bad_alloc&) {
        close();
    }
}

} // namespace shoal::detail
