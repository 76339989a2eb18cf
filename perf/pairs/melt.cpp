// A Lennard-Jones melt in the `particles` scenario, in LAMMPS, and in single precision in GROMACS.

#include "pairs/rows.hpp"
#include "peers/lammps.hpp"
#include "scenarios/particles.hpp"

#include <fstream>
#include <memory>
#include <sstream>

namespace shoal::bench::pairs {
namespace melt {
namespace {

using namespace scenarios::particles;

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

/// Its time includes the first lists and forces, which LAMMPS's loop time leaves out.
struct Melt {
    decltype(populate_in_batches)* populate_world;
    decltype(add_systems)* add_to_schedule;
    int steps;
    Configuration start = read_start();
    World world{};                        // NOLINT(readability-redundant-member-init): it may be left out.
    std::unique_ptr<Schedule> schedule{}; // NOLINT(readability-redundant-member-init)

    void prepare() {
        world = World();
        populate_world(world, [next = &std::as_const(start)]() mutable { return std::exchange(next, nullptr); });
        schedule = std::make_unique<Schedule>(Settings{.threads = 1});
        add_to_schedule(*schedule);
    }
    void run() {
        for (int step = 0; step < steps; ++step) {
            schedule->run(world);
        }
    }
    /// Per atom, at the end.
    double pair_energy() {
        prepare();
        run();
        return measure(world, {.threads = 1}).pair_energy / static_cast<double>(start.atoms.size());
    }
};

Comparison with_no_peer_yet(const std::shared_ptr<Melt>& ours) {
    return {{},
            {{"shoal", [ours] { ours->run(); }, [ours] { ours->prepare(); }}},
            static_cast<double>(ours->start.atoms.size()) * ours->steps,
            "atom and step"};
}

Comparison against_lammps() {
    const auto ours = std::make_shared<Melt>(Melt{populate_in_batches, add_systems, 100});
    Comparison comparison = with_no_peer_yet(ours);
    comparison.numerator = lammps_melts(ours->start, ours->steps, ours->pair_energy());
    return comparison;
}

/// In GROMACS's units, σ, ε and the mass are all 1.
class Gromacs {
public:
    Gromacs(const Configuration& start, int steps) {
        std::string positions = "TITLE\nmelt\nEND\nPOSITIONRED\n";
        std::string velocities = "END\nVELOCITYRED\n";
        const auto line = [](const auto& v) { return fmt::format("{:15.9f}{:15.9f}{:15.9f}\n", v.x, v.y, v.z); };
        for (const auto& [p, v] : start.atoms) {
            positions += line(p);
            velocities += line(v);
        }
        const Position box{start.box[0], start.box[1], start.box[2]};
        folder_.write("start.g96", positions + velocities + "END\nBOX\n" + line(box) + "END\n");
        folder_.write("topol.top",
                      fmt::format("[ defaults ]\n1 2\n[ atomtypes ]\nAr 1 0 A 1 1\n[ moleculetype ]\nAr 0\n"
                                  "[ atoms ]\n1 Ar 1 Ar Ar 1 0 1\n[ system ]\nmelt\n[ molecules ]\nAr {}\n",
                                  start.atoms.size()));
        folder_.write("grompp.mdp",
                      fmt::format("dt = 0.005\nnsteps = {0}\nnstcalcenergy = {0}\nnstenergy = {0}\n"
                                  "nstlog = {0}\nrvdw = 2.5\nrcoulomb = 2.5\nvdw-modifier = none\nrlist = 2.8\n"
                                  "nstlist = 20\nverlet-buffer-tolerance = -1\ncomm-mode = none\n",
                                  steps));
        static_cast<void>(call("grompp -c start.g96 -maxwarn 5"));
    }

    [[nodiscard]] std::pair<double, double> seconds_and_energy() const {
        const std::string log = call("mdrun -nt 1 -nb cpu -noconfout && cat md.log");
        // The wall time follows the processor's, and the pair energy is the first of the last step's.
        const std::string times = log.substr(std::min(log.rfind("Time:"), log.size()));
        double seconds = 0;
        std::istringstream(times.substr(std::min(times.size(), std::size_t{5}))) >> seconds >> seconds;
        return {seconds, number_after(log.substr(0, log.find("A V E R A G E S")), "Total Energy")};
    }

private:
    [[nodiscard]] std::string call(const std::string& arguments) const {
        return output_of(fmt::format("exec 2>&1; cd {} && {} -nobackup {}", shell_word(folder_.path()),
                                     shell_word(SHOAL_GROMACS), arguments));
    }

    ScratchFolder folder_;
};

Comparison against_gromacs() {
    const auto ours = std::make_shared<Melt>(Melt{single::populate_in_batches, single::add_systems, 500});
    const auto theirs = std::make_shared<Gromacs>(ours->start, ours->steps);
    // Over so many steps the two melts part ways, so they agree only as two samples of one liquid do.
    const double energy = theirs->seconds_and_energy().second / static_cast<double>(ours->start.atoms.size());
    require_agreement(std::abs(energy - ours->pair_energy()) < 0.03, "GROMACS and Shoal");
    Comparison comparison = with_no_peer_yet(ours);
    comparison.numerator.push_back(
        {.name = "gromacs", .step = {}, .self_timed_step = [theirs] { return theirs->seconds_and_energy().first; }});
    return comparison;
}

} // namespace
} // namespace melt

std::vector<Row> melt_rows() {
    const bool has_data = std::filesystem::exists(melt::start_file());
    const bool has_gromacs = std::filesystem::is_regular_file(SHOAL_GROMACS);
    return {{"melt-float", "GROMACS / Shoal", floor_and_goal(1, 2),
             has_data && has_gromacs ? melt::against_gromacs : nullptr},
            {"melt", "LAMMPS / Shoal", at_least(2.3), has_data && has_lammps() ? melt::against_lammps : nullptr}};
}

} // namespace shoal::bench::pairs
