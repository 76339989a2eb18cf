#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace shoal::harness::command {

/// Runs the `shoal` command. `arguments` leaves out the program's name. Returns the exit status: 0, 1 if the run
/// failed, 2 for a bad flag, or 128 plus the number of the signal that stopped it.
[[nodiscard]] int execute(std::vector<std::string> arguments, std::ostream& out, std::ostream& errors,
                          bool errors_are_on_terminal = false);

} // namespace shoal::harness::command
