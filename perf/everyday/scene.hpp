#pragma once

// The components, checksums and hooks that several of these rows share.

#include "peers/flecs.hpp"
#include "peers/system_body.hpp"
#include "timing/comparison.hpp"

#include <shoal/kernel.hpp>

#include <algorithm>
#include <numeric>
#include <random>

namespace shoal::bench::everyday {

inline constexpr const char* flecs_over_shoal = "flecs / Shoal";

/// The rows keep its fields to whole numbers, so that every side's results are exact.
struct Position {
    float x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);

/// A status that comes and goes.
struct Burning {
    std::uint32_t damage;
};

[[nodiscard]] inline Position position_of(std::size_t number) noexcept { return {static_cast<float>(number), 1, 2}; }

/// A hash of some numbers. Summed over entities, it gives a checksum that doesn't depend on their order.
template <class... Numbers>
[[nodiscard]] std::uint64_t digest(Numbers... numbers) noexcept {
    std::uint64_t hash = 1;
    ((hash = (hash ^ (hash >> 29U) ^ static_cast<std::uint64_t>(numbers)) * 0xD1B5'4A32'D192'ED03ULL), ...);
    return hash;
}

/// The sum of `term` over the entities that have the components that it takes, in Shoal's world or in flecs's.
template <class AnyWorld, class Term, class... Types>
[[nodiscard]] std::uint64_t sum_over(const AnyWorld& world, const Term& term, Parameters<Types...> /*parameters*/) {
    std::uint64_t sum = 0;
    world.each([&](Types... values) { sum += term(values...); });
    return sum;
}
template <class AnyWorld, class Term>
[[nodiscard]] std::uint64_t sum_over(const AnyWorld& world, const Term& term) {
    return sum_over(world, term, parameters_of(&Term::operator()));
}

/// Covers every position, and which of them are burning.
template <class AnyWorld>
[[nodiscard]] std::uint64_t checksum_of_fires(const AnyWorld& world) {
    return sum_over(world, [](const Position& p) { return digest(p.x, p.y, p.z); }) +
           sum_over(world, [](const Position& p, const Burning& burning) { return digest(p.x, burning.damage); });
}

/// The numbers below `count`, in the same random order on every call.
[[nodiscard]] inline std::vector<std::uint32_t> shuffled_numbers(std::size_t count) {
    std::vector<std::uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::shuffle(numbers, std::mt19937(1));
    return numbers;
}

/// Counts the calls of hooks. It must outlive the world, whose destructor runs them too.
struct HookCalls {
    std::uint64_t added = 0;
    std::uint64_t removed = 0;

    [[nodiscard]] std::uint64_t checksum() const noexcept { return digest(added, removed); }

    template <class Component>
    void hook(World& world) {
        world.set_hook([this](OnAdd<Component>) { ++added; });
        world.set_hook([this](OnRemove<Component>) { ++removed; });
    }

#ifdef SHOAL_HAS_FLECS
    template <class Component>
    void hook(flecs::world& world) {
        const ecs_entity_t id = world.component<Component>();
        ecs_type_hooks_t hooks = *ecs_get_hooks_id(world, id);
        hooks.on_add = [](ecs_iter_t* rows) { static_cast<HookCalls*>(rows->ctx)->added += rows->count; };
        hooks.on_remove = [](ecs_iter_t* rows) { static_cast<HookCalls*>(rows->ctx)->removed += rows->count; };
        hooks.ctx = this;
        ecs_set_hooks_id(world, id, &hooks);
    }
#endif
};

#ifdef SHOAL_HAS_FLECS
template <Workload Flecs, Workload Shoal>
[[nodiscard]] Comparison against_flecs(double units, const std::string& unit) {
    ExpectedChecksum expected;
    return {{workload_side<Flecs>("flecs", expected)}, {workload_side<Shoal>("shoal", expected)}, units, unit};
}

/// Times both of flecs's loops, since either may be the faster.
template <template <FlecsLoop> class Flecs, Workload Shoal>
[[nodiscard]] Comparison against_flecs_loops(double units, const std::string& unit) {
    ExpectedChecksum expected;
    return {{workload_side<Flecs<FlecsLoop::each>>("flecs-each", expected),
             workload_side<Flecs<FlecsLoop::run>>("flecs-run", expected)},
            {workload_side<Shoal>("shoal", expected)},
            units,
            unit};
}
#endif

} // namespace shoal::bench::everyday
