// The `dambreak` scenario while its column collapses, and the same over a cell list.

#include "pairs/rows.hpp"
#include "peers/cell_list.hpp"
#include "scenarios/dambreak.hpp"
#include "timing/stretch.hpp"

namespace shoal::bench::pairs {
namespace sph {
namespace {

using namespace scenarios::dambreak;

class ByHand {
public:
    explicit ByHand(const World& world)
        : tank_(world.resource<Tank>()),
          cells_{cells_along(tank_.length), cells_along(3 * tank_.column), cells_along(tank_.depth)},
          list_(world.count<Position>(), std::size_t{cells_[0]} * cells_[1] * cells_[2]) {
        std::size_t i = 0;
        world.each([&](const Position& p, const Velocity& v) {
            for (std::size_t column = 0; const float value : {p.x, p.y, p.z, v.x, v.y, v.z}) {
                list_.columns[column++][i] = value;
            }
            ++i;
        });
    }

    void step() {
        list_.sort(density, [this](std::size_t i) { return cell_of(i); });
        weigh();
        push();
        move();
    }
    [[nodiscard]] std::vector<double> heights() const { return list_.by_id(y); }

private:
    enum Column : std::uint8_t { x, y, z, vx, vy, vz, density, stress, ax, ay, az, column_count };
    using List = CellList<column_count>;

    /// There is an empty cell at each end.
    static std::uint32_t cells_along(float length) { return static_cast<std::uint32_t>(length / support) + 3; }

    [[nodiscard]] std::uint32_t cell_of(std::size_t i) const {
        const auto along = [&](Column axis) {
            const auto cell = static_cast<std::int32_t>(list_.columns[axis][i] * (1 / support));
            return static_cast<std::uint32_t>(std::clamp(cell, 0, static_cast<std::int32_t>(cells_[axis]) - 3)) + 1;
        };
        return (((along(z) * cells_[1]) + along(y)) * cells_[0]) + along(x);
    }

    [[nodiscard]] std::array<float*, column_count> pointers() {
        std::array<float*, column_count> all{};
        std::ranges::transform(list_.columns, all.begin(), [](std::vector<float>& column) { return column.data(); });
        return all;
    }

    [[gnu::always_inline]] void scan_around(std::size_t i, const auto& add) const {
        const std::uint32_t corner = cell_of(i) - ((cells_[1] + 1) * cells_[0]) - 1;
        for (std::uint32_t plane = 0; plane < 3; ++plane) {
            for (std::uint32_t row = 0; row < 3; ++row) {
                const std::uint32_t first = corner + (((plane * cells_[1]) + row) * cells_[0]);
                list_.scan(first, first + 3, add);
            }
        }
    }

    [[gnu::flatten]] void weigh() {
        const std::array<float*, column_count> c = pointers();
        for (std::size_t i = 0; i < list_.size(); ++i) {
            const std::array own{c[x][i], c[y][i], c[z][i]};
            List::Lanes sums{};
            scan_around(i, [&](std::size_t lane, std::size_t j, bool is_there) {
                const std::array gap{c[x][j] - own[x], c[y][j] - own[y], c[z][j] - own[z]};
                const float q = std::sqrt((gap[x] * gap[x]) + (gap[y] * gap[y]) + (gap[z] * gap[z])) * (1 / support);
                const float square = (1 - q) * (1 - q);
                sums[lane] += is_there && q < 1 ? square * square * (1 + (4 * q)) : 0;
            });
            const Fluid fluid = fluid_at(peak_density * List::total(sums));
            c[density][i] = fluid.density;
            c[stress][i] = fluid.stress;
        }
    }

    [[gnu::flatten]] void push() {
        const std::array<float*, column_count> c = pointers();
        for (std::size_t i = 0; i < list_.size(); ++i) {
            const std::array own{c[x][i], c[y][i], c[z][i], c[vx][i], c[vy][i], c[vz][i], c[density][i], c[stress][i]};
            List::Lanes sums_x{};
            List::Lanes sums_y{};
            List::Lanes sums_z{};
            scan_around(i, [&](std::size_t lane, std::size_t j, bool is_there) {
                const std::array gap{c[x][j] - own[x], c[y][j] - own[y], c[z][j] - own[z]};
                const float squared = (gap[x] * gap[x]) + (gap[y] * gap[y]) + (gap[z] * gap[z]);
                const float approach =
                    ((own[vx] - c[vx][j]) * gap[x]) + ((own[vy] - c[vy][j]) * gap[y]) + ((own[vz] - c[vz][j]) * gap[z]);
                const float drag = (2 * viscosity * smoothing) * (approach > 0 ? approach : 0) /
                                   ((squared + (0.01F * smoothing * smoothing)) * (own[density] + c[density][j]));
                const float fade = 1 - (std::sqrt(squared) * (1 / support));
                const float all = (-20 * peak_density / (support * support)) * fade * fade * fade *
                                  (own[stress] + c[stress][j] + drag);
                const float strength = is_there && fade > 0 ? all : 0;
                sums_x[lane] += strength * gap[x];
                sums_y[lane] += strength * gap[y];
                sums_z[lane] += strength * gap[z];
            });
            c[ax][i] = List::total(sums_x);
            c[ay][i] = List::total(sums_y);
            c[az][i] = List::total(sums_z);
        }
    }

    void move() {
        const std::array<float*, column_count> c = pointers();
        const std::array sides{tank_.length, std::numeric_limits<float>::infinity(), tank_.depth};
        for (std::size_t axis = x; axis <= z; ++axis) {
            const float weight = axis == y ? tank_.gravity : 0;
            for (std::size_t i = 0, count = list_.size(); i < count; ++i) {
                c[vx + axis][i] += dt * (c[ax + axis][i] + wall_push(c[axis][i], sides[axis]) - weight);
                c[axis][i] += dt * c[vx + axis][i];
            }
        }
    }

    Tank tank_;
    std::array<std::uint32_t, 3> cells_;
    List list_;
};

World collapsing(std::size_t particles, int steps) {
    World world;
    populate(world, particles);
    return after_steps(Running(std::move(world), add_systems, 2), steps).world;
}

std::vector<double> heights_in(const World& world) {
    std::vector<double> heights;
    world.each([&](const Position& p) { heights.push_back(p.y); });
    return heights;
}

Comparison against_cell_list() {
    constexpr std::size_t particles = 36'000;
    constexpr int steps = 50;
    const Running ours(collapsing(particles, 1000), add_systems);
    const ByHand theirs(ours.world);
    require_close(heights_in(after_steps(ours, 20).world), after_steps(theirs, 20).heights(), 1e-3,
                  "the two dam breaks");
    return {{stretch_side("cell-list", theirs, steps)},
            {stretch_side("shoal", ours, steps)},
            particles * steps,
            "particle and step"};
}

Comparison on_two_threads() {
    constexpr std::size_t particles = 300'000;
    constexpr int steps = 20;
    const World start = collapsing(particles, 200);
    ExpectedChecksum expected;
    const auto side = [&](const std::string& name, std::size_t threads) {
        const Running ours(start, add_systems, threads);
        check_side(name, expected, after_steps(ours, 2).world.hash());
        return stretch_side(name, ours, steps);
    };
    return one_thread_over_two(side, particles * steps, "particle and step");
}

} // namespace
} // namespace sph

std::vector<Row> sph_rows() {
    return {{"sph", "a cell list by hand / Shoal", floor_and_goal(1.5, 2.5), sph::against_cell_list},
            {"sph-threads", "one thread / two", floor_and_goal(1.6, 1.9), sph::on_two_threads}};
}

} // namespace shoal::bench::pairs
