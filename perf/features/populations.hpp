#pragma once

// A million entities in Shoal and in EnTT, behind the same functions.

#include <shoal/kernel.hpp>

#ifdef SHOAL_HAS_ENTT
#include <entt/entity/registry.hpp>
#endif

#include <memory>
#include <random>
#include <ranges>

namespace shoal::bench::features::entities {

inline constexpr std::size_t population = 1'000'000;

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

/// Depends on every field.
std::uint64_t checksum_of(const auto& component) {
    const auto& [number, second, third] = component;
    return number_in(component) + static_cast<std::uint64_t>((3 * second) + (5 * third));
}

template <class Id>
std::uint64_t sum_over(const std::vector<Id>& ids, const std::invocable<Id> auto& get) {
    std::uint64_t sum = 0;
    for (const Id id : ids) {
        sum += number_in(get(id));
    }
    return sum;
}

/// Entities with a Position and a `Second`.
template <class Second>
class ShoalPopulation {
public:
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

    void shuffle_ids() { std::ranges::shuffle(ids_, std::mt19937(1)); }
    [[nodiscard]] bool is_empty() const { return world_.count() == 0; }
    [[nodiscard]] std::size_t living() const { return world_.count(); }
    void halve_ids() { ids_.resize(population / 2); }
    void start_again() {
        world_ = World();
        ids_.resize(population);
    }
    template <class Component>
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = 1;
        world_.each([&](const Component& component) { sum += checksum_of(component); });
        return sum;
    }

private:
    World world_;
    std::vector<Entity> ids_ = std::vector<Entity>(population);
};

#ifdef SHOAL_HAS_ENTT
/// It takes each storage from the registry once, which spares EnTT a hash lookup per call, and reserves its room.
/// Its loops are flattened, or its speed would depend on what else the compiler had chosen to inline.
template <class Second>
class EnttPopulation {
public:
    [[gnu::flatten]] void spawn() {
        auto& entities = reserved<entt::entity>();
        auto& positions = reserved<Position>();
        auto& seconds = reserved<Second>();
        for (std::size_t i = 0; i < population; ++i) {
            ids_[i] = entities.generate();
            positions.emplace(ids_[i], numbered<Position>(i));
            seconds.emplace(ids_[i], numbered<Second>(i));
        }
    }
    [[gnu::flatten]] void spawn_many() {
        reserved<entt::entity>().generate(ids_.begin(), ids_.end());
        insert_numbered<Position>();
        insert_numbered<Second>();
    }
    [[gnu::flatten]] void despawn_all() {
        auto& entities = registry_->storage<entt::entity>();
        auto& positions = registry_->storage<Position>();
        auto& seconds = registry_->storage<Second>();
        for (const entt::entity entity : ids_) {
            positions.erase(entity);
            seconds.erase(entity);
            entities.erase(entity);
        }
    }
    [[gnu::flatten]] void despawn_by_registry() {
        for (const entt::entity entity : ids_) {
            registry_->destroy(entity);
        }
    }
    [[nodiscard, gnu::flatten]] std::uint64_t get_all() const {
        const auto& seconds = registry_->storage<Second>();
        return sum_over(ids_, [&](entt::entity entity) { return seconds.get(entity); });
    }
    template <class Added>
    [[gnu::flatten]] void add_to_all() {
        auto& added = registry_->storage<Added>();
        for (std::size_t i = 0; i < population; ++i) {
            added.emplace(ids_[i], numbered<Added>(i));
        }
    }
    template <class Added>
    [[gnu::flatten]] void remove_from_all() {
        auto& added = registry_->storage<Added>();
        for (const entt::entity entity : ids_) {
            added.erase(entity);
        }
    }

    void shuffle_ids() { std::ranges::shuffle(ids_, std::mt19937(1)); }
    [[nodiscard]] bool is_empty() const { return registry_->storage<Second>().empty(); }
    [[nodiscard]] std::size_t living() const { return registry_->storage<entt::entity>().free_list(); }
    void halve_ids() { ids_.resize(population / 2); }
    void start_again() {
        registry_ = std::make_unique<entt::registry>();
        ids_.resize(population);
    }
    template <class Component>
    [[nodiscard]] std::uint64_t checksum() const {
        std::uint64_t sum = 1;
        registry_->view<Component>().each([&](const Component& component) { sum += checksum_of(component); });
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
#endif

} // namespace shoal::bench::features::entities
