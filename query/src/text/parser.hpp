#pragma once

#include "term.hpp"

#include <shoal/query/query_names.hpp>

#include <string_view>

namespace shoal::detail {

[[nodiscard]] Terms parse_terms(std::string_view text, const QueryNames& names);

} // namespace shoal::detail
