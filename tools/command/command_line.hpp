#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace shoal::command {

/// The whole `shoal` command, less the program's name. Returns 0, 1 if the run failed, or 2 for a bad flag.
[[nodiscard]] int execute(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors);

} // namespace shoal::command
