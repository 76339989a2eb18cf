#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal {

namespace {

/// What a world is while its components' destructors run: empty, and closed to changes. It is never destroyed, since a
/// world may end after all else.
detail::Storage& ended_storage() {
    static detail::Storage* const ended = [] {
        auto* const storage = new detail::Storage(0);
        storage->freeze_for_good();
        return storage;
    }();
    return *ended;
}

} // namespace

World::World(std::uint64_t seed) : storage_(std::make_shared<detail::Storage>(seed)) {
    static_cast<void>(ended_storage()); // While it may still throw.
}

World::World(const World& other) {
    const detail::Storage::Freeze freeze(other.storage());
    detail::with_staged_published(other.storage(),
                                  [&] { storage_ = std::make_shared<detail::Storage>(other.storage()); });
}

World& World::operator=(World other) {
    if (storage_ != nullptr) {
        storage_->refuse_if_frozen("assign to a world");
    }
    end();
    storage_ = std::move(other.storage_);
    return *this;
}

World::~World() { end(); }

void World::end() noexcept {
    const bool is_owner = storage_.use_count() != 0;
    if (is_owner) {
        detail::run_last_hooks(*storage_);
        const std::shared_ptr<detail::Storage> old =
            std::exchange(storage_, detail::borrow_world(ended_storage()).storage_);
    }
}

bool World::stop_observing(ObserverId observer) {
    const bool was_observing = storage().listeners.stop(observer);
    if (!storage_->is_frozen()) {
        storage_->listeners.sweep();
    }
    return was_observing;
}

void World::set_backlog_limit(std::uint64_t bytes) {
    storage().refuse_if_frozen("set the backlog limit");
    storage_->backlog_limit = bytes;
}

void World::set_warning_handler(std::function<void(std::string_view)> handler) {
    storage().refuse_if_frozen("set the warning handler");
    storage_->warning_handler = std::move(handler);
}

World detail::borrow_world(Storage& storage) noexcept {
    return World(std::shared_ptr<Storage>(std::shared_ptr<Storage>(), &storage));
}

void detail::set_hook(Storage& storage, Subscription hook) {
    storage.refuse_if_frozen("set a hook");
    storage.shortcuts.close();
    storage.listeners.set_hook(storage.types, storage.types.add(hook.type), hook.kind, std::move(hook.listener));
}

ObserverId detail::observe(Storage& storage, std::optional<Entity> entity, Subscription observer) {
    storage.refuse_if_frozen("add an observer");
    storage.shortcuts.close();
    if (entity) {
        locate(storage, *entity, "observe", &observer.type);
    }
    return storage.listeners.observe(storage.types, storage.types.add(observer.type), observer.kind,
                                     entity.value_or(Entity{}), std::move(observer.listener));
}

void detail::throw_moved_from_world() { throw Error("this World was moved from: assign it a world before using it"); }

} // namespace shoal
