#pragma once

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/kernel/detail/changes/spawn_many.hpp>
#include <shoal/kernel/detail/iteration/typed_body.hpp>
#include <shoal/kernel/detail/storage/sort_key.hpp>
#include <shoal/kernel/entity.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/events.hpp>
#include <shoal/kernel/global_id.hpp>
#include <shoal/kernel/loop_runner.hpp>
#include <shoal/kernel/relations.hpp>
#include <shoal/kernel/ticks.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace shoal {

class World;

namespace detail {

inline Storage& storage_of(const World& world);
[[noreturn]] void throw_moved_from_world();

class Dispatcher;
struct SnapshotAccess;

} // namespace detail

/// Entities, their components, and all else that outlives a step. A call that throws leaves the world as it was,
/// unless a hook or an observer threw. Any number of threads may use the const functions at once.
class World {
public:
    World() : World(0) {}
    /// `seed` keys every system's `Random`.
    explicit World(std::uint64_t seed);
    /// Copies the systems' state too, so a schedule carries on from the copy as it would from the original. Throws if
    /// a value can't be copied.
    World(const World& other);
    World(World&&) noexcept = default;
    /// Reuses this world's memory, and skips the blocks that it has already. Both kinds throw while user code is
    /// visiting this world's rows.
    World& operator=(const World& other);
    World& operator=(World&& other); // NOLINT(performance-noexcept-move-constructor)
    /// Runs the remove hooks of all that is left, but in a copy only for what was added to it.
    ~World();

    [[nodiscard]] std::uint64_t seed() const;
    /// From now on, systems draw the random numbers of this seed. Copies that get different seeds are replicates.
    void reseed(std::uint64_t seed);

    template <detail::Value... Components>
    Entity spawn(Components... values) {
        (detail::refuse_placeholder_fields(values), ...);
        return detail::with_packed([this](const detail::Bundle& bundle,
                                          std::byte* packed) { return detail::spawn(storage(), bundle, packed); },
                                   values...);
    }

    /// Spawns `count` entities, the i-th with the std::tuple of components that `make(i)` returns. If `ids` is given,
    /// it receives their handles.
    template <detail::BundleMaker Make>
    void spawn_many(std::size_t count, Make make, std::optional<std::span<Entity>> ids = {}) {
        detail::spawn_many(storage(), count, make, ids, std::type_identity<std::invoke_result_t<Make&, std::size_t>>{});
    }

    /// Spawns a copy of the entity and of its descendants, with handles and links inside that tree pointing to the
    /// copies. The copy has no parent.
    Entity clone(Entity original) { return clone(original, 1).front(); }
    std::vector<Entity> clone(Entity original, std::size_t count);
    /// Switches off the entity, its descendants and any that it gets later. Their clones are on.
    void make_prefab(Entity root);

    void despawn(Entity entity) { detail::despawn(storage(), entity); }
    /// Despawns every entity but the resources'.
    void clear() { detail::clear(storage()); }

    [[nodiscard]] bool alive(Entity entity) const;

    /// `GlobalId::none` for a null or dead entity.
    [[nodiscard]] GlobalId global_id(Entity entity) const { return detail::global_id(storage(), entity); }
    /// The id that the `nth` entity to be spawned from now on will get. Within a `spawn_many`, that is its `nth`.
    [[nodiscard]] GlobalId upcoming_id(std::size_t nth) const;

    /// Adds each component, or replaces the one that is there.
    template <detail::Value First, detail::Value... Rest>
    void insert(Entity entity, First first, Rest... rest) {
        detail::refuse_placeholder_fields(first);
        (detail::refuse_placeholder_fields(rest), ...);
        if constexpr (detail::OneTrivialSparse<First, Rest...>) {
            if (detail::try_insert_sparse(storage(), entity, first)) {
                return;
            }
        }
        detail::with_packed(
            [&](const detail::Bundle& bundle, std::byte* packed) { detail::insert(storage(), entity, bundle, packed); },
            first, rest...);
    }

    /// Removes those of the components that the entity has.
    template <detail::Value First, detail::Value... Rest>
    void remove(Entity entity) {
        if constexpr (detail::OneTrivialSparse<First, Rest...>) {
            if (detail::try_remove_sparse<First>(storage(), entity)) {
                return;
            }
        }
        detail::remove(storage(), entity, detail::BundleOf<First, Rest...>::bundle);
    }

    /// False for a dead entity too.
    template <detail::Value T>
    [[nodiscard]] bool has(Entity entity) const {
        static_assert(!std::same_as<T, ChildOf>, "ChildOf is a relation, and no component: ask `targets<ChildOf>`");
        return static_cast<bool>(detail::find_component(storage(), entity, detail::component_info<T>()));
    }

