#pragma once

// The names of types, by which a query's clauses are ordered. Demangling one takes longer than planning a small query.

#include <shoal/kernel/detail/types/type_info.hpp>

#include <string>
#include <string_view>

namespace shoal::detail {

/// Returns `name_of(type)`. The name of a run-time type is not cached, and goes into `room`. Any thread may call it.
[[nodiscard]] std::string_view cached_name(const TypeInfo& type, std::string& room);

} // namespace shoal::detail
