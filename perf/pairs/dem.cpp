// The `grains` scenario while it settles, in LAMMPS, and over a half list by hand.

#include "pairs/rows.hpp"
#include "peers/lammps.hpp"
#include "scenarios/grains.hpp"
#include "scenarios/vec3.hpp"
#include "timing/stretch.hpp"

#include <numeric>

namespace shoal::bench::pairs {
namespace dem {
namespace {

using namespace scenarios::grains;
using scenarios::vec;
using Vec = scenarios::Vec3<double>;

constexpr std::size_t count = 10'000;
constexpr int steps = 400;
constexpr double largest_diameter = 1.2;

double mass_of(double radius) { return mass_per_cube * radius * radius * radius; }

/// Each pair is listed once with its spring, and the grains are sorted by cell at each build.
class ByHand {
public:
    ByHand(std::span<const Grain> grains, const Bin& bin, double skin) : bin_(bin), skin_(skin) {
        for (const auto& [p, v, spin, radius] : grains) {
            balls_.push_back({vec(p), radius.value});
            motions_.push_back({vec(v), vec(spin), mass_of(radius.value)});
        }
        loads_.resize(grains.size());
        build();
    }

    void step() {
        collide();
        if (move() > skin_ * skin_ / 4) {
            build();
        }
    }

    [[nodiscard]] double kinetic_energy() const {
        double sum = 0;
        for (const Motion& motion : motions_) {
            sum += motion.mass * dot(motion.velocity, motion.velocity) / 2;
        }
        return sum;
    }

private:
    struct Ball {
        Vec at;
        double radius;
    };
    struct Motion {
        Vec velocity;
        Vec spin;
        double mass;
    };
    struct Load {
        Vec force;
        Vec torque;
    };
    struct Pair {
        std::uint32_t first;
        std::uint32_t second;
        Vec shear;
    };

    void build() {
        const double cell = largest_diameter + skin_;
        const auto along = [cell](double at) { return static_cast<std::size_t>(std::max(at, 0.0) / cell) + 1; };
        const std::size_t row = along(bin_.length) + 2;
        const std::size_t plane = row * (along(bin_.depth) + 2);
        const auto cell_of = [&](const Ball& ball) {
            return (along(ball.at.y) * plane) + (along(ball.at.z) * row) + along(ball.at.x);
        };
        const double top = std::ranges::max(balls_, {}, [](const Ball& ball) { return ball.at.y; }).at.y;
        std::vector<std::uint32_t> starts(((along(top) + 2) * plane) + 1);
        std::ranges::for_each(balls_, [&](const Ball& ball) { ++starts[cell_of(ball)]; });
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::vector<std::uint32_t> places(balls_.size());
        std::ranges::transform(balls_, places.begin(), [&](const Ball& ball) { return --starts[cell_of(ball)]; });
        const auto permute = [&places](auto& values) {
            const auto old = values;
            for (std::size_t i = 0; i < old.size(); ++i) {
                values[places[i]] = old[i];
            }
        };
        permute(balls_);
        permute(motions_);
        built_ = balls_;

        const std::vector<Pair> before = std::exchange(pairs_, {});
        std::vector<std::size_t> lists{0};
        for (std::uint32_t i = 0; i < balls_.size(); ++i) {
            const std::size_t own = cell_of(balls_[i]);
            for (const std::size_t middle : {own, own + row, own + plane - row, own + plane, own + plane + row}) {
                for (std::uint32_t j = std::max(starts[middle - 1], i + 1); j < starts[middle + 2]; ++j) {
                    const Vec gap = balls_[j].at - balls_[i].at;
                    if (const double reach = balls_[i].radius + balls_[j].radius + skin_;
                        dot(gap, gap) < reach * reach) {
                        pairs_.push_back({i, j, {}});
                    }
                }
            }
            lists.push_back(pairs_.size());
        }
        for (const std::uint32_t index : touching_) {
            const auto [first, second] = std::minmax(places[before[index].first], places[before[index].second]);
            const auto end = pairs_.begin() + static_cast<std::ptrdiff_t>(lists[first + 1]);
            const auto pair = std::ranges::find(pairs_.begin() + static_cast<std::ptrdiff_t>(lists[first]), end, second,
                                                &Pair::second);
            if (pair != end) {
                pair->shear = (first == places[before[index].first] ? 1.0 : -1.0) * before[index].shear;
            }
        }
    }

