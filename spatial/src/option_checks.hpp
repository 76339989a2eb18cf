#pragma once

#include <string>

namespace shoal::detail {

[[noreturn]] void throw_bad_option(const char* name, double value, const std::string& rule);
/// Unless `is_valid`, throws "NAME is VALUE: it must be RULE".
void check_option(bool is_valid, const char* name, double value, const char* rule);

} // namespace shoal::detail
