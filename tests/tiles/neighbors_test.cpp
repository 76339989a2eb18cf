// What entities find around them in tiles, against a search of all pairs.

#include "support/catch.hpp"
#include "tiles/reruns.hpp"

#include <shoal/spatial.hpp>

#include <cmath>
#include <map>

namespace tiled_neighbors {

using namespace shoal;

struct Flat {
    std::array<float, 2> at;
};
SHOAL_FIELDS(Flat, at);
struct Deep {
    std::array<double, 3> at;
};
SHOAL_FIELDS(Deep, at);
struct Radius {
    float value;
};
SHOAL_FIELDS(Radius, value);
struct Mark {
    int value;
};
SHOAL_FIELDS(Mark, value);
struct Wall {};
struct Tally {
    int count, marks;
    bool operator==(const Tally&) const = default;
};
SHOAL_FIELDS(Tally, count, marks);
struct Spring {
    float age, stretch;
};
SHOAL_FIELDS(Spring, age, stretch);
/// The first three are digests of whom a lookup has found.
struct Seen {
    std::uint64_t within, nearest, overlapping;
    Tally listed, summed;
    bool operator==(const Seen&) const = default;
};
SHOAL_FIELDS(Seen, within, nearest, overlapping, listed, summed);

using Discs = SpatialIndex<Flat, Carry<Mark>, SizedBy<Radius>>;
using Points = SpatialIndex<Deep, Carry<Mark>>;
using Touching = NeighborList<Flat, Carry<Mark>, SizedBy<Radius>, PerContact<Spring>>;
using NearWalls = NeighborList<Flat, Without<Wall>, Carry<Mark>, Against<With<Wall>, Carry<Mark>>>;
using Near = NeighborList<Deep, Carry<Mark>>;

constexpr float range = 2;
constexpr int nearest_count = 3;
constexpr int steps = 16;

template <class Source>
struct Counting {
    static constexpr float cutoff = range;

    auto operator()(const Source::Pairs& pair) const {
        using Sum = Source::Pairs::template Lanes<Tally>;
        return pair.each_end(Sum{{1, pair.template other<Mark>().value}}, Sum{{1, pair.template own<Mark>().value}});
    }
};

/// The stretch has a direction, so it shows a contact whose ends were swapped.
struct Stretching {
    auto operator()(Touching::Pairs& pair) const {
        auto& spring = pair.contact();
        spring.age += 1;
        spring.stretch += pair.other<Mark>().value - pair.own<Mark>().value;
        using Sum = Touching::Pairs::Lanes<Tally>;
        return pair.each_end(Sum{{spring.age, spring.stretch}}, Sum{{spring.age, -spring.stretch}});
    }
};

std::uint64_t digest(GlobalId id, int mark) {
    return detail::mix_key(static_cast<std::uint64_t>(id), static_cast<std::uint64_t>(mark));
}

/// All lengths are multiples of `grain`, so distances are exact, and some fall right on a range or a tile's edge.
struct Trial {
    Trial(std::uint64_t number, std::size_t axes) : seed(number), dimensions(axes) {
        Random random(seed, "trial");
        const std::uint32_t most_tiles = dimensions == 2 ? 11 : 5;
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            sides[axis] = 6 + random.below(dimensions == 2 ? 14 : 4);
            box[axis] = random.chance(0.6) ? sides[axis] : 0;
            counts[axis] = 1 + random.below(random.chance(0.4) ? 2U : most_tiles);
        }
        grain = random.chance(0.4) ? 0.25 : 1. / 64;
        // Only a calm model keeps its lists for several steps, and an index makes rows migrate sooner.
        upheaval = random.chance(0.5) ? 0.05 : 0;
        has_index = random.chance(0.6);
        has_lists = !has_index || random.chance(0.5);
    }

    template <class Position>
    [[nodiscard]] Position place(Random& random, int boxes = 1) const {
        Position position{};
        for (std::size_t axis = 0; auto& x : position.at) {
            const int length = static_cast<int>(sides[axis++] / grain);
            const int grains = random.below(boxes * length) - (boxes / 2 * length);
            x = static_cast<float>(grain * grains);
        }
        return position;
    }

