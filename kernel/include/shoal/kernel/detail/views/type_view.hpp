#pragma once

// The types that a world has met, as the libraries above the kernel see them.

#include <shoal/kernel/detail/types/type_info.hpp>

#include <vector>

namespace shoal::detail {

class Storage;

class TypeView {
public:
    explicit TypeView(const Storage& storage) noexcept : storage_(&storage) {}

    /// Lists the types in the order of their first use.
    [[nodiscard]] std::vector<const TypeInfo*> all() const;
    /// Whether an archetype or a sparse set stores the type.
    [[nodiscard]] bool is_component(const TypeInfo& type) const;
    /// Whether the type is `ChildOf`, or has been declared or used as a relation.
    [[nodiscard]] bool is_relation(const TypeInfo& type) const;

private:
    const Storage* storage_;
};

} // namespace shoal::detail
