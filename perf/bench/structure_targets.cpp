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
    const std::uint64_t checksum = check(*model);
    require_agreement(checksum == expected.value_or(checksum), "EnTT and Shoal");
    expected = checksum;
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
constexpr auto shuffled = [](auto& model) {
    full(model);
    model.shuffle_ids();
};
constexpr auto contents = [](const auto& model) {
    return model.template checksum<Position>() * model.template checksum<Velocity>();
};

/// Moves every other entity to a second archetype.
template <bool IsMixed>
void mix_if(auto& model) {
    for (std::size_t i = 0; IsMixed && i < population; i += 2) {
        model.mark(i);
    }
}

Contest spawn() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn(); }, contents);
}

Contest spawn_many() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn_many(); }, contents);
}

template <bool IsMixed>
Contest despawn() {
    const auto prepare = [](auto& model) {
        full(model);
        mix_if<IsMixed>(model);
        model.shuffle_ids();
    };
    const auto by_registry = [](auto& model) { model.despawn_by_registry(); };
    return against_entt<Velocity>(prepare, [](auto& model) { model.despawn_all(); }, contents, by_registry);
}

Contest despawn_many() {
    return against_entt<Velocity>(shuffled, [](auto& model) { model.despawn_many(); }, contents);
}

Contest reading(const auto& sum) {
    const auto once = [](auto& model) {
        if (model.is_empty()) {
            shuffled(model);
        }
    };
    return against_entt<Health>(once, [sum](const auto& model) { benchmark::DoNotOptimize(sum(model)); }, sum);
}

/// The least that a checked read can do: test the generation in a slot of eight bytes, and read one flat array. With
/// `InBlocks` it also finds the row's block in one table, which is the least that a store of archetypes can add.
template <bool InBlocks>
Side checked_reads(const std::string& name) {
    struct Slot {
        std::uint32_t generation;
        std::uint32_t row;
    };
    struct Arrays {
        std::vector<Entity> ids;
        detail::Buffer<Slot> slots;
        detail::Buffer<Health> values;
        std::vector<const Health*> blocks;
    };
    const auto arrays = std::make_shared<Arrays>();
    for (std::uint32_t i = 0; i < population; ++i) {
        arrays->ids.push_back({i, 1});
        arrays->slots.push_back({1, i});
        arrays->values.push_back(numbered<Health>(i));
    }
    for (std::size_t row = 0; row < population; row += detail::block_rows) {
        arrays->blocks.push_back(&arrays->values[row]);
    }
    std::ranges::shuffle(arrays->ids, std::mt19937(1)); // NOLINT(cert-msc51-cpp)
    std::optional<std::uint64_t> expected = population * (population - 1) / 2;
    return checked_side(name, expected, [arrays] {
        const auto read = [slots = std::span(arrays->slots), values = arrays->values.data(),
                           blocks = arrays->blocks.data()](Entity entity) {
            if (entity.index >= slots.size() || slots[entity.index].generation != entity.generation) {
                throw Error("the entity is dead");
            }
            const std::uint32_t row = slots[entity.index].row;
            if (InBlocks && blocks[row / detail::block_rows] == nullptr) {
                throw Error("the entity has no such component");
            }
            return InBlocks ? blocks[row / detail::block_rows][row % detail::block_rows] : values[row];
        };
        return sum_over(arrays->ids, read);
    });
}

Contest get() {
    Contest contest = reading([](const auto& model) { return model.get_all(); });
    contest.controls = {checked_reads<false>("checked-arrays"), checked_reads<true>("checked-blocks")};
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
        {"get", over_peer, Goal::at_least, 1, get},
        {"get-each", "storage.get / Lookup::get_each", Goal::at_least, 1, get_each},
        {"get-direct", "registry.get / world.get", Goal::at_least, 1, get_direct},
        {"add-remove", over_peer, Goal::at_least, 0.3, add_and_remove<Health>},
        {"add-remove-mixed", over_peer, Goal::at_least, 0.3, add_and_remove<Health, true>},
        {"add-remove-sparse", over_peer, Goal::at_least, 1, add_and_remove<Stunned>},
        {"entity-bytes", "resident bytes beyond the components", Goal::at_most, 22, nullptr, entity_bytes},
    };
}

} // namespace shoal::bench