    std::uint64_t seed;
    std::size_t dimensions;
    std::array<double, 3> sides{};
    std::array<double, 3> box{};
    std::array<std::uint32_t, 3> counts{};
    double grain;
    double upheaval;
    bool has_index;
    bool has_lists;
};

template <class Position>
void populate(World& world, const Trial& trial) {
    const SpatialOptions options{.box = trial.box, .reach = range};
    if constexpr (std::same_as<Position, Flat>) {
        world.insert_resource(Discs(options));
        world.insert_resource(Touching({.box = trial.box}));
        world.insert_resource(NearWalls({.cutoff = range, .box = trial.box}));
    } else {
        world.insert_resource(Points(options));
        world.insert_resource(Near({.cutoff = range, .box = trial.box}));
    }
    const auto row = [&](std::size_t nth) {
        Random random(trial.seed, "start", nth);
        return std::tuple{trial.place<Position>(random), Radius{static_cast<float>(random.below(8)) / 8},
                          Mark{random.below(100)}, Seen{}};
    };
    world.spawn_many(200, row);
    world.spawn_many(60, [&](std::size_t nth) { return std::tuple_cat(row(200 + nth), std::tuple{Wall{}}); });
}

template <class Index, class Position>
void look(const Position& p, Seen& seen, const Index& index, GlobalIds ids) {
    const auto of = [&](const Index::Neighbor& other) {
        return digest(ids.of(other.entity), other.template get<Mark>().value);
    };
    seen.within = seen.nearest = seen.overlapping = 0;
    int found = 0;
    index.within(p, range, [&](const Index::Neighbor& other) {
        seen.within += of(other);
        ++found;
    });
    // Any more might lie beyond the reach.
    index.nearest(p, std::min(found, nearest_count),
                  [&](const Index::Neighbor& other) { seen.nearest = (3 * seen.nearest) + of(other); });
    if constexpr (std::same_as<Index, Discs>) {
        index.overlapping(p, range, [&](const Index::Neighbor& other) { seen.overlapping += of(other); });
    }
}

template <class Source, class Law = Counting<Source>>
void add_sum(Schedule& schedule, const char* name, Tally Seen::* tally) {
    schedule.add(name, [tally](Seen& seen, PairSum<Source, Law> sum) { seen.*tally = *sum; });
}

template <class Position>
void add_systems(Schedule& schedule, const Trial& trial) {
    constexpr bool is_flat = std::same_as<Position, Flat>;
    if (trial.has_index) {
        schedule.add("look", look<std::conditional_t<is_flat, Discs, Points>, Position>);
    }
    if constexpr (is_flat) {
        trial.has_lists ? add_sum<Touching, Stretching>(schedule, "touch", &Seen::listed) : void();
        trial.has_lists ? add_sum<NearWalls>(schedule, "walls", &Seen::summed) : void();
    } else {
        trial.has_lists ? add_sum<Near>(schedule, "list", &Seen::listed) : void();
        trial.has_index ? add_sum<Points>(schedule, "sum", &Seen::summed) : void();
    }
    schedule.add("live", [trial](Entity self, Position& p, Radius& radius, Mark& mark, Random random, Commands& later) {
        for (auto& x : p.at) {
            x += static_cast<float>(trial.grain * (random.below(4) - 1));
        }
        mark.value = random.below(100);
        radius.value += random.chance(0.1) ? 1.F / 32 : 0;
        p = random.chance(trial.upheaval) ? trial.place<Position>(random, 5) : p;
        if (random.chance(trial.upheaval)) {
            later.spawn(trial.place<Position>(random), Radius{0.5F}, Mark{7}, Seen{});
        }
        random.chance(trial.upheaval) ? later.despawn(self) : void();
    });
}

struct Row {
    std::array<double, 3> at{};
    double radius = 0;
    int mark = 0;
    bool is_wall = false;
    Seen seen{};
};
using Rows = std::map<GlobalId, Row>;

template <class Position>
Rows rows_of(const TiledWorld& world) {
    Rows rows;
    world.each_local([&](GlobalId id, const Position& p, const Radius& radius, const Mark& mark, const Seen& seen) {
        rows[id] = {.radius = radius.value, .mark = mark.value, .seen = seen};
        std::ranges::copy(p.at, rows[id].at.begin());
    });
    world.each_local([&](GlobalId id, With<Wall>) { rows[id].is_wall = true; });
    return rows;
}

