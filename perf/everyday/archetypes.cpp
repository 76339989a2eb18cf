// The fixed costs of finding and visiting archetypes, in a small world and in a fragmented one.

#include "everyday/rows.hpp"
#include "everyday/scene.hpp"
#include "timing/simulation.hpp"

#include <shoal/query.hpp>

namespace shoal::bench::everyday {
namespace archetypes {
namespace {

/// Work of a few nanoseconds is repeated, so that the cost of calling a side doesn't count.
constexpr int calls_per_step = 100;

struct Velocity {
    float x, y, z;
};
SHOAL_FIELDS(Velocity, x, y, z);

template <int Number>
struct Part {
    std::uint32_t value;
};

/// Only one entity has it.
struct Leader {
    std::uint32_t term;
};

using PartNumbers = std::make_integer_sequence<int, 15>;

/// Each entity has each of the first `parts` parts by a coin flip.
struct Population {
    std::uint32_t entities;
    int parts;
};
constexpr Population few{256, 5};
/// It has about 28,000 archetypes.
constexpr Population fragmented{65'536, PartNumbers::size()};

/// Calls `insert(entity, part)` for each part of each entity that `spawn()` returns.
template <int... Number>
void populate(Population population, const std::invocable auto& spawn, const auto& insert,
              std::integer_sequence<int, Number...> /*numbers*/) {
    Random random(1, "parts");
    for (std::uint32_t i = 0; i < population.entities; ++i) {
        const std::uint32_t flips = random.below(1U << population.parts);
        const auto entity = spawn();
        ((((flips >> Number) & 1U) != 0 ? insert(entity, Part<Number>{i}) : void()), ...);
    }
}

constexpr std::size_t mover_count = 16;
constexpr auto move = [](Position& p, const Velocity& v) { p = {p.x + v.x, p.y + v.y, p.z + v.z}; };
constexpr auto wear = [](Part<0>& part) { ++part.value; };
constexpr auto reelect = [](Leader& leader) { ++leader.term; };

template <class AnyWorld>
std::uint64_t checksum_of_parts(const AnyWorld& world) {
    return sum_over(world, [](const Part<0>& first, const Part<14>& last) { return digest(first.value, last.value); }) +
           sum_over(world, [](const Leader& leader) { return digest(leader.term); });
}

struct ShoalMovers {
    World world;

    ShoalMovers() {
        world.spawn_many(mover_count, [](std::size_t i) { return std::tuple{position_of(i), Velocity{1, 2, 3}}; });
    }
    void step() {
        for (int call = 0; call < calls_per_step; ++call) {
            world.each(move);
        }
    }
    [[nodiscard]] std::uint64_t checksum() const { return checksum_of_fires(world); }
};

struct ShoalParts : Simulation {
    void build(Population population) {
        populate(
            population, [this] { return world.spawn(); },
            [this](Entity entity, auto part) { world.insert(entity, part); }, PartNumbers{});
        world.spawn(Leader{0});
    }
    [[nodiscard]] std::uint64_t checksum() const { return checksum_of_parts(world); }
};

struct ShoalFindLeader : ShoalParts {
    ShoalFindLeader() { build(fragmented); }
    void step() {
        for (int call = 0; call < calls_per_step; ++call) {
            world.each(reelect);
        }
    }
};

struct ShoalWear : ShoalParts {
    ShoalWear() {
        build(fragmented);
        schedule.add("wear", wear);
    }
};

struct ShoalReplaceLeader : ShoalParts {
    ShoalReplaceLeader() {
        build(fragmented);
        schedule.add("replace", [](Entity self, const Leader& leader, Commands& commands) {
            commands.despawn(self);
            commands.spawn(Leader{leader.term + 1});
        });
    }
};

struct ShoalNewQuery : ShoalParts {
    ShoalNewQuery() { build(few); }
    [[nodiscard]] std::uint64_t count() const {
        return QueryTerms().with<Part<0>, Part<1>, Part<2>>("e").without<Part<3>>("e").query().on(world).count();
    }
};

#ifdef SHOAL_HAS_FLECS
template <FlecsLoop Loop>
struct FlecsMovers {
    flecs::world world;
    decltype(flecs_system<Loop>(world, move)) system = flecs_system<Loop>(world, move);

    FlecsMovers() {
        for (std::size_t i = 0; i < mover_count; ++i) {
            world.entity().set(position_of(i)).set(Velocity{1, 2, 3});
        }
    }
    void step() {
        for (int call = 0; call < calls_per_step; ++call) {
            system();
        }
    }
    [[nodiscard]] std::uint64_t checksum() const { return checksum_of_fires(world); }
};

template <int... Number>
auto register_parts(const flecs::world& world, std::integer_sequence<int, Number...> /*numbers*/) {
    return std::tuple{FlecsComponent<Part<Number>>(world)...};
}

struct FlecsParts {
    flecs::world world;
    decltype(register_parts(world, PartNumbers{})) parts = register_parts(world, PartNumbers{});
    FlecsComponent<Leader> leader{world};

    void build(Population population) {
        populate(
            population, [this] { return ecs_new(world); },
            [this]<class T>(ecs_entity_t entity, T part) { std::get<FlecsComponent<T>>(parts).insert(entity, part); },
            PartNumbers{});
        leader.insert(ecs_new(world), {0});
    }
    [[nodiscard]] std::uint64_t checksum() const { return checksum_of_parts(world); }
};

struct FlecsFindLeader : FlecsParts {
    FlecsFindLeader() { build(fragmented); }
    void step() {
        for (int call = 0; call < calls_per_step; ++call) {
            // With the type named, flecs walks that component's tables and builds no query.
            world.each<Leader>(reelect);
        }
    }
};

template <FlecsLoop Loop>
struct FlecsWear : FlecsParts {
    std::function<void()> step;

    FlecsWear() {
        build(fragmented);
        step = flecs_system<Loop>(world, wear);
    }
};

/// It runs the system by itself, which takes less than half the time of a pipeline.
struct FlecsReplaceLeader : FlecsParts {
    flecs::system system;

    FlecsReplaceLeader() {
        build(fragmented);
        system = world.system<const Leader>().each([this](flecs::entity self, const Leader& old) {
            ecs_delete(world, self);
            leader.insert(ecs_new(world), {old.term + 1});
        });
    }
    void step() { ecs_run(world, system, 0, nullptr); }
};

struct FlecsNewQuery : FlecsParts {
    FlecsNewQuery() { build(few); }
    [[nodiscard]] std::uint64_t count() const {
        ecs_query_desc_t description{};
        description.terms[0].id = std::get<0>(parts).id();
        description.terms[1].id = std::get<1>(parts).id();
        description.terms[2].id = std::get<2>(parts).id();
        description.terms[3].id = std::get<3>(parts).id();
        description.terms[3].oper = EcsNot;
        description.cache_kind = EcsQueryCacheNone;
        ecs_query_t* const query = ecs_query_init(world, &description);
        const std::int32_t matches = ecs_query_count(query).entities;
        ecs_query_fini(query);
        return matches;
    }
};

Comparison each_small() { return against_flecs_loops<FlecsMovers, ShoalMovers>(calls_per_step, "call"); }
Comparison each_fragmented() { return against_flecs<FlecsFindLeader, ShoalFindLeader>(calls_per_step, "call"); }
Comparison iterate_fragmented() {
    return against_flecs_loops<FlecsWear, ShoalWear>(fragmented.entities / 2.0, "entity");
}
Comparison step_fragmented() { return against_flecs<FlecsReplaceLeader, ShoalReplaceLeader>(1, "step"); }

/// Making the empty world and destroying the full one are not timed.
template <class Parts>
Side building_side(const std::string& name, ExpectedChecksum& expected) {
    const auto parts = std::make_shared<std::unique_ptr<Parts>>();
    Side side{name, [parts] { (*parts)->build(fragmented); }, [parts] { *parts = std::make_unique<Parts>(); }};
    side.prepare();
    side.step();
    check_side(name, expected, (*parts)->checksum());
    return side;
}

Comparison new_archetypes() {
    ExpectedChecksum expected;
    return {{building_side<FlecsParts>("flecs", expected)},
            {building_side<ShoalParts>("shoal", expected)},
            fragmented.entities,
            "entity"};
}

Comparison query_create() {
    ExpectedChecksum expected;
    return {{checked_side("flecs", expected, [flecs = std::make_shared<FlecsNewQuery>()] { return flecs->count(); })},
            {checked_side("shoal", expected, [shoal = std::make_shared<ShoalNewQuery>()] { return shoal->count(); })},
            1,
            "query"};
}
#endif

} // namespace
} // namespace archetypes

std::vector<Row> archetypes_rows() {
    using namespace archetypes;
    return {
        {"each-small", flecs_over_shoal, floor_and_goal(0.9, 2), SHOAL_IF_FLECS(each_small)},
        {"each-fragmented", flecs_over_shoal, floor_and_goal(1, 3), SHOAL_IF_FLECS(each_fragmented)},
        {"iterate-fragmented", flecs_over_shoal, floor_and_goal(0.9, 2), SHOAL_IF_FLECS(iterate_fragmented)},
        {"step-fragmented", flecs_over_shoal, floor_and_goal(0.9, 2), SHOAL_IF_FLECS(step_fragmented)},
        {"new-archetypes", flecs_over_shoal, floor_and_goal(0.8, 2), SHOAL_IF_FLECS(new_archetypes)},
        {"query-create", flecs_over_shoal, floor_and_goal(0.4, 1), SHOAL_IF_FLECS(query_create)},
    };
}

} // namespace shoal::bench::everyday