    /// Finding the contacts first takes no branch, which is faster than one loop.
    void collide() {
        touching_.resize(pairs_.size());
        std::size_t found = 0;
        for (std::uint32_t index = 0; Pair & pair : pairs_) {
            const Vec gap = balls_[pair.second].at - balls_[pair.first].at;
            const double reach = balls_[pair.first].radius + balls_[pair.second].radius;
            const int touches = static_cast<int>(dot(gap, gap) < reach * reach);
            pair.shear = touches * pair.shear;
            touching_[found] = index++;
            found += touches;
        }
        touching_.resize(found);
        for (const std::uint32_t index : touching_) {
            add_contact(pairs_[index]);
        }
    }

    void add_contact(Pair& pair) {
        const auto& [at1, r1] = balls_[pair.first];
        const auto& [at2, r2] = balls_[pair.second];
        const Motion& one = motions_[pair.first];
        const Motion& two = motions_[pair.second];
        const double distance = std::sqrt(dot(at2 - at1, at2 - at1));
        const Vec normal = (1 / distance) * (at2 - at1);
        const Vec velocity = one.velocity - two.velocity;
        const double approach = dot(velocity, normal);
        const double push =
            (stiffness * (r1 + r2 - distance)) + (damping * approach * one.mass * two.mass / (one.mass + two.mass));
        Vec shear =
            pair.shear + (dt * (velocity - (approach * normal) + cross((r1 * one.spin) + (r2 * two.spin), normal)));
        shear = shear - (dot(shear, normal) * normal);
        const double wanted = (shear_stiffness * std::sqrt(dot(shear, shear))) + 1e-300;
        pair.shear = std::min(friction * std::abs(push) / wanted, 1.0) * shear;
        const Vec drag = -shear_stiffness * pair.shear;
        const Vec force = drag - (push * normal);
        const Vec turn = cross(normal, drag);
        loads_[pair.first] = {loads_[pair.first].force + force, loads_[pair.first].torque + (r1 * turn)};
        loads_[pair.second] = {loads_[pair.second].force - force, loads_[pair.second].torque + (r2 * turn)};
    }

    /// Returns the square of the longest way since the last build.
    double move() {
        double farthest = 0;
        for (std::size_t i = 0; i < balls_.size(); ++i) {
            Vec& p = balls_[i].at;
            Vec& v = motions_[i].velocity;
            const auto wall = [r = balls_[i].radius, mass = motions_[i].mass](double distance, double speed) {
                return wall_push(distance, speed, r, mass);
            };
            const Vec walls{wall(p.x, v.x) - wall(bin_.length - p.x, -v.x), wall(p.y, v.y) - motions_[i].mass,
                            wall(p.z, v.z) - wall(bin_.depth - p.z, -v.z)};
            const Load load = std::exchange(loads_[i], {});
            const double inertia = 0.4 * motions_[i].mass * balls_[i].radius * balls_[i].radius;
            v = v + ((dt / motions_[i].mass) * (load.force + walls));
            motions_[i].spin = motions_[i].spin + ((dt / inertia) * load.torque);
            p = p + (dt * v);
            farthest = std::max(farthest, dot(p - built_[i].at, p - built_[i].at));
        }
        return farthest;
    }

