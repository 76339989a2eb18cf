// A Lennard-Jones melt in the `particles` scenario, and in LAMMPS.

#include "features/rows.hpp"
#include "harness/shell.hpp"
#include "scenarios/particles.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>

#include <unistd.h>

namespace shoal::bench::features {
namespace melt {
namespace {

using namespace scenarios::particles;

constexpr int step_count = 100;

std::filesystem::path start_file() { return std::filesystem::path(SHOAL_DATA_DIR) / "melt/melt.xyz"; }

/// Reads only what that file has: a cubic box, positions and velocities.
Configuration read_start() {
    std::ifstream file(start_file());
    std::string word;
    double side = 0;
    std::getline(file, word, '"') >> side;
    std::getline(file, word);
    Configuration start{.atoms = {}, .box = {side, side, side}, .masses = {}, .species = {}};
    for (Atom atom{}; file >> word >> atom.position.x >> atom.position.y >> atom.position.z >> atom.velocity.x >>
                      atom.velocity.y >> atom.velocity.z;) {
        start.atoms.push_back(atom);
    }
    return start;
}

class Lammps {
public:
    struct Outcome {
        double loop_seconds = 0;
        double pair_energy = 0;
    };

    explicit Lammps(const Configuration& start) {
        std::string text = fmt::format("melt\n\n{0} atoms\n1 atom types\n0 {1} xlo xhi\n0 {1} ylo yhi\n0 {1} zlo "
                                       "zhi\n\nMasses\n\n1 1\n\nAtoms\n\n",
                                       start.atoms.size(), start.box[0]);
        std::string velocities = "\nVelocities\n\n";
        for (std::size_t id = 1; const auto& [p, v] : start.atoms) {
            text += fmt::format("{} 1 {} {} {}\n", id, p.x, p.y, p.z);
            velocities += fmt::format("{} {} {} {}\n", id++, v.x, v.y, v.z);
        }
        std::ofstream(data_) << text << velocities;
    }
    Lammps(const Lammps&) = delete;
    Lammps& operator=(const Lammps&) = delete;
    ~Lammps() {
        std::error_code ignored;
        std::filesystem::remove(data_, ignored);
    }

    /// Checking the lists on every step means that no pair is missed.
    [[nodiscard]] Outcome run(double skin) const {
        const std::string input = fmt::format(
            "units lj\nread_data \"{}\"\npair_style lj/cut 2.5\npair_coeff 1 1 1 1\nneighbor {} bin\n"
            "neigh_modify delay 0 every 1 check yes\nfix 1 all nve\nrun {}\nprint \"pair energy $(epair)\"\n",
            data_.string(), skin, step_count);
        const std::string output = output_of(fmt::format("printf %s {} | OMP_NUM_THREADS=1 {} -sf opt -log none",
                                                         shell_word(input), shell_word(SHOAL_LAMMPS)));
        const auto number_after = [&output](const std::string& label) {
            require_agreement(output.find(label) != std::string::npos, "LAMMPS and what was expected of it");
            return std::stod(output.substr(output.rfind(label) + label.size()));
        };
        return {number_after("Loop time of "), number_after("pair energy ")};
    }

private:
    std::filesystem::path data_ = std::filesystem::temp_directory_path() / fmt::format("shoal-melt-{}.data", getpid());
};

/// Its time includes the first lists and forces, which LAMMPS's loop time leaves out.
struct Melt {
    Configuration start = read_start();
    World world;
    std::optional<Schedule> schedule;

    void prepare() {
        world = World();
        populate(world, start, {});
        add_systems(schedule.emplace(Settings{.threads = 1}));
    }
    void run() {
        for (int step = 0; step < step_count; ++step) {
            schedule->run(world); // NOLINT(bugprone-unchecked-optional-access)
        }
    }
};

Comparison against_lammps() {
    const auto ours = std::make_shared<Melt>();
    ours->prepare();
    ours->run();
    const double energy =
        measure(ours->world, {.threads = 1}).pair_energy / static_cast<double>(ours->start.atoms.size());
    Comparison comparison{{},
                          {{"shoal", [ours] { ours->run(); }, [ours] { ours->prepare(); }}},
                          static_cast<double>(ours->start.atoms.size() * step_count),
                          "atom and step"};
    const auto lammps = std::make_shared<Lammps>(ours->start);
    for (const double skin : {0.2, 0.3, 0.4}) {
        require_agreement(std::abs(lammps->run(skin).pair_energy - energy) < 1e-7, "LAMMPS and Shoal");
        comparison.numerator.push_back({.name = fmt::format("lammps-skin-{}", skin),
                                        .step = {},
                                        .self_timed_step = [lammps, skin] { return lammps->run(skin).loop_seconds; }});
    }
    return comparison;
}

} // namespace
} // namespace melt

std::vector<Row> melt_rows() {
    const bool can_run = std::filesystem::is_regular_file(SHOAL_LAMMPS) && std::filesystem::exists(melt::start_file());
    return {{"melt", "LAMMPS / Shoal", at_least(2.3), can_run ? melt::against_lammps : nullptr}};
}

} // namespace shoal::bench::features
