#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace shoal::command {

/// The whole `shoal` command, less the program's name. Returns 0, 1 if the run failed, 2 for a bad flag, or 128 more
/// than a signal that stopped it.
[[nodiscard]] int execute(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors,
                          bool errors_are_on_terminal = false);

} // namespace shoal::command
