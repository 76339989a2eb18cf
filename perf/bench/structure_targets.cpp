#include "bench/contest.hpp"
#include "bench/probe.hpp"

#include <shoal/shoal.hpp>

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#ifdef SHOAL_HAS_ENTT
#include <entt/entity/registry.hpp>
#endif

#include <memory>
#include <random>
#include <ranges>

namespace shoal::bench {
namespace structure {
namespace {

constexpr std::size_t population = 1'000'000;

struct Position {
    float x, y, z;
};
SHOAL_FIELDS(Position, x, y, z);
struct Velocity {
    float x, y, z;
};
SHOAL_FIELDS(Velocity, x, y, z);
/// Stored whole.
struct Health {
    float now, most, regrowth;
};
struct Stunned {
    float left, total, strength;
};
SHOAL_SPARSE(Stunned);

template <class Component>
Component numbered(std::size_t i) {
    return {static_cast<float>(i), 1, 2};
}

/// What `numbered` put into a component.
std::uint64_t number_in(const auto& component) {
    const auto& [number, second, third] = component;
    return static_cast<std::uint32_t>(number);
}

template <class Id>
std::uint64_t sum_over(const std::vector<Id>& ids, const std::invocable<Id> auto& get) {
    std::uint64_t sum = 0;
    for (const Id id : ids) {
        sum += number_in(get(id));
    }
    return sum;
}

/// Entities with a Position and a `Second`. `Theirs` has the same functions.
template <class Second>
class Ours {
public:
    static constexpr const char* name = "shoal";

    void spawn() {
        for (std::size_t i = 0; i < population; ++i) {
            ids_[i] = world_.spawn(numbered<Position>(i), numbered<Second>(i));
        }
    }
    void spawn_many() {
        world_.spawn_many(
            population, [](std::size_t i) { return std::tuple{numbered<Position>(i), numbered<Second>(i)}; }, ids_);
    }
    void despawn_all() {
        for (const Entity entity : ids_) {
            world_.despawn(entity);
        }
    }
    [[nodiscard]] std::uint64_t get_all() const {
        std::uint64_t sum = 0;
        world_.each([&](Lookup<const Second> seconds) {
            sum = sum_over(ids_, [&](Entity entity) { return seconds.get(entity); });
        });
        return sum;
    }
    [[nodiscard]] std::uint64_t get_all_directly() const {
        return sum_over(ids_, [this](Entity entity) { return world_.get<Second>(entity); });
    }
    template <class Added>
    void add_to_all() {
        for (std::size_t i = 0; i < population; ++i) {
            world_.insert(ids_[i], numbered<Added>(i));
        }
    }
    template <class Added>
    void remove_from_all() {
        for (const Entity entity : ids_) {
            world_.remove<Added>(entity);
        }
    }

    void shuffle_ids() { std::ranges::shuffle(ids_, std::mt19937(1)); } // NOLINT(cert-msc51-cpp)
    [[nodiscard]] bool is_empty() const { return world_.count() == 0; }
    void start_again() { world_ = World(); }
    template <class Component>
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = 1;
        world_.each([&](const Component& component) { sum += number_in(component) + 1; });
        return sum;
    }

private:
    World world_;
    std::vector<Entity> ids_ = std::vector<Entity>(population);
};

#ifdef SHOAL_HAS_ENTT
/// It takes each storage from the registry once, which spares EnTT a hash lookup per call, and reserves its room.
template <class Second>
class Theirs {
public:
    static constexpr const char* name = "entt";

