#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal {

World::World(std::uint64_t seed) : storage_(std::make_shared<detail::Storage>(seed)) {}

World::World(const World& other) {
    const detail::Storage::Freeze freeze(other.storage());
    storage_ = std::make_shared<detail::Storage>(other.storage());
}

World& World::operator=(World other) {
    if (storage_ != nullptr) {
        storage_->refuse_if_frozen("assign to a world");
    }
    run_last_hooks();
    storage_ = std::move(other.storage_);
    return *this;
}

World::~World() { run_last_hooks(); }

void World::run_last_hooks() noexcept {
    const bool is_owner = storage_.use_count() != 0;
    if (is_owner) {
        detail::run_last_hooks(*storage_);
    }
}

bool World::stop_observing(ObserverId observer) {
    const bool was_observing = storage().listeners.stop(observer);
    if (!storage_->is_frozen()) {
        storage_->listeners.sweep();
    }
    return was_observing;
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
