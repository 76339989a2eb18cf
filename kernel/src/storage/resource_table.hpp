#pragma once

// Finds resources. The values lie in their entities' rows like any component; this table only knows where.

#include <shoal/kernel/detail/storage/access.hpp>

#include <vector>

namespace shoal::detail {

class ResourceTable {
public:
    class Moving;

    ResourceTable() = default;
    /// The copy knows no addresses yet.
    ResourceTable(const ResourceTable& other);
    ResourceTable& operator=(const ResourceTable&) = delete;
    ~ResourceTable() = default;

    /// The last entity to hold the type's resource. It may have died since, so a despawn needs no upkeep here.
    [[nodiscard]] Entity last_holder(TypeId component) const noexcept {
        return component < holders_.size() ? holders_[component] : Entity{};
    }
    void reserve(TypeId component);
    void set_holder(TypeId component, Entity entity) noexcept { holders_[component] = entity; }

    [[nodiscard]] const ResourceAddresses& addresses() const noexcept { return addresses_; }

private:
    void find_addresses(const Storage& storage);

    ResourceAddresses addresses_;
    std::vector<const void*> field_addresses_;
    std::vector<Entity> holders_;
};

/// Lives while resources' rows may move, and empties the cache of their addresses for that long.
class ResourceTable::Moving {
public:
    explicit Moving(Storage& storage, bool needed = true) noexcept : storage_(needed ? &storage : nullptr) {
        if (needed) {
            close();
        }
    }
    Moving(const Moving&) = delete;
    Moving& operator=(const Moving&) = delete;
    ~Moving() {
        if (storage_ != nullptr) {
            reopen();
        }
    }

private:
    void close() noexcept;
    void reopen() noexcept;

    Storage* storage_;
};

} // namespace shoal::detail