    void spawn() {
        auto& entities = reserved<entt::entity>();
        auto& positions = reserved<Position>();
        auto& seconds = reserved<Second>();
        for (std::size_t i = 0; i < population; ++i) {
            ids_[i] = entities.generate();
            positions.emplace(ids_[i], numbered<Position>(i));
            seconds.emplace(ids_[i], numbered<Second>(i));
        }
    }
    void spawn_many() {
        reserved<entt::entity>().generate(ids_.begin(), ids_.end());
        insert_numbered<Position>();
        insert_numbered<Second>();
    }
    void despawn_all() {
        for (const entt::entity entity : ids_) {
            registry_->destroy(entity);
        }
    }
    [[nodiscard]] std::uint64_t get_all() const {
        const auto& seconds = registry_->storage<Second>();
        return sum_over(ids_, [&](entt::entity entity) { return seconds.get(entity); });
    }
    [[nodiscard]] std::uint64_t get_all_directly() const {
        return sum_over(ids_, [this](entt::entity entity) { return registry_->get<Second>(entity); });
    }
    template <class Added>
    void add_to_all() {
        auto& added = registry_->storage<Added>();
        for (std::size_t i = 0; i < population; ++i) {
            added.emplace(ids_[i], numbered<Added>(i));
        }
    }
    template <class Added>
    void remove_from_all() {
        auto& added = registry_->storage<Added>();
        for (const entt::entity entity : ids_) {
            added.erase(entity);
        }
    }

    void shuffle_ids() { std::ranges::shuffle(ids_, std::mt19937(1)); } // NOLINT(cert-msc51-cpp)
    [[nodiscard]] bool is_empty() const { return registry_->storage<Second>().empty(); }
    void start_again() { registry_ = std::make_unique<entt::registry>(); }
    template <class Component>
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = 1;
        registry_->view<Component>().each([&](const Component& component) { sum += number_in(component) + 1; });
        return sum;
    }

private:
    template <class Component>
    auto& reserved() {
        auto& storage = registry_->storage<Component>();
        storage.reserve(population);
        return storage;
    }
    template <class Component>
    void insert_numbered() {
        const auto values = std::views::iota(0) | std::views::transform([](int i) { return numbered<Component>(i); });
        reserved<Component>().insert(ids_.begin(), ids_.end(), values.begin());
    }

    std::unique_ptr<entt::registry> registry_ = std::make_unique<entt::registry>();
    std::vector<entt::entity> ids_ = std::vector<entt::entity>(population);
};

/// `prepare` is not timed. `check` gives a checksum after one `step`.
template <class Second>
Contest against_entt(const auto& prepare, const auto& step, const auto& check) {
    std::optional<std::uint64_t> expected;
    const auto side_of = [&]<class Model>(const std::shared_ptr<Model>& model) {
        prepare(*model);
        step(*model);
        const std::uint64_t checksum = check(*model);
        require_agreement(checksum == expected.value_or(checksum), "EnTT and Shoal");
        expected = checksum;
        return Side{Model::name, [=] { step(*model); }, [=] { prepare(*model); }};
    };
    return {{side_of(std::make_shared<Theirs<Second>>())},
            {side_of(std::make_shared<Ours<Second>>())},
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

Contest spawn() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn(); }, contents);
}

Contest spawn_many() {
    return against_entt<Velocity>(empty, [](auto& model) { model.spawn_many(); }, contents);
}

Contest despawn() {
    return against_entt<Velocity>(shuffled, [](auto& model) { model.despawn_all(); }, contents);
}

template <bool Directly>
Contest get() {
    const auto once = [](auto& model) {
        if (model.is_empty()) {
            shuffled(model);
        }
    };
    const auto sum = [](const auto& model) { return Directly ? model.get_all_directly() : model.get_all(); };
    return against_entt<Health>(once, [sum](const auto& model) { benchmark::DoNotOptimize(sum(model)); }, sum);
}

/// Each side has done it once before the timing, and so has its memory.
template <class Added>
Contest add_and_remove() {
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
#else
constexpr Contest (*spawn)() = nullptr;
constexpr Contest (*spawn_many)() = nullptr;
constexpr Contest (*despawn)() = nullptr;
template <bool Directly>
constexpr Contest (*get)() = nullptr;
template <class Added>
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
        {"despawn", over_peer, Goal::at_least, 1.5, despawn},
        {"get", over_peer, Goal::at_least, 1, get<false>},
        {"get-direct", "registry.get / world.get", Goal::at_least, 1, get<true>},
        {"add-remove", over_peer, Goal::at_least, 0.3, add_and_remove<Health>},
        {"add-remove-sparse", over_peer, Goal::at_least, 1, add_and_remove<Stunned>},
        {"entity-bytes", "resident bytes beyond the components", Goal::at_most, 22, nullptr, entity_bytes},
    };
}

} // namespace shoal::bench
