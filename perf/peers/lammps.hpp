#pragma once

// Runs LAMMPS on one thread, as another program.

#include "timing/comparison.hpp"
#include "timing/shell.hpp"

#include <fmt/format.h>

namespace shoal::bench {

inline bool has_lammps() { return std::filesystem::is_regular_file(SHOAL_LAMMPS); }

struct LammpsRun {
    double loop_seconds;
    double result;
};

/// Runs `script`, and then evaluates the expression `result`.
inline LammpsRun run_lammps(const std::string& script, const std::string& result) {
    const std::string input = fmt::format("{}\nprint \"result is $({})\"\n", script, result);
    const std::string output = output_of(fmt::format("printf %s {} | OMP_NUM_THREADS=1 {} -sf opt -log none",
                                                     shell_word(input), shell_word(SHOAL_LAMMPS)));
    return {number_after(output, "Loop time of "), number_after(output, "result is ")};
}

} // namespace shoal::bench