struct Oracle {
    [[nodiscard]] double distance_squared(const Row& own, const Row& other) const {
        double sum = 0;
        for (std::size_t axis = 0; axis < trial.dimensions; ++axis) {
            double gap = other.at[axis] - own.at[axis];
            gap -= trial.box[axis] != 0 ? trial.box[axis] * std::nearbyint(gap / trial.box[axis]) : 0;
            sum += gap * gap;
        }
        return sum;
    }

    void look(const Row& own, const Rows& rows, Seen& seen) const {
        std::vector<std::pair<double, GlobalId>> found;
        for (const auto& [id, other] : rows) {
            const double squared = distance_squared(own, other);
            if (squared <= range * range) {
                seen.within += digest(id, other.mark);
                found.emplace_back(squared, id);
            }
            if (const double apart = range + other.radius; trial.dimensions == 2 && squared <= apart * apart) {
                seen.overlapping += digest(id, other.mark);
            }
        }
        std::ranges::sort(found);
        found.resize(std::min<std::size_t>(found.size(), nearest_count));
        for (const auto& [squared, id] : found) {
            seen.nearest = (3 * seen.nearest) + digest(id, rows.at(id).mark);
        }
    }

    void add_pair(const Rows::value_type& own_row, const Rows::value_type& other_row, Seen& seen) {
        const auto add = [](Tally& sum, Tally term) { sum = {sum.count + term.count, sum.marks + term.marks}; };
        const Row& own = own_row.second;
        const Row& other = other_row.second;
        const double squared = distance_squared(own, other);
        const Tally term = squared < range * range ? Tally{1, other.mark} : Tally{};
        if (trial.dimensions == 3) {
            add(seen.listed, trial.has_lists ? term : Tally{});
            add(seen.summed, trial.has_index ? term : Tally{});
        } else if (trial.has_lists) {
            add(seen.summed, own.is_wall != other.is_wall ? term : Tally{});
            if (const double apart = own.radius + other.radius; squared < apart * apart) {
                Tally& spring = springs[{own_row.first, other_row.first}] =
                    old_springs[{own_row.first, other_row.first}];
                add(spring, {1, other.mark - own.mark});
                add(seen.listed, spring);
            }
        }
    }

    /// Returns the ids of those who saw something else in the step between.
    std::vector<std::int64_t> mistaken(const Rows& before, const Rows& after) {
        old_springs = std::exchange(springs, {});
        std::vector<std::int64_t> ids;
        for (const auto& own : before) {
            Seen seen{};
            trial.has_index ? look(own.second, before, seen) : void();
            for (const auto& other : before) {
                own.first != other.first ? add_pair(own, other, seen) : void();
            }
            if (const auto now = after.find(own.first); now != after.end() && now->second.seen != seen) {
                ids.push_back(static_cast<std::int64_t>(own.first));
            }
        }
        return ids;
    }

    Trial trial;
    std::map<std::pair<GlobalId, GlobalId>, Tally> springs;
    std::map<std::pair<GlobalId, GlobalId>, Tally> old_springs;
};

template <class Position>
void check_trial(std::uint64_t seed) {
    const Trial trial(seed, Position{}.at.size());
    CAPTURE(seed, trial.sides, trial.box, trial.counts, trial.grain, trial.upheaval, trial.has_index, trial.has_lists);
    const shoal::test::TiledModel model{[&](World& world) { populate<Position>(world, trial); },
                                        [&](Schedule& schedule) { add_systems<Position>(schedule, trial); },
                                        {.counts = trial.counts, .seed = seed, .settings = {.threads = 1}}};
    TiledWorld world(model.populate, model.add_systems, model.options);
    Oracle oracle{trial, {}, {}};
    Rows before = rows_of<Position>(world);
    REQUIRE(before.size() == 260);
    for (int step = 0; step < steps; ++step) {
        CAPTURE(step);
        world.step();
        Rows after = rows_of<Position>(world);
        const std::vector<std::int64_t> mistaken = oracle.mistaken(before, after);
        CAPTURE(mistaken);
        REQUIRE(mistaken.empty());
        before = std::move(after);
    }
    CHECK(shoal::test::hash_of_rerun(model, steps, seed) == world.hash());
}

