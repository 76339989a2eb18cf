#pragma once

// Runs LAMMPS on one thread a rank, as another program.

#include "scenarios/particles.hpp"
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
inline LammpsRun run_lammps(const std::string& script, const std::string& result, const std::string& launcher = {}) {
    const ScratchFolder folder;
    const std::filesystem::path input =
        folder.write("in.lammps", fmt::format("{}\nprint \"result is $({})\"\n", script, result));
    const std::string output = output_of(fmt::format("OMP_NUM_THREADS=1 {} {} -sf opt -log none -in {}", launcher,
                                                     shell_word(SHOAL_LAMMPS), shell_word(input)));
    return {number_after(output, "Loop time of "), number_after(output, "result is ")};
}

inline std::string lammps_data(const scenarios::particles::Configuration& start) {
    std::string text = fmt::format("melt\n\n{0} atoms\n1 atom types\n0 {1} xlo xhi\n0 {1} ylo yhi\n0 {1} zlo "
                                   "zhi\n\nMasses\n\n1 1\n\nAtoms\n\n",
                                   start.atoms.size(), start.box[0]);
    std::string velocities = "\nVelocities\n\n";
    for (std::size_t id = 1; const auto& [p, v] : start.atoms) {
        text += fmt::format("{} 1 {} {} {}\n", id, p.x, p.y, p.z);
        velocities += fmt::format("{} {} {} {}\n", id++, v.x, v.y, v.z);
    }
    return text + velocities;
}

/// A side for each of several skins. Each must end on `pair_energy` an atom.
inline std::vector<Side> lammps_melts(const scenarios::particles::Configuration& start, int steps, double pair_energy,
                                      const std::string& launcher = {}) {
    const auto folder = std::make_shared<ScratchFolder>();
    const std::filesystem::path data = folder->write("melt.data", lammps_data(start));
    std::vector<Side> sides;
    for (const double skin : {0.2, 0.3, 0.4}) {
        // Checking the lists on every step means that no pair is missed.
        const std::string script =
            fmt::format("units lj\nread_data \"{}\"\npair_style lj/cut 2.5\npair_coeff 1 1 1 1\n"
                        "neighbor {} bin\nneigh_modify delay 0 every 1 check yes\nfix 1 all nve\nrun {}",
                        data.string(), skin, steps);
        require_agreement(std::abs(run_lammps(script, "epair", launcher).result - pair_energy) < 1e-7,
                          "LAMMPS and Shoal");
        sides.push_back(
            {.name = fmt::format("lammps-skin-{}", skin), .step = {}, .self_timed_step = [folder, script, launcher] {
                 return run_lammps(script, "0", launcher).loop_seconds;
             }});
    }
    return sides;
}

} // namespace shoal::bench
