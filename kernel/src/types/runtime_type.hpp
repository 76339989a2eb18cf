#pragma once

#include <shoal/kernel/detail/types/type_info.hpp>

#include <memory>
#include <string>
#include <vector>

namespace shoal::detail {

/// Owns what a run-time type's description points at. Whatever keeps the description's address keeps a share in this.
struct RuntimeType : std::enable_shared_from_this<RuntimeType> {
    /// No C++ type's key starts so.
    static constexpr std::string_view key_prefix = "run-time ";

    std::string key;
    std::vector<std::string> field_names;
    std::vector<FieldInfo> fields;
    TypeInfo info;
    const TypeInfo* info_address = &info;
    Bundle bundle;
};

} // namespace shoal::detail
