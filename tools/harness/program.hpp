#pragma once

#include "harness/console.hpp"

#include <shoal/harness/program.hpp>

namespace shoal::harness {

struct Program {
    std::function<Model(Simd)> version;
    /// Set if it is compiled for just one instruction set.
    std::optional<Simd> only_simd;
};

/// As `run`. `arguments` leaves out the program's name.
[[nodiscard]] int execute(const Program& program, std::vector<std::string> arguments, std::ostream& out,
                          std::ostream& errors, bool errors_are_on_terminal = false);

} // namespace shoal::harness
