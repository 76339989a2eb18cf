#pragma once

// A bundle is the list of types in one spawn, insert or remove. A world looks its types up once, and keeps the result.

#include <shoal/kernel/detail/storage/sparse_set.hpp>

#include <memory>

namespace shoal::detail {

class Storage;

/// One type of a bundle.
struct BundlePart {
    const TypeInfo* type;
    TypeId component;
    /// Where its value lies among the bundle's packed values.
    std::size_t offset;
    /// Null unless the type is sparse.
    SparseSet* set;
};

struct BundleInfo {
    const Bundle* bundle = nullptr;
    /// In the bundle's order.
    std::vector<BundlePart> parts;
    /// Where a spawn of the bundle goes.
    Archetype* home = nullptr;
    /// One of its types has had a listener or a log of removals.
    bool is_tracked = false;
    bool has_sparse = false;
    /// One of its types has a constructor or a destructor of its own.
    bool has_managed = false;
};

class BundleTable {
public:
    /// Null for a bundle that the world has not met. Threads may call it at once.
    [[nodiscard]] BundleInfo* find(const Bundle& bundle) const noexcept { return by_address_.find(&bundle); }
    BundleInfo& find_or_add(const Bundle& bundle, Storage& storage) {
        BundleInfo* const known = find(bundle);
        return known != nullptr ? *known : add(bundle, storage);
    }
    /// The world knows a bundle by its address, so one that was put together at run time must live as long.
    void keep(std::shared_ptr<const Bundle> bundle) { kept_.push_back(std::move(bundle)); }
    void set_tracked(TypeId component) noexcept;
    /// For when archetypes are dropped.
    void clear() noexcept;

private:
    BundleInfo& add(const Bundle& bundle, Storage& storage);

    AddressMap<BundleInfo*, nullptr> by_address_;
    std::vector<OwningPointer<BundleInfo>> bundles_;
    std::vector<std::shared_ptr<const Bundle>> kept_;
};

} // namespace shoal::detail
