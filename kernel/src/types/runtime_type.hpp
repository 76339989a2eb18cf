#pragma once

#include <shoal/kernel/detail/types/type_info.hpp>

#include <memory>
#include <string>
#include <vector>

namespace shoal::detail {

/// Owns the data that a run-time type's `TypeInfo` points at. Whoever keeps a pointer to that also holds a `shared_ptr`
/// to this.
struct RuntimeType : std::enable_shared_from_this<RuntimeType> {
    /// The mangled name of a C++ type never starts with this, so their keys can't collide.
    static constexpr std::string_view key_prefix = "run-time ";

    std::string key;
    std::vector<std::string> field_names;
    std::vector<FieldInfo> fields;
    TypeInfo info;
    const TypeInfo* info_address = &info;
    Bundle bundle;
};

} // namespace shoal::detail
