// What a server pays to check its state, to keep frames of it, and to send it.

#include "features/rows.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

#include <benchmark/benchmark.h>

#ifdef SHOAL_HAS_ENTT
#include <entt/entity/registry.hpp>
#endif

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace shoal::bench::features {
namespace rollback {

struct Pose {
    float x, y, z, heading;
};
SHOAL_FIELDS(Pose, x, y, z, heading);
struct Motion {
    float x, y, z;
};
SHOAL_FIELDS(Motion, x, y, z);
struct Vitals {
    std::int32_t health, shield, ammo, team;
};
SHOAL_FIELDS(Vitals, health, shield, ammo, team);
struct Awake {};
template <std::size_t Bit>
struct Trait {
    std::uint32_t value;
};

namespace {

constexpr std::size_t units = 200'000;
constexpr std::size_t all_bytes = units * (sizeof(Pose) + sizeof(Motion) + sizeof(Vitals));

/// A twentieth of the units are awake, and a step writes those.
struct Server {
    Server() {
        const auto unit = [](std::size_t i) {
            return std::tuple{Pose{static_cast<float>(i), 0, 0, 0}, Motion{1, 1, 1}, Vitals{100, 50, 9, 1}};
        };
        world.spawn_many(units / 20, [&](std::size_t i) { return std::tuple_cat(unit(i), std::tuple{Awake{}}); });
        world.spawn_many(units - (units / 20), unit);
        schedule.add("move", [](Pose& pose, const Motion& motion, With<Awake>) { pose.x += motion.x; });
    }

    World world;
    Schedule schedule{{.threads = 1}};
    std::array<World, 8> frames;
    std::size_t turn = 0;
};

Comparison hash() {
    const auto server = std::make_shared<Server>();
    const auto bytes = std::make_shared<detail::Buffer<char>>(all_bytes, 'x');
    return {{{"xxh3", [bytes] { benchmark::DoNotOptimize(XXH3_64bits(bytes->data(), bytes->size())); }}},
            {{"shoal", [server] { benchmark::DoNotOptimize(server->world.hash()); }}},
            units,
            "entity"};
}

Comparison save_frame() {
    const auto server = std::make_shared<Server>();
    const Side shoal{"shoal", [server] { server->frames[server->turn++ % 8] = server->world; },
                     [server] { server->schedule.run(server->world); }};
    for (int turn = 0; turn < 32; ++turn) {
        shoal.prepare();
        shoal.step();
    }
    require_agreement(server->frames.back().hash() == server->world.hash(), "a frame and its world");
    const auto bytes = std::make_shared<detail::Buffer<char>>(9 * all_bytes, 'x');
    const auto copy = [bytes, turn = std::size_t{0}]() mutable {
        std::memcpy(bytes->data() + ((1 + (turn++ % 8)) * all_bytes), bytes->data(), all_bytes);
    };
    return {{{"memcpy", copy}}, {shoal}, units, "entity"};
}

/// Arrays that never change in length, compared with a copy of what was sent.
struct PlainReplication {
    PlainReplication() {
        for (std::size_t i = 0; i < units; ++i) {
            now[i].x = sent[i].x = replica[i].x = static_cast<float>(i < units / 20 ? i : i - (units / 20));
        }
    }
    void replicate() {
        delta.clear();
        for (std::uint32_t i = 0; i < units; ++i) {
            if (std::bit_cast<Bits>(now[i]) != std::bit_cast<Bits>(sent[i])) {
                delta.emplace_back(i, sent[i] = now[i]);
            }
        }
        for (const auto& [index, pose] : delta) {
            replica.at(index) = pose;
        }
    }

    using Bits = std::array<std::uint64_t, 2>;
    detail::Buffer<Pose> now = detail::Buffer<Pose>(units, Pose{});
    detail::Buffer<Pose> sent = now;
    detail::Buffer<Pose> replica = now;
    std::vector<std::pair<std::uint32_t, Pose>> delta;
};

Comparison replicate() {
    const auto plain = std::make_shared<PlainReplication>();
    const Side by_hand{
        "by-hand", [plain] { plain->replicate(); },
        [plain] { std::ranges::for_each(std::span(plain->now).first(units / 20), [](Pose& pose) { pose.x += 1; }); }};
    const auto server = std::make_shared<Server>();
    const auto writer = std::make_shared<DeltaWriter>(DeltaWriter::of<Pose>());
    const auto replica = std::make_shared<World>(make_replica(units));
    const Side shoal{"shoal", [server, writer, replica] { apply_delta<Pose>(*replica, writer->next(server->world)); },
                     [server] { server->schedule.run(server->world); }};
    for (const Side& side : {by_hand, shoal, by_hand, shoal}) {
        side.prepare();
        side.step();
    }
    bool agree = replica->count<Pose>() == units;
    replica->each([&](Entity unit, const Pose& pose) { agree = agree && pose.x == plain->replica[unit.index].x; });
    require_agreement(agree, "the replicas");
    return {{by_hand}, {shoal}, units, "entity"};
}

#ifdef SHOAL_HAS_ENTT
template <std::size_t... Bit>
Comparison copy_all_traits(std::index_sequence<Bit...> /*bits*/, bool is_assigned) {
    constexpr std::uint32_t count = 65'536;
    const auto worlds = std::make_shared<std::array<World, 2>>();
    const auto registries = std::make_shared<std::array<entt::registry, 2>>();
    for (std::uint32_t i = 0; i < count; ++i) {
        const Entity entity = worlds->front().spawn();
        const entt::entity twin = registries->front().create();
        const auto add = [&](auto trait) {
            worlds->front().insert(entity, trait);
            registries->front().emplace<decltype(trait)>(twin, trait);
        };
        (((i >> Bit) % 2 != 0 ? add(Trait<Bit>{i}) : void()), ...);
    }
    const auto copy_pools = [registries, is_assigned] {
        auto& [from, to] = *registries;
        is_assigned ? to.clear() : void(to = {});
        to.storage<entt::entity>().clear();
        const auto entities = from.storage<entt::entity>().reach();
        for (const auto [entity] : entities) {
            to.storage<entt::entity>().generate(entity);
        }
        const auto copy_pool = [&to]<class Pool>(const Pool& pool) {
            const entt::sparse_set& members = pool;
            to.insert<typename Pool::value_type>(members.rbegin(), members.rend(), pool.rbegin());
        };
        (copy_pool(from.storage<Trait<Bit>>()), ...);
    };
    const auto copy_world = [worlds, is_assigned] {
        is_assigned ? worlds->back() = worlds->front() : worlds->back() = World(worlds->front());
    };
    copy_pools();
    copy_world();
    require_agreement(worlds->back().count<Trait<5>>() == registries->back().storage<Trait<5>>().size(), "the copies");
    return {{{"entt", copy_pools}}, {{"shoal", copy_world}}, count, "entity"};
}

Comparison copy_fragmented() { return copy_all_traits(std::make_index_sequence<13>(), false); }
Comparison assign_fragmented() { return copy_all_traits(std::make_index_sequence<13>(), true); }
#endif

} // namespace
} // namespace rollback

std::vector<Row> rollback_rows() {
    return {{"hash", "XXH3 / Shoal", floor_and_goal(0.2, 0.5), rollback::hash},
            {"save-frame", "memcpy / Shoal", floor_and_goal(2, 8), rollback::save_frame},
            {"replicate", "a diff by hand / Shoal", at_least(0.1), rollback::replicate},
            {"copy-fragmented", "EnTT / Shoal", floor_and_goal(0.7, 2), SHOAL_IF_ENTT(rollback::copy_fragmented)},
            {"assign-fragmented", "EnTT / Shoal", at_least(0.7), SHOAL_IF_ENTT(rollback::assign_fragmented)}};
}

} // namespace shoal::bench::features
