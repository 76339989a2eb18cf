// Direct calls on single entities, a million times over.

#include "features/populations.hpp"
#include "features/probe.hpp"
#include "features/rows.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

namespace shoal::bench::features {
namespace entities {
namespace {

#ifdef SHOAL_HAS_ENTT
/// `prepare` is not timed. `check` gives a checksum after one `step`, which must be that of the sides before it.
template <class Model>
Side side_of(const char* name, ExpectedChecksum& expected, const auto& prepare, const auto& step, const auto& check) {
    const auto model = std::make_shared<Model>();
    prepare(*model);
    step(*model);
    require_same(expected, check(*model), "EnTT and Shoal");
    return {name, [=] { step(*model); }, [=] { prepare(*model); }};
}

/// `by_registry`, if given, is a second way for EnTT to do the step. The faster of the two counts.
template <class Second>
Comparison against_entt(const auto& prepare, const auto& step, const auto& check, const auto&... by_registry) {
    ExpectedChecksum expected;
    return {{side_of<EnttPopulation<Second>>("entt", expected, prepare, step, check),
             side_of<EnttPopulation<Second>>("entt-registry", expected, prepare, by_registry, check)...},
            {side_of<ShoalPopulation<Second>>("shoal", expected, prepare, step, check)},
            population,
            "entity"};
}

constexpr auto empty = [](auto& model) { model.start_again(); };
constexpr auto full = [](auto& model) {
    model.start_again();
    model.spawn_many();
};
constexpr auto contents = [](const auto& model) {
    return (model.template checksum<Position>() * model.template checksum<Velocity>()) + model.living();
};

constexpr auto shuffled = [](auto& model) {
    full(model);
    model.shuffle_ids();
};

Comparison spawn() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn(); }, contents);
}

Comparison spawn_many() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn_many(); }, contents);
}

Comparison despawn() {
    const auto by_registry = [](auto& model) { model.despawn_by_registry(); };
    return against_entt<Velocity>(shuffled, [](auto& model) { model.despawn_all(); }, contents, by_registry);
}

Comparison get() {
    const auto once = [](auto& model) {
        if (model.is_empty()) {
            shuffled(model);
        }
    };
    // The check sums half of them, since the sum of all would not notice handles that led to each other's rows.
    const auto check = [](auto& model) {
        model.halve_ids();
        const std::uint64_t of_half = model.get_all();
        model.start_again();
        return of_half;
    };
    return against_entt<Health>(once, [](const auto& model) { benchmark::DoNotOptimize(model.get_all()); }, check);
}

/// Each side does it once before the timing, so that it has already allocated its memory.
template <class Added>
Comparison add_and_remove() {
    const auto step = [](auto& model) {
        model.template add_to_all<Added>();
        model.template remove_from_all<Added>();
    };
    const auto prepare = [step](auto& model) {
        full(model);
        step(model);
    };
    return against_entt<Velocity>(prepare, step, [](auto& model) {
        const std::uint64_t left = model.template checksum<Added>();
        model.template add_to_all<Added>();
        return left * model.template checksum<Added>() * contents(model);
    });
}
#endif

Reading entity_bytes() {
    const auto overhead = [](const char* probe) {
        return (run_probe(probe, population).bytes / population) - sizeof(Position) - sizeof(Velocity);
    };
    const double singly = overhead("spawn");
    const double in_bulk = overhead("spawn-many");
    return {std::max(singly, in_bulk), fmt::format("one at a time {:.1f}, in bulk {:.1f}", singly, in_bulk)};
}

} // namespace
} // namespace entities

Cost probe_spawning(bool in_bulk) {
    entities::ShoalPopulation<entities::Velocity> model;
    World().spawn(); // The allocator's own memory is no cost per entity.
    const double before = resident_bytes();
    in_bulk ? model.spawn_many() : model.spawn();
    return {.bytes = resident_bytes() - before};
}

std::vector<Row> entities_rows() {
    using namespace entities;
    const char* const over_peer = "EnTT / Shoal";
    return {
        {"spawn", over_peer, at_least(0.8), SHOAL_IF_ENTT(spawn)},
        {"spawn-many", over_peer, at_least(3), SHOAL_IF_ENTT(spawn_many)},
        {"despawn", over_peer, at_least(1.4), SHOAL_IF_ENTT(despawn)},
        {"get", over_peer, at_least(0.55), SHOAL_IF_ENTT(get)},
        {"add-remove", over_peer, at_least(0.18), SHOAL_IF_ENTT(add_and_remove<Health>)},
        {"add-remove-sparse", over_peer, at_least(0.7), SHOAL_IF_ENTT(add_and_remove<Stunned>)},
        {"entity-bytes", "resident bytes beyond the components", at_most(22), nullptr, entity_bytes},
    };
}

} // namespace shoal::bench::features