    Bin bin_;
    double skin_;
    std::vector<Ball> balls_;
    std::vector<Ball> built_;
    std::vector<Motion> motions_;
    std::vector<Load> loads_;
    std::vector<Pair> pairs_;
    std::vector<std::uint32_t> touching_;
};

std::vector<Grain> grains_in(const World& world) {
    std::vector<Grain> grains;
    world.each([&](const Position& p, const Velocity& v, const Spin& spin, const Radius& radius) {
        grains.push_back({p, v, spin, radius});
    });
    return grains;
}

double kinetic_energy(const World& world) {
    return ByHand(grains_in(world), world.resource<Bin>(), 0).kinetic_energy();
}

std::string lammps_data(std::span<const Grain> grains, const Bin& bin) {
    std::string text =
        fmt::format("grains\n\n{} atoms\n1 atom types\n-1 {} xlo xhi\n-1 60 ylo yhi\n-1 {} zlo zhi\n\nAtoms\n\n",
                    grains.size(), bin.length + 1, bin.depth + 1);
    std::string velocities = "\nVelocities\n\n";
    for (std::size_t id = 1; const auto& [p, v, spin, radius] : grains) {
        text += fmt::format("{} 1 {} 1 {} {} {}\n", id, 2 * radius.value, p.x, p.y, p.z);
        velocities += fmt::format("{} {} {} {} {} {} {}\n", id++, v.x, v.y, v.z, spin.x, spin.y, spin.z);
    }
    return text + velocities;
}

/// Its result is the kinetic energy.
LammpsRun run_in_lammps(const std::filesystem::path& data, const Bin& bin, double skin) {
    const std::string wall = fmt::format("all wall/gran hooke {} 0 {} 0 0 0", stiffness, damping);
    return run_lammps(
        fmt::format("units lj\natom_style sphere\nboundary f f f\ncomm_modify vel yes\nread_data \"{0}\"\n"
                    "pair_style gran/hooke/history {1} {2} {3} 0 {4} 0\npair_coeff * *\nneighbor {5} bin\n"
                    "neigh_modify delay 0 every 1 check yes\nfix 1 all nve/sphere\nfix 2 all gravity 1 vector 0 -1 0\n"
                    "fix 3 {6} xplane 0 {7}\nfix 4 {6} yplane 0 NULL\nfix 5 {6} zplane 0 {8}\ntimestep {9}\n"
                    "thermo_modify norm no\nrun {10}",
                    data.string(), stiffness, shear_stiffness, damping, friction, skin, wall, bin.length, bin.depth, dt,
                    steps),
        "ke");
}

Comparison against_the_fastest() {
    World poured;
    populate(poured, count);
    const Bin bin = poured.resource<Bin>();
    // The peers can't be given the contacts' springs, so all sides start without.
    const std::vector<Grain> grains = grains_in(after_steps(Running(std::move(poured), add_systems, 2), 9000).world);
    World world;
    populate(world, grains, bin);
    const Running ours(std::move(world), add_systems);
    const double energy = kinetic_energy(after_steps(ours, steps).world);

    Comparison comparison{{}, {stretch_side("shoal", ours, steps)}, count * steps, "grain and step"};
    const auto folder = std::make_shared<ScratchFolder>();
    const std::filesystem::path data = folder->write("grains.data", lammps_data(grains, bin));
    for (const double skin : {0.1, 0.2}) {
        const ByHand theirs(grains, bin, skin);
        require_close({after_steps(theirs, steps).kinetic_energy()}, {energy}, energy * 1e-6, "the two pours");
        comparison.numerator.push_back(stretch_side(fmt::format("half-list-skin-{}", skin), theirs, steps));
    }
    if (has_lammps()) {
        // Its velocities are half a step ahead, and so it starts from a slightly different state.
        require_close({run_in_lammps(data, bin, 0.2).result}, {energy}, energy * 0.02, "LAMMPS's pour and Shoal's");
        comparison.numerator.push_back({.name = "lammps", .step = {}, .self_timed_step = [folder, data, bin] {
                                            return run_in_lammps(data, bin, 0.2).loop_seconds;
                                        }});
    }
    return comparison;
}

} // namespace
} // namespace dem

std::vector<Row> dem_rows() {
    return {{"dem", "a half list by hand or LAMMPS / Shoal", floor_and_goal(1, 2), dem::against_the_fastest}};
}

} // namespace shoal::bench::pairs