    /// A value for a type with SHOAL_FIELDS; otherwise a reference that holds until the next structural change.
    template <detail::Value T>
    [[nodiscard]] detail::ReadOnly<T> get(Entity entity) const {
        return detail::load<T>(storage(), entity);
    }

    /// `change` takes a `T&`, or a `Mut<T>` to mark the value as changed only if it writes it.
    template <detail::Value T, detail::Changer<T> Change>
    void modify(Entity entity, Change change) {
        detail::modify<T>(storage(), entity, change);
    }

    /// How many entities have all of these components. With none named, all entities but the resources'. Those that
    /// are switched off count only if `SwitchedOff` is named.
    template <detail::Value... Components>
    [[nodiscard]] std::size_t count() const {
        return detail::count(storage(), std::array<const detail::TypeInfo*, sizeof...(Components)>{
                                            &detail::component_info<Components>()...});
    }

    /// Spawns the resource's entity, or replaces the value on it.
    template <detail::Value T>
    void insert_resource(T value) {
        detail::refuse_placeholder_fields(value);
        detail::insert_resource(storage(), detail::BundleOf<T>::bundle,
                                reinterpret_cast<std::byte*>(std::addressof(value)));
    }

    /// Despawns the resource's entity, if there is one.
    template <detail::Value T>
    void remove_resource() {
        detail::remove_resource(storage(), detail::component_info<T>());
    }

    template <detail::Value T>
    [[nodiscard]] bool has_resource() const {
        return static_cast<bool>(detail::find_resource(storage(), detail::component_info<T>()).entity);
    }

    /// As `get` on the resource's entity. Change it with `modify` on that entity, or insert it again.
    template <detail::Value T>
    [[nodiscard]] detail::ReadOnly<T> resource() const {
        const detail::Storage& checked = storage();
        return detail::read_resource<T>(checked, *resource_addresses_);
    }

    template <detail::Value T>
    [[nodiscard]] Entity resource_entity() const {
        return detail::require_resource(storage(), detail::component_info<T>()).entity;
    }

    /// Comes before the relation's first link. One that is never declared has the default rules.
    template <detail::Value R>
    void declare_relation(const RelationRules& rules) {
        detail::declare_relation(storage(), detail::component_info<R>(), rules);
    }

    /// Links `source` to `target`, or replaces that link's payload.
    template <detail::Value R>
    void relate(Entity source, Entity target, R payload = {}) {
        detail::refuse_placeholder_fields(payload);
        detail::relate(storage(), source, target, *detail::BundleOf<R>::types.front(), std::addressof(payload));
    }

    /// Does nothing if there is no such link.
    template <detail::Value R>
    void unrelate(Entity source, Entity target) {
        detail::unrelate(storage(), source, target, *detail::BundleOf<R>::types.front());
    }

    /// False for a dead entity too.
    template <detail::Value R>
    [[nodiscard]] bool related(Entity source, Entity target) const {
        return detail::find_payload(storage(), source, target, detail::component_info<R>()) != nullptr;
    }

    /// The reference holds until that link is replaced or goes.
    template <detail::Value R>
    [[nodiscard]] const R& payload(Entity source, Entity target) const {
        return *static_cast<const R*>(detail::require_payload(storage(), source, target, detail::component_info<R>()));
    }

    /// Oldest link first. It is a copy, so the world may be changed while it is walked.
    template <detail::Value R>
    [[nodiscard]] std::vector<Entity> targets(Entity source) const {
        return detail::linked(storage(), source, detail::as_source, detail::component_info<R>());
    }

    template <detail::Value R>
    [[nodiscard]] std::vector<Entity> sources(Entity target) const {
        return detail::linked(storage(), target, detail::as_target, detail::component_info<R>());
    }

    /// The type's one hook for the event that is its parameter. Throws if it has one.
    template <std::move_constructible Hook>
    void set_hook(Hook hook) {
        detail::set_hook(storage(), detail::subscription(std::move(hook)));
    }

    template <std::move_constructible Observer>
    ObserverId observe(Observer observer) {
        return detail::observe(storage(), std::nullopt, detail::subscription(std::move(observer)));
    }

    /// For one entity's events, as long as it lives.
    template <std::move_constructible Observer>
    ObserverId observe(Entity entity, Observer observer) {
        return detail::observe(storage(), entity, detail::subscription(std::move(observer)));
    }

    /// False if it had already ended. An observer may stop itself.
    bool stop_observing(ObserverId observer);

