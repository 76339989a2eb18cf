// The `flock` scenario, and the same over a cell list.

#include "scenarios/flock.hpp"

#include "pairs/rows.hpp"
#include "peers/cell_list.hpp"
#include "scenarios/torus.hpp"
#include "timing/stretch.hpp"

namespace shoal::bench::pairs {
namespace boids {
namespace {

using namespace scenarios::flock;
using namespace scenarios::torus;

class ByHand {
public:
    explicit ByHand(const World& world)
        : side_(world.resource<Torus>().side), cells_(static_cast<std::uint32_t>(side_ / sight)),
          list_(world.count<Position>(), std::size_t{cells_} * cells_) {
        std::size_t i = 0;
        world.each([&](const Position& p, const Velocity& v) {
            for (std::size_t column = 0; const float value : {p.x, p.y, v.x, v.y}) {
                list_.columns[column++][i] = value;
            }
            ++i;
        });
    }

    void step() {
        list_.sort(urge_x, [this](std::size_t i) { return (cell_along(y, i) * cells_) + cell_along(x, i); });
        look();
        move(column(x), column(y), column(vx), column(vy));
    }
    [[nodiscard]] std::vector<double> headings() const { return list_.by_id(vx); }

private:
    enum Column : std::uint8_t { x, y, vx, vy, urge_x, urge_y, seen, column_count };
    using List = CellList<column_count>;

    float* column(Column which) { return list_.columns[which].data(); }

    [[nodiscard]] std::uint32_t cell_along(Column axis, std::size_t i) const {
        const auto cell = static_cast<std::int32_t>(list_.columns[axis][i] * (static_cast<float>(cells_) / side_));
        return std::min(static_cast<std::uint32_t>(cell), cells_ - 1);
    }

    /// Across the torus's edge, the boid stands in for its own image.
    void scan_around(std::size_t i, const std::invocable<std::uint32_t, std::uint32_t, float, float> auto& scan) const {
        const std::array own{list_.columns[x][i], list_.columns[y][i]};
        const std::uint32_t across = cell_along(x, i);
        for (std::uint32_t next = cell_along(y, i), last = next + 2; next <= last; ++next) {
            const float turns = (next == 0 ? 1.0F : 0.0F) - (next > cells_ ? 1.0F : 0.0F);
            const std::uint32_t row = (next - 1 + (static_cast<std::int32_t>(turns) * cells_)) * cells_;
            const float at_y = own[y] + (turns * side_);
            scan(row + std::max(across, 1U) - 1, row + std::min(across + 2, cells_), own[x], at_y);
            if (across == 0 || across == cells_ - 1) [[unlikely]] {
                const std::uint32_t far = row + cells_ - 1 - across;
                scan(far, far + 1, own[x] + (across == 0 ? side_ : -side_), at_y);
            }
        }
    }

    [[gnu::flatten]] void look() {
        const std::array<const float*, 4> c{column(x), column(y), column(vx), column(vy)};
        for (std::size_t i = 0; i < list_.size(); ++i) {
            const std::array own{c[x][i], c[y][i], c[vx][i], c[vy][i]};
            List::Lanes sums_x{};
            List::Lanes sums_y{};
            List::Lanes counts{};
            const auto scan = [&](std::uint32_t first, std::uint32_t end, float at_x, float at_y) {
                list_.scan(first, end, [&](std::size_t lane, std::size_t j, bool is_there) {
                    const std::array gap{c[x][j] - at_x, c[y][j] - at_y};
                    const float squared = (gap[x] * gap[x]) + (gap[y] * gap[y]);
                    const float pull = cohesion - (separation / (squared + 0.01F));
                    const float turn_x = (pull * gap[x]) + (alignment * (c[vx][j] - own[vx]));
                    const float turn_y = (pull * gap[y]) + (alignment * (c[vy][j] - own[vy]));
                    const bool is_seen = is_there && squared < sight * sight;
                    sums_x[lane] += is_seen ? turn_x : 0;
                    sums_y[lane] += is_seen ? turn_y : 0;
                    counts[lane] += is_seen ? 1.0F : 0.0F;
                });
            };
            scan_around(i, scan);
            column(urge_x)[i] = List::total(sums_x);
            column(urge_y)[i] = List::total(sums_y);
            column(seen)[i] = List::total(counts) - 1;
        }
    }

    void move(float* __restrict px, float* __restrict py, float* __restrict dx, float* __restrict dy) {
        const std::array<const float*, 3> urge{column(urge_x), column(urge_y), column(seen)};
        const auto wrap = [side = side_](float at) { return at - (side * std::floor(at / side)); };
        for (std::size_t i = 0, count = list_.size(); i < count; ++i) {
            const float share = 1 / std::max(urge[2][i], 1.0F);
            const Velocity v = with_speed(dx[i] + (share * urge[0][i]), dy[i] + (share * urge[1][i]), speed);
            dx[i] = v.x;
            dy[i] = v.y;
            px[i] = wrap(px[i] + v.x);
            py[i] = wrap(py[i] + v.y);
        }
    }

    float side_;
    std::uint32_t cells_;
    List list_;
};

Comparison against_cell_list() {
    constexpr std::size_t count = 200'000;
    constexpr int steps = 100;
    World world;
    populate(world, count);
    const Running ours = after_steps(Running(std::move(world), add_systems), 10);
    const ByHand theirs(ours.world);
    std::vector<double> headings;
    after_steps(ours, 1).world.each([&](const Velocity& v) { headings.push_back(v.x); });
    // The sides round differently across the torus's edge, and so may disagree on a boid at the limit of sight.
    const std::vector<double> expected = after_steps(theirs, 1).headings();
    std::size_t odd = 0;
    for (std::size_t i = 0; i < count; ++i) {
        odd += std::abs(headings[i] - expected[i]) < 1e-5 ? 0 : 1;
    }
    require_agreement(odd < count / 10'000, "the two flocks");
    return {{stretch_side("cell-list", theirs, steps)},
            {stretch_side("shoal", ours, steps)},
            count * steps,
            "boid and step"};
}

} // namespace
} // namespace boids

std::vector<Row> flock_rows() {
    return {{"flock-peer", "a cell list by hand / Shoal", floor_and_goal(1, 2), boids::against_cell_list}};
}

} // namespace shoal::bench::pairs
