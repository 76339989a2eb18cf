#include "bench/contest.hpp"
#include "bench/populations.hpp"
#include "bench/probe.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

namespace shoal::bench {
namespace structure {
namespace {

#ifdef SHOAL_HAS_ENTT
/// `prepare` is not timed. `check` gives a checksum after one `step`, which must be that of the sides before it.
template <class Model>
Side side_of(const char* name, std::optional<std::uint64_t>& expected, const auto& prepare, const auto& step,
             const auto& check) {
    const auto model = std::make_shared<Model>();
    prepare(*model);
    step(*model);
    require_same(expected, check(*model), "EnTT and Shoal");
    return {name, [=] { step(*model); }, [=] { prepare(*model); }};
}

/// `by_registry` is a second step for EnTT's side, if there is one. The faster counts.
template <class Second>
Contest against_entt(const auto& prepare, const auto& step, const auto& check, const auto&... by_registry) {
    std::optional<std::uint64_t> expected;
    return {{side_of<Theirs<Second>>("entt", expected, prepare, step, check),
             side_of<Theirs<Second>>("entt-registry", expected, prepare, by_registry, check)...},
            {side_of<Ours<Second>>("shoal", expected, prepare, step, check)},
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

/// Moves every other entity to a second archetype.
template <bool IsMixed>
void mix_if(auto& model) {
    for (std::size_t i = 0; IsMixed && i < population; i += 2) {
        model.mark(i);
    }
}

template <bool IsMixed>
constexpr auto shuffled = [](auto& model) {
    full(model);
    mix_if<IsMixed>(model);
    model.shuffle_ids();
};

Contest spawn() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn(); }, contents);
}

Contest spawn_many() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn_many(); }, contents);
}

template <bool IsMixed>
Contest despawn() {
    const auto by_registry = [](auto& model) { model.despawn_by_registry(); };
    return against_entt<Velocity>(shuffled<IsMixed>, [](auto& model) { model.despawn_all(); }, contents, by_registry);
}

Contest despawn_many() {
    return against_entt<Velocity>(shuffled<false>, [](auto& model) { model.despawn_many(); }, contents);
}

template <bool IsMixed = false>
Contest reading(const auto& sum) {
    const auto once = [](auto& model) {
        if (model.is_empty()) {
            shuffled<IsMixed>(model);
        }
    };
    // A sum over all of them would be the same if handles led to each other's rows.
    const auto check = [sum](auto& model) {
        model.halve_ids();
        const std::uint64_t of_half = sum(model);
        model.start_again();
        return of_half;
    };
    return against_entt<Health>(once, [sum](const auto& model) { benchmark::DoNotOptimize(sum(model)); }, check);
}

/// The least that any store can do with handles and slots of eight bytes: no check, and one flat array.
Side unchecked_reads() {
    struct Arrays {
        std::vector<Entity> ids;
        detail::Buffer<std::uint64_t> rows;
        detail::Buffer<Health> values;
    };
    const auto arrays = std::make_shared<Arrays>();
    for (std::uint32_t i = 0; i < population; ++i) {
        arrays->ids.push_back({i, 1});
        arrays->rows.push_back(i);
        arrays->values.push_back(numbered<Health>(i));
    }
    std::ranges::shuffle(arrays->ids, std::mt19937(1)); // NOLINT(cert-msc51-cpp)
    std::optional<std::uint64_t> expected = population * (population - 1) / 2;
    return checked_side("unchecked", expected, [arrays] {
        return sum_over(arrays->ids, [rows = arrays->rows.data(), values = arrays->values.data()](Entity entity) {
            return values[rows[entity.index]];
        });
    });
}

template <bool IsMixed>
Contest get() {
    Contest contest = reading<IsMixed>([](const auto& model) { return model.get_all(); });
    contest.controls = {unchecked_reads()};
    return contest;
}

Contest get_each() {
    return reading([](const auto& model) { return model.get_all_together(); });
}

Contest get_direct() {
    return reading([](const auto& model) { return model.get_all_directly(); });
}

/// Each side has done it once before the timing, and so has its memory.
template <class Added, bool IsMixed = false>
Contest add_and_remove() {
    const auto step = [](auto& model) {
        model.template add_to_all<Added>();
        model.template remove_from_all<Added>();
    };
    const auto prepare = [step](auto& model) {
        full(model);
        mix_if<IsMixed>(model);
        step(model);
    };
    return against_entt<Velocity>(prepare, step, [](auto& model) {
        const std::uint64_t left = model.template checksum<Added>();
        model.template add_to_all<Added>();
        return left * model.template checksum<Added>() * contents(model);
    });
}
#else
constexpr Contest (*spawn)() = nullptr;
constexpr Contest (*spawn_many)() = nullptr;
template <bool IsMixed>
constexpr Contest (*despawn)() = nullptr;
constexpr Contest (*despawn_many)() = nullptr;
template <bool IsMixed>
constexpr Contest (*get)() = nullptr;
constexpr Contest (*get_each)() = nullptr;
constexpr Contest (*get_direct)() = nullptr;
template <class Added, bool IsMixed = false>
constexpr Contest (*add_and_remove)() = nullptr;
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
} // namespace structure

Cost probe_spawning(bool in_bulk) {
    structure::Ours<structure::Velocity> model;
    World().spawn(); // The allocator's own memory is no cost per entity.
    const double before = resident_bytes();
    in_bulk ? model.spawn_many() : model.spawn();
    return {.bytes = resident_bytes() - before};
}

std::vector<Target> structure_targets() {
    using namespace structure;
    const char* const over_peer = "EnTT / Shoal";
    return {
        {"spawn", over_peer, Goal::at_least, 1, spawn},
        {"spawn-many", over_peer, Goal::at_least, 3, spawn_many},
        {"despawn", over_peer, Goal::at_least, 1.5, despawn<false>},
        {"despawn-mixed", over_peer, Goal::at_least, 1.5, despawn<true>},
        {"despawn-many", over_peer, Goal::at_least, 1, despawn_many},
        {"get", over_peer, Goal::at_least, 1, get<false>},
        {"get-mixed", over_peer, Goal::at_least, 1, get<true>},
        {"get-each", "storage.get / Lookup::get_each", Goal::at_least, 1, get_each},
        {"get-direct", "registry.get / world.get", Goal::at_least, 1, get_direct},
        {"add-remove", over_peer, Goal::at_least, 0.3, add_and_remove<Health>},
        {"add-remove-mixed", over_peer, Goal::at_least, 0.3, add_and_remove<Health, true>},
        {"add-remove-sparse", over_peer, Goal::at_least, 1, add_and_remove<Stunned>},
        {"entity-bytes", "resident bytes beyond the components", Goal::at_most, 22, nullptr, entity_bytes},
    };
}

} // namespace shoal::bench
