// Objects that move a little and are looked up by place, as in a game server's area of interest.

#include "everyday/rows.hpp"

#include <shoal/kernel.hpp>
#include <shoal/spatial.hpp>

#include <benchmark/benchmark.h>

#include <numeric>

namespace shoal::bench::everyday {
namespace objects {
namespace {

struct Place {
    float x, y, z;
};
SHOAL_FIELDS(Place, x, y, z);
using Places = SpatialIndex<Place>;

constexpr std::uint32_t object_count = 10'000;
constexpr std::size_t per_step = 1000;
constexpr Place world_size{4000, 80, 4000};
constexpr float range = 30;

/// Coordinates are multiples of an eighth, so that short distances are exact and both sides find the same objects.
Place any_place(Random& random, const Place& size) {
    const auto up_to = [&](float most) { return std::floor(8 * random.uniform(0.0F, most)) / 8; };
    return {up_to(size.x), up_to(size.y), up_to(size.z)};
}

Place shifted(const Place& place, float by) { return {place.x + by, place.y + by, place.z + by}; }

/// What both sides do in one step.
struct Script {
    std::vector<std::pair<std::uint32_t, Place>> moves;
    std::vector<Place> balls;
    std::vector<Place> boxes;
    std::vector<Place> low_corners;
    std::vector<Place> high_corners;
};

/// The starting places, and enough scripts that no branch predictor learns them.
struct Play {
    std::vector<Place> start;
    std::vector<Script> scripts;

    /// A move is up to 8 units along each axis. The second half of the scripts takes the objects back.
    Play() : start(object_count), scripts(64) {
        Random random(1, "objects");
        std::ranges::generate(start, [&] { return any_place(random, world_size); });
        std::vector<Place> now = start;
        for (std::size_t step = 0; step < scripts.size(); ++step) {
            for (std::size_t i = 0; i < per_step; ++i) {
                scripts[step].balls.push_back(any_place(random, world_size));
                scripts[step].boxes.push_back(any_place(random, world_size));
                scripts[step].low_corners.push_back(shifted(scripts[step].boxes.back(), -range));
                scripts[step].high_corners.push_back(shifted(scripts[step].boxes.back(), range));
                if (step < scripts.size() / 2) {
                    const auto object = static_cast<std::uint32_t>((10 * i) + random.below(10U));
                    const Place by = shifted(any_place(random, {16, 16, 16}), -8);
                    Place& place = now[object];
                    scripts[scripts.size() - 1 - step].moves.emplace_back(object, place);
                    place = {place.x + by.x, std::clamp(place.y + by.y, 0.0F, world_size.y), place.z + by.z};
                    scripts[step].moves.emplace_back(object, place);
                }
            }
        }
    }
};

/// A grid over the ground, since the world is flat. Each step sorts all objects by cell, so that a row of cells is one
/// stretch of an array. That is faster than keeping a list in each cell.
class FlatGrid {
public:
    explicit FlatGrid(std::span<const Place> start) : places_(start.begin(), start.end()) {}

    std::uint64_t step(const Script& script) {
        for (const auto& [object, to] : script.moves) {
            places_[object] = to;
        }
        sort_by_cell();
        std::uint64_t sum = 0;
        for (const Place& centre : script.balls) {
            sum += sum_near(centre,
                            [](float x, float y, float z) { return (x * x) + (y * y) + (z * z) <= range * range; });
        }
        for (const Place& centre : script.boxes) {
            sum += sum_near(centre, [](float x, float y, float z) {
                return std::max({std::abs(x), std::abs(y), std::abs(z)}) <= range;
            });
        }
        return sum;
    }

private:
    struct Entry {
        Place place;
        std::uint32_t object;
    };

    /// The width of a lookup. Half or twice this is slower.
    static constexpr int cell_side = 60;
    /// Objects stray past the world's edge by at most this, lookups included.
    static constexpr float margin = 320;
    static constexpr int side = (static_cast<int>(world_size.x + (2 * margin)) / cell_side) + 1;

    static int cell_along(float x) noexcept { return static_cast<int>((x + margin) * (1.0F / cell_side)); }
    static int cell_of(const Place& place) noexcept { return (cell_along(place.x) * side) + cell_along(place.z); }

    void sort_by_cell() {
        std::ranges::transform(places_, cells_.begin(), cell_of);
        std::ranges::fill(starts_, 0);
        for (const int cell : cells_) {
            ++starts_[cell];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::uint32_t object = 0; object < object_count; ++object) {
            sorted_[--starts_[cells_[object]]] = {places_[object], object};
        }
    }

    [[nodiscard]] std::uint64_t sum_near(const Place& centre,
                                         std::predicate<float, float, float> auto is_inside) const {
        std::uint64_t sum = 0;
        for (int row = cell_along(centre.x - range); row <= cell_along(centre.x + range); ++row) {
            const std::uint32_t end = starts_[(row * side) + cell_along(centre.z + range) + 1];
            for (std::uint32_t i = starts_[(row * side) + cell_along(centre.z - range)]; i < end; ++i) {
                const auto& [place, object] = sorted_[i];
                // A product, since a branch here would often be mispredicted.
                sum +=
                    std::uint64_t{object + 1} *
                    static_cast<std::uint32_t>(is_inside(place.x - centre.x, place.y - centre.y, place.z - centre.z));
            }
        }
        return sum;
    }

    std::vector<Place> places_;
    std::vector<int> cells_ = std::vector<int>(object_count);
    std::vector<std::uint32_t> starts_ = std::vector<std::uint32_t>((side * side) + 1);
    std::vector<Entry> sorted_ = std::vector<Entry>(object_count);
};

class IndexedWorld {
public:
    explicit IndexedWorld(std::span<const Place> start) : objects_(start.size()) {
        world_.spawn_many(start.size(), [&](std::size_t i) { return std::tuple{start[i]}; }, objects_);
        world_.insert_resource(Places());
    }

    std::uint64_t step(const Script& script) {
        for (const auto& [object, to] : script.moves) {
            world_.modify<Place>(objects_[object], [&destination = to](Place& place) { place = destination; });
        }
        std::uint64_t total = 0;
        world_.each([&](const Places& places) {
            std::uint64_t sum = 0;
            const auto add = [&](std::size_t /*nth*/, Entity entity) { sum += entity.index + 1; };
            places.within_each(script.balls, range, add);
            places.in_box_each(script.low_corners, script.high_corners, add);
            total = sum;
        });
        return total;
    }

private:
    World world_;
    std::vector<Entity> objects_;
};

/// It is checked over all the scripts, and then goes round them, one a step.
template <class Index>
Side playing_side(const std::string& name, ExpectedChecksum& expected, const std::shared_ptr<const Play>& play) {
    const auto index = std::make_shared<Index>(play->start);
    std::uint64_t checksum = 0;
    for (const Script& script : play->scripts) {
        checksum = (31 * checksum) + index->step(script);
    }
    check_side(name, expected, checksum);
    return {name, [index, play, step = std::size_t{0}]() mutable {
                benchmark::DoNotOptimize(index->step(play->scripts[step++ % play->scripts.size()]));
            }};
}

Comparison against_grid() {
    const auto play = std::make_shared<const Play>();
    ExpectedChecksum expected;
    return {{playing_side<FlatGrid>("grid", expected, play)},
            {playing_side<IndexedWorld>("shoal", expected, play)},
            1,
            "step"};
}

} // namespace
} // namespace objects

std::vector<Row> objects_rows() {
    return {{"objects-grid", "a flat grid by hand / Shoal", floor_and_goal(0.9, 2), objects::against_grid}};
}

} // namespace shoal::bench::everyday
