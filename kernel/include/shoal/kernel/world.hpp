#pragma once

#include <shoal/kernel/detail/component_io.hpp>
#include <shoal/kernel/detail/sort_key.hpp>
#include <shoal/kernel/detail/structure.hpp>
#include <shoal/kernel/detail/typed_routine.hpp>
#include <shoal/kernel/entity.hpp>
#include <shoal/kernel/loop_runner.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <tuple>

namespace shoal {

class World;

namespace detail {

inline Storage& storage_of(const World& world);
[[noreturn]] void throw_moved_from_world();

template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> = true;

template <class Make>
concept BundleMaker = std::invocable<Make&, std::size_t> && is_tuple<std::invoke_result_t<Make&, std::size_t>>;

} // namespace detail

/// Entities, their components, and all else that outlives a step. A call that throws leaves the world as it was.
/// Any number of threads may use the const functions at once.
class World {
public:
    World() : World(0) {}
    /// `seed` keys every system's `Random`.
    explicit World(std::uint64_t seed);
    /// Copies the systems' state too, so a schedule carries on from the copy as it would from the original. Throws if
    /// a value can't be copied.
    World(const World& other);
    World(World&&) noexcept = default;
    /// Throws while user code is visiting this world's rows.
    World& operator=(World other);
    ~World() = default;

    [[nodiscard]] std::uint64_t seed() const { return storage().seed; }

    template <detail::Value... Components>
    Entity spawn(Components... values) {
        (detail::refuse_placeholder_fields(values), ...);
        const auto& home = detail::reserve_spawns(storage(), detail::BundleOf<Components...>::bundle, 1);
        const detail::Storage::Freeze freeze(*storage_, !(std::is_trivially_copyable_v<Components> && ...));
        construct_row(home, home.archetype->size(), values...);
        return detail::commit_spawn(*storage_, *home.archetype);
    }

    /// Spawns `count` entities, the i-th with the std::tuple of components that `make(i)` returns. If `ids` is given,
    /// it receives their handles.
    template <detail::BundleMaker Make>
    void spawn_many(std::size_t count, Make make, std::optional<std::span<Entity>> ids = {}) {
        detail::check_id_count(count, ids ? ids->size() : count);
        spawn_tuples(count, make, ids.value_or(std::span<Entity>()),
                     std::type_identity<std::invoke_result_t<Make&, std::size_t>>{});
    }

    void despawn(Entity entity) { detail::despawn(storage(), entity); }

    [[nodiscard]] bool alive(Entity entity) const {
        detail::refuse_placeholder(entity);
        return storage().entities.find(entity) != nullptr;
    }

    /// Adds each component, or replaces the one that is there.
    template <detail::Value First, detail::Value... Rest>
    void insert(Entity entity, First first, Rest... rest) {
        detail::refuse_placeholder_fields(first);
        (detail::refuse_placeholder_fields(rest), ...);
        const std::array<void*, 1 + sizeof...(Rest)> values{std::addressof(first), std::addressof(rest)...};
        detail::insert(storage(), entity, detail::BundleOf<First, Rest...>::bundle, values);
    }

    /// Removes those of the components that the entity has.
    template <detail::Value First, detail::Value... Rest>
    void remove(Entity entity) {
        detail::remove(storage(), entity, detail::BundleOf<First, Rest...>::bundle);
    }

    /// False for a dead entity too.
    template <detail::Value T>
    [[nodiscard]] bool has(Entity entity) const {
        detail::refuse_placeholder(entity);
        return static_cast<bool>(storage().find(entity, id_of<T>()));
    }

    /// A value for a type with SHOAL_FIELDS; otherwise a reference that holds until the next structural change.
    template <detail::Value T>
    [[nodiscard]] detail::ReadOnly<T> get(Entity entity) const {
        return detail::load<T>(storage().require(entity, id_of<T>(), detail::type_info_of<T>));
    }

    template <detail::Value T, std::invocable<T&> Change>
    void modify(Entity entity, Change change) {
        const detail::TypeId component = id_of<T>();
        const detail::ComponentRef ref = storage_->require(entity, component, detail::type_info_of<T>);
        const detail::Storage::Freeze freeze(*storage_);
        storage_->note_write(component);
        detail::modify<T>(ref, change);
    }

    /// How many entities have all of these components. With none named, all entities but the resources'.
    template <detail::Value... Components>
    [[nodiscard]] std::size_t count() const {
        return detail::count(storage(), detail::BundleOf<Components...>::bundle);
    }

    /// Spawns the resource's entity, or replaces the value on it.
    template <detail::Value T>
    void insert_resource(T value) {
        if (const Entity holder = storage().resource_entity(id_of<T>())) {
            insert(holder, std::move(value));
        } else {
            storage_->refuse_if_frozen("insert a resource");
            const detail::TypeId component = storage_->add_type(detail::type_info_of<T>);
            storage_->set_resource_entity(component, spawn(std::move(value), detail::ResourceMarker{}));
        }
    }