TEST_CASE("tiles in a plane find all neighbours and keep all contacts", "[tiles]") {
    check_trial<Flat>(GENERATE(Catch::Generators::range(0, 16)));
}

TEST_CASE("tiles in space find all neighbours", "[tiles]") {
    check_trial<Deep>(GENERATE(Catch::Generators::range(0, 16)));
}

TEST_CASE("of a crowd in one place, the nearest are those with the lowest ids", "[tiles]") {
    const auto fill = [](World& world) {
        world.insert_resource(Discs({.reach = range}));
        world.spawn_many(600, [](std::size_t nth) {
            return std::tuple{Flat{{nth < 300 ? 9.F : 0.F, 0}}, Radius{}, Mark{static_cast<int>(nth)}, Seen{}};
        });
    };
    const auto add = [](Schedule& schedule) {
        schedule.add("gather", [](Flat& p) { p = {}; });
        schedule.add("look", look<Discs, Flat>);
    };
    TiledWorld tiles(fill, add, {.counts = {2, 1}});
    tiles.step();
    const Rows rows = rows_of<Flat>(tiles);
    std::uint64_t expected = 0;
    for (auto row = rows.begin(); row != std::next(rows.begin(), nearest_count); ++row) {
        expected = (3 * expected) + digest(row->first, row->second.mark);
    }
    CHECK(std::ranges::count(rows, expected, [](const auto& row) { return row.second.seen.nearest; }) == 600);
}

TEST_CASE("a lookup that one tile can't answer is refused", "[tiles]") {
    const double side = GENERATE(0., 40.);
    const auto step = [side](double reach, const std::function<void(const Flat&, const Discs&)>& lookup) {
        const auto fill = [=](World& world) {
            world.insert_resource(Discs({.box = {side, side}, .reach = reach}));
            world.spawn_many(9, [](std::size_t nth) {
                return std::tuple{Flat{{4.5F * static_cast<float>(nth), 0}}, Radius{0.25F}, Mark{}};
            });
        };
        const auto add = [&](Schedule& schedule) {
            schedule.add("look", [&lookup](const Flat& p, const Discs& discs) { lookup(p, discs); });
        };
        TiledWorld(fill, add, {.counts = {4, 1}}).step();
    };
    const auto ignore = [](const auto&...) {};
    const auto beyond = [](const Flat& p) { return Flat{{p.at[0] + 6, 0}}; };
    const auto around = [&](const Flat& p, const Discs& discs) { discs.within(p, 5, ignore); };
    CHECK_NOTHROW(step(5, around));
    CHECK_NOTHROW(step(1, [&](auto& p, auto& discs) { discs.within({{beyond(p).at[0], NAN}}, 1, ignore); }));
    CHECK_REFUSED(step(0, around), "give its SpatialOptions a reach");
    CHECK_REFUSED(step(1, around), "\"look\"", "SpatialOptions::reach");
    CHECK_REFUSED(step(1, [&](auto& p, auto& discs) { discs.within(beyond(p), 0.5F, ignore); }), "reach");
    CHECK_REFUSED(step(1, [&](auto& p, auto& discs) { discs.in_box(p, beyond(p), ignore); }), "reach");
    CHECK_REFUSED(step(1, [&](auto& p, auto& discs) { discs.along(p, beyond(p), ignore); }), "reach");
    CHECK_REFUSED(step(1, [&](auto& p, auto& discs) { discs.overlapping(p, 5.F, ignore); }), "reach");
    CHECK_REFUSED(step(1, [&](auto& p, auto& discs) { discs.nearest(p, 2, ignore); }), "reach");
    CHECK_REFUSED(step(1, [&](auto& p, auto& discs) { discs.nearest(p, 9, ignore); }), "reach");
    CHECK_REFUSED(step(1, [&](auto&, auto& discs) { discs.pairs(1, ignore); }), "one tile's members");
    CHECK_REFUSED(step(1, [&](auto&, auto& discs) { ignore(discs.size()); }), "one tile's members");
}

} // namespace tiled_neighbors