    /// Calls whatever takes an `OnEmit<E>`. With a null entity, only the hook and the observers of all entities.
    template <detail::Value E>
    void emit(Entity entity, E event) {
        detail::refuse_placeholder_fields(event);
        detail::emit(storage(), entity, *detail::BundleOf<E>::types.front(), std::addressof(event));
    }

    /// Rows that exist count as added and changed now.
    template <detail::Value T>
    void enable_change_detection(Detect kinds = Detect::ticks) {
        detail::enable_detection(storage(), detail::component_info<T>(), kinds);
    }

    /// Returns a tick that no change so far is later than, and every change from now on is.
    ChangeTick advance_tick(std::uint64_t count = 1);

    /// It turns nothing on, and `is_added` and `is_changed` compare with `since`.
    template <detail::Value T>
    [[nodiscard]] ChangeTicks ticks(Entity entity, ChangeTick since = {}) const {
        return detail::checked_ticks(storage(), entity, detail::component_info<T>(), since);
    }

    /// The entities that lost their T since the last call, oldest first. It needs `Detect::removed`.
    template <detail::Value T>
    std::vector<Entity> take_removals() {
        return detail::take_removals(storage(), detail::component_info<T>());
    }

    /// Runs `body` as a system would run, on this thread and in storage order. Its commands are applied at the end.
    template <std::move_constructible Body, class = detail::Isa>
    void each(Body body) {
        detail::each<false, false>(*this, std::move(body), {});
    }
    template <std::move_constructible Body, class = detail::Isa>
    void each(Body body) const {
        detail::each<false, true>(*this, std::move(body), {});
    }

    /// As `each`, for a body that reads ticks: changes later than `since` are new to it.
    template <std::move_constructible Body, class = detail::Isa>
    void each_since(ChangeTick since, Body body) {
        detail::each<true, false>(*this, std::move(body), since);
    }
    template <std::move_constructible Body, class = detail::Isa>
    void each_since(ChangeTick since, Body body) const {
        detail::each<true, true>(*this, std::move(body), since);
    }

    /// Stably sorts the rows of each archetype that has T by `key(const T&)`, which returns a number, an enum or an
    /// Entity. With a parallel `runner`, `key` is called from several threads.
    template <detail::Value T, std::invocable<const T&> Key>
        requires detail::StorableField<std::remove_cvref_t<std::invoke_result_t<const Key&, const T&>>>
    void sort_rows(const Key& key, const LoopRunner& runner = {}) {
        static_assert(!detail::Sparse<T>, "a sparse component is no part of a row, so rows can't be sorted by it");
        const auto read_keys = [&key](detail::ComponentRef ref, std::span<std::uint64_t> keys) {
            for (std::uint64_t& bits : keys) {
                bits = detail::sortable_bits(key(detail::load<T>(ref)));
                ++ref.row;
            }
        };
        detail::sort_rows(storage(), detail::component_info<T>(), read_keys, runner);
    }

    /// Gives back the memory of despawned entities and empty archetypes. It can change later ids and storage order.
    void trim();

    /// Of all ids, links and values, in no order. Throws if a value holds something that can't be read, such as a
    /// pointer.
    [[nodiscard]] std::uint64_t hash(const LoopRunner& runner = {}) const;

    /// Checks every internal invariant, and throws if one fails.
    void validate() const;

    /// How many commands have found their target dead.
    [[nodiscard]] std::uint64_t skipped_commands() const;

    /// How many bytes of messages or removals are kept for a reader that has stopped reading. It starts at 64 MiB.
    void set_backlog_limit(std::uint64_t bytes);

    /// In place of a line on standard error. An empty function brings that back.
    void set_warning_handler(std::function<void(std::string_view)> handler);

private:
    friend detail::Storage& detail::storage_of(const World& world);
    friend detail::Dispatcher;
    friend detail::SnapshotAccess;

    explicit World(std::shared_ptr<detail::Storage> storage) noexcept;
    /// A handle on a world that another owns.
    static World borrow(detail::Storage& storage) noexcept;
    /// Runs the last hooks, and returns the storage. The world shows as empty from then on.
    std::shared_ptr<detail::Storage> end() noexcept;
    void take_storage(World& other) noexcept;

    [[nodiscard]] detail::Storage& storage() const {
        if (storage_ == nullptr) [[unlikely]] {
            detail::throw_moved_from_world();
        }
        return *storage_;
    }

    // Shared only so that a schedule can tell this world from a later one at the same address.
    std::shared_ptr<detail::Storage> storage_;
    /// A part of the storage, so that `resource` needs no call.
    const detail::ResourceAddresses* resource_addresses_;
};

inline detail::Storage& detail::storage_of(const World& world) { return world.storage(); }

} // namespace shoal