    /// Despawns the resource's entity, if there is one.
    template <detail::Value T>
    void remove_resource() {
        if (const Entity holder = storage().resource_entity(id_of<T>())) {
            despawn(holder);
        }
    }

    template <detail::Value T>
    [[nodiscard]] bool has_resource() const {
        return static_cast<bool>(storage().resource_entity(id_of<T>()));
    }

    /// As `get` on the resource's entity. Change it with `modify` on that entity, or insert it again.
    template <detail::Value T>
    [[nodiscard]] detail::ReadOnly<T> resource() const {
        return detail::load<T>(detail::require_resource(storage(), detail::component_info<T>()).component);
    }

    template <detail::Value T>
    [[nodiscard]] Entity resource_entity() const {
        return detail::require_resource(storage(), detail::component_info<T>()).entity;
    }

    /// Runs `body` as a system would run, on this thread and in storage order. Its commands are applied at the end.
    template <std::move_constructible Body, class = detail::Isa>
    void each(Body body) {
        using Routine = detail::TypedRoutine<Body, detail::Caller::each>;
        static_assert(!Routine::Traits::needs_schedule,
                      "`each` takes no parameter that needs a schedule (Random, Reduce, Outbox, Inbox, SystemState, "
                      "ParallelFor, World&): add the body to a Schedule");
        static_assert(Routine::returns_nothing, "a body's result would be ignored: make it return void");
        Routine routine(std::move(body));
        detail::run_each(*this, routine);
    }

    template <std::move_constructible Body, class = detail::Isa>
    void each(Body body) const {
        static_assert(!detail::TypedRoutine<Body, detail::Caller::each>::Traits::writes,
                      "`each` on a const world can only read: take `const T&`, Res and Lookup<const T>");
        const_cast<World*>(this)->each(std::move(body));
    }

    /// Stably sorts the rows of each archetype that has T by `key(const T&)`, which returns a number, an enum or an
    /// Entity. With a parallel `runner`, `key` is called from several threads.
    template <detail::Value T, std::invocable<const T&> Key>
        requires detail::StorableField<std::remove_cvref_t<std::invoke_result_t<const Key&, const T&>>>
    void sort_rows(const Key& key, const LoopRunner& runner = {}) {
        const auto read_keys = [&key](detail::ComponentRef ref, std::span<std::uint64_t> keys) {
            for (std::uint64_t& bits : keys) {
                bits = detail::sortable_bits(key(detail::load<T>(ref)));
                ++ref.row;
            }
        };
        detail::sort_rows(storage(), detail::component_info<T>(), read_keys, runner);
    }

    /// Gives back the memory of despawned entities and empty archetypes. It can change later ids and storage order.
    void trim() { detail::trim(storage()); }

    /// Of all ids and values, in no order. Throws if a type has padding or addresses and no `shoal_serialize`.
    [[nodiscard]] std::uint64_t hash() const { return detail::hash(storage()); }

    /// Checks every internal invariant, and throws if one fails.
    void validate() const { detail::validate(storage()); }

    /// How many commands have found their target dead.
    [[nodiscard]] std::uint64_t skipped_commands() const { return storage().skipped_commands; }

private:
    friend detail::Storage& detail::storage_of(const World& world);

    [[nodiscard]] detail::Storage& storage() const {
        if (storage_ == nullptr) [[unlikely]] {
            detail::throw_moved_from_world();
        }
        return *storage_;
    }

    template <detail::Value T>
    [[nodiscard]] detail::TypeId id_of() const {
        return storage().types.find(detail::component_info<T>());
    }

    template <detail::Value... Components>
    static void construct_row(const detail::ArchetypeTable::BundleHome& home, [[maybe_unused]] std::size_t row,
                              Components&... values) noexcept {
        [[maybe_unused]] const detail::TypeId* component = home.components.data();
        (detail::construct(
             {home.archetype, home.archetype->first_column(*component++), static_cast<std::uint32_t>(row)}, values),
         ...);
    }

    template <class Make, detail::Value... Components>
    void spawn_tuples(std::size_t count, Make& make, std::span<Entity> ids,
                      std::type_identity<std::tuple<Components...>> /*tuple*/) {
        const auto& home = detail::reserve_spawns(storage(), detail::BundleOf<Components...>::bundle, count);
        const detail::Storage::Freeze freeze(*storage_);
        const std::size_t first_row = home.archetype->size();
        std::size_t made = 0;
        const auto place = [&](Components&&... values) {
            (detail::refuse_placeholder_fields(values), ...);
            construct_row(home, first_row + made, values...);
        };
        try {
            for (; made < count; ++made) {
                std::apply(place, make(made));
            }
        } catch (...) {
            while (made-- > 0) {
                home.archetype->destroy_row(first_row + made);
            }
            throw;
        }
        detail::commit_spawns(*storage_, *home.archetype, count, ids);
    }

    // Shared only so that a schedule can tell this world from a later one at the same address.
    std::shared_ptr<detail::Storage> storage_;
};

inline detail::Storage& detail::storage_of(const World& world) { return world.storage(); }

} // namespace shoal
