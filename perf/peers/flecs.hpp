#pragma once

// flecs in its fastest idioms: its C functions with ids found beforehand, and cached queries with no pipeline.

#ifdef SHOAL_HAS_FLECS

#include "peers/system_body.hpp"

#include <flecs.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

namespace shoal::bench {

/// A component type in one world.
template <class T>
class FlecsComponent {
public:
    explicit FlecsComponent(const flecs::world& world) : world_(world), id_(world.component<T>()) {}

    [[nodiscard]] ecs_entity_t id() const noexcept { return id_; }

    void insert(ecs_entity_t entity, T value) const {
        *static_cast<T*>(ecs_ensure_id(world_, entity, id_, sizeof(T))) = std::move(value);
    }
    void remove(ecs_entity_t entity) const { ecs_remove_id(world_, entity, id_); }
    [[nodiscard]] T& of(ecs_entity_t entity) const { return *static_cast<T*>(ecs_get_mut_id(world_, entity, id_)); }

private:
    ecs_world_t* world_;
    ecs_entity_t id_;
};

/// The table of the entities that have just these components. Spawning into it saves a move for each.
template <class... Components>
[[nodiscard]] ecs_table_t* flecs_table(const flecs::world& world) {
    ecs_table_t* table = nullptr;
    ((table = ecs_table_add_id(world, table, world.component<Components>())), ...);
    return table;
}

/// The two ways to iterate a query: flecs calls the body for each entity, or hands over each table's arrays.
enum class FlecsLoop : std::uint8_t { each, run };

template <FlecsLoop Loop, class Body, class... Types>
[[nodiscard]] auto flecs_system(const flecs::world& world, Body body, Parameters<Types&...> /*parameters*/) {
    return [body, query = world.query_builder<Types...>().cached().build()] {
        if constexpr (Loop == FlecsLoop::each) {
            query.each(body);
        } else {
            ecs_iter_t table = ecs_query_iter(query.c_ptr()->world, query.c_ptr());
            while (ecs_query_next(&table)) {
                [&]<std::int8_t... Field>(std::integer_sequence<std::int8_t, Field...>) {
                    for_each_row(body, table.count,
                                 static_cast<Types*>(ecs_field_w_size(&table, sizeof(Types), Field))...);
                }(std::make_integer_sequence<std::int8_t, sizeof...(Types)>{});
            }
        }
    };
}

/// Returns a function that runs `body` over a cached query of its parameters. It must not outlive the world.
template <FlecsLoop Loop, class Body>
[[nodiscard]] auto flecs_system(const flecs::world& world, Body body) {
    return flecs_system<Loop>(world, body, parameters_of(&Body::operator()));
}

/// A flecs world of one table, in the form that `peer_swarm_side` takes.
template <std::size_t Rows, class... Components>
class FlecsRows {
public:
    FlecsRows() {
        ecs_table_t* const table = flecs_table<Components...>(world_);
        std::ranges::generate(entities_, [&] { return ecs_new_w_table(world_, table); });
    }

    template <class Component>
    [[nodiscard]] Component load(std::size_t row) const {
        return std::get<FlecsComponent<Component>>(components_).of(entities_[row]);
    }
    template <class Component>
    void store(std::size_t row, const Component& value) {
        std::get<FlecsComponent<Component>>(components_).of(entities_[row]) = value;
    }
    template <class Body>
    [[nodiscard]] std::function<void()> system(Body body) {
        // The queries are kept here, so that they are destroyed before their world.
        systems_.emplace_back(flecs_system<FlecsLoop::run>(world_, body));
        return [this, index = systems_.size() - 1] { systems_[index](); };
    }

private:
    flecs::world world_;
    std::tuple<FlecsComponent<Components>...> components_{FlecsComponent<Components>(world_)...};
    std::vector<ecs_entity_t> entities_ = std::vector<ecs_entity_t>(Rows);
    std::vector<std::function<void()>> systems_;
};

} // namespace shoal::bench

#endif
