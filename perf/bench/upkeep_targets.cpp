#include "bench/contest.hpp"

#include <shoal/shoal.hpp>

#include <benchmark/benchmark.h>

#include <memory>
#include <unordered_map>

namespace shoal::bench {
namespace upkeep {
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

/// On a grid of eighths, so that near distances are exact.
Place any_place(Random& random, const Place& size) {
    const auto up_to = [&](float most) { return std::floor(8 * random.uniform(0.0F, most)) / 8; };
    return {up_to(size.x), up_to(size.y), up_to(size.z)};
}

Place shifted(const Place& place, float by) { return {place.x + by, place.y + by, place.z + by}; }

/// What both sides do in one step. There are enough that no branch predictor learns them.
struct Script {
    std::vector<std::pair<std::uint32_t, Place>> moves;
    std::vector<Place> balls;
    std::vector<Place> boxes;
};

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

class BucketMap {
public:
    explicit BucketMap(const Play& play) : places_(play.start) {
        buckets_.reserve(object_count);
        for (std::uint32_t object = 0; object < object_count; ++object) {
            buckets_.emplace(key_of(places_[object]), object);
        }
    }

    std::uint64_t step(const Script& script) {
        for (const auto& [object, to] : script.moves) {
            move(object, to);
        }
        std::uint64_t sum = 0;
        for (const Place& c : script.balls) {
            sum += sum_near(c, [&](const Place& p) {
                return ((p.x - c.x) * (p.x - c.x)) + ((p.y - c.y) * (p.y - c.y)) + ((p.z - c.z) * (p.z - c.z)) <=
                       range * range;
            });
        }
        for (const Place& c : script.boxes) {
            sum += sum_near(c, [&](const Place& p) {
                return std::max({std::abs(p.x - c.x), std::abs(p.y - c.y), std::abs(p.z - c.z)}) <= range;
            });
        }
        return sum;
    }

private:
    /// The offset puts all heights, and all lookups' reach, in one layer of buckets.
    static std::uint64_t cell_of(float x) noexcept { return static_cast<std::uint32_t>((x + 1640) / 160); }
    static std::uint64_t key_of(std::uint64_t x, std::uint64_t y, std::uint64_t z) noexcept {
        return (x << 40U) | (y << 20U) | z;
    }
    static std::uint64_t key_of(const Place& p) noexcept { return key_of(cell_of(p.x), cell_of(p.y), cell_of(p.z)); }

    void move(std::uint32_t object, const Place& to) {
        if (const std::uint64_t from = key_of(std::exchange(places_[object], to)); from != key_of(to)) {
            auto node = buckets_.extract(std::find_if(buckets_.find(from), buckets_.end(),
                                                      [&](const auto& entry) { return entry.second == object; }));
            node.key() = key_of(to);
            buckets_.insert(std::move(node));
        }
    }

    [[nodiscard]] std::uint64_t sum_near(const Place& centre, const std::predicate<const Place&> auto& passes) const {
        std::uint64_t sum = 0;
        for (std::uint64_t x = cell_of(centre.x - range); x <= cell_of(centre.x + range); ++x) {
            for (std::uint64_t y = cell_of(centre.y - range); y <= cell_of(centre.y + range); ++y) {
                for (std::uint64_t z = cell_of(centre.z - range); z <= cell_of(centre.z + range); ++z) {
                    for (auto [entry, end] = buckets_.equal_range(key_of(x, y, z)); entry != end; ++entry) {
                        sum += passes(places_[entry->second]) ? entry->second + 1 : 0;
                    }
                }
            }
        }
        return sum;
    }

    std::vector<Place> places_;
    std::unordered_multimap<std::uint64_t, std::uint32_t> buckets_;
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
            const auto add = [&](Entity entity) { sum += entity.index + 1; };
            for (const Place& centre : script.balls) {
                places.within(centre, range, add);
            }
            for (const Place& centre : script.boxes) {
                places.in_box(shifted(centre, -range), shifted(centre, range), add);
            }
            total = sum;
        });
        return total;
    }

    /// Makes the next step rebuild it.
    void replace_index() { world_.insert_resource(Places()); }

private:
    World world_;
    std::vector<Entity> objects_;
};

template <class Model>
Side playing_side(const std::string& name, const std::shared_ptr<Model>& model,
                  const std::shared_ptr<const Play>& play) {
    return {name, [model, play, step = std::size_t{0}]() mutable {
                benchmark::DoNotOptimize(model->step(play->scripts[step++ % play->scripts.size()]));
            }};
}

Contest objects() {
    const auto play = std::make_shared<const Play>();
    const auto map = std::make_shared<BucketMap>(*play);
    const auto world = std::make_shared<IndexedWorld>(play->start);
    for (const Script& script : play->scripts) {
        require_agreement(map->step(script) == world->step(script), "the multimap and the index");
    }
    return {{playing_side("multimap", map, play)}, {playing_side("shoal", world, play)}, 1, "step"};
}

/// 100 of a million objects jump to anywhere.
Contest patching() {
    static constexpr std::uint32_t population = 1'000'000;
    static constexpr std::size_t jumps = 100;
    constexpr Place size{4000, 4000, 4000};
    const auto side_of = [&](const std::string& name, bool rebuilds, std::uint64_t& sum) {
        Random random(1, "patch");
        std::vector<Place> start(population);
        std::ranges::generate(start, [&] { return any_place(random, size); });
        auto step = [rebuilds, size, random,
                     world = std::make_shared<IndexedWorld>(start)](std::size_t looked_up = 1) mutable {
            Script script;
            std::generate_n(std::back_inserter(script.moves), jumps,
                            [&] { return std::pair{random.below(population), any_place(random, size)}; });
            for (const auto& [object, place] : std::span(script.moves).last(looked_up)) {
                script.balls.push_back(place);
            }
            if (rebuilds) {
                world->replace_index();
            }
            return world->step(script);
        };
        sum = step(jumps) + step(jumps) + step(jumps);
        return Side{name, step};
    };
    std::array<std::uint64_t, 2> sums{};
    Contest contest{{side_of("rebuild", true, sums[0])}, {side_of("patch", false, sums[1])}, 1, "step"};
    require_agreement(sums[0] == sums[1], "a rebuilt index and a patched one");
    return contest;
}

} // namespace
} // namespace upkeep

std::vector<Target> upkeep_targets() {
    return {
        {"objects", "a multimap of buckets / Shoal", Goal::at_least, 3, upkeep::objects},
        {"patch", "a new index / catching up", Goal::at_least, 10, upkeep::patching},
    };
}

} // namespace shoal::bench
