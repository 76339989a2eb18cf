#include "storage.hpp"
#include "ticks/detection.hpp"
#include "tiles/staging.hpp"
#include "world_copy.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal {

namespace {

/// The storage that a world shows while its components' destructors run. It is empty and frozen. It is never destroyed,
/// since a world may end after all else.
detail::Storage& ended_storage() {
    static detail::Storage* const ended = [] {
        auto* const storage = new detail::Storage(0);
        storage->freeze_for_good();
        return storage;
    }();
    return *ended;
}

/// Calls `use` with a copy that is ready to be finished.
void with_copy_of(const detail::Storage& source, detail::Storage* spare,
                  detail::FunctionRef<void(detail::WorldCopy&)> use) {
    const bool is_at_rest = !source.is_frozen();
    const detail::Storage::Freeze freeze(source);
    detail::with_staged_published(source, [&] {
        std::optional<detail::WorldCopy> copy;
        {
            const detail::Storage::Freeze spare_freeze(spare != nullptr ? *spare : source);
            copy.emplace(source, spare, is_at_rest);
        }
        use(*copy);
    });
}

std::shared_ptr<detail::Storage> copy_of(const detail::Storage& source) {
    std::shared_ptr<detail::Storage> storage;
    with_copy_of(source, nullptr, [&storage](detail::WorldCopy& copy) { storage = copy.finish(); });
    return storage;
}

/// Whether the target is an original, which is given one of its own copies.
bool is_rollback(const detail::Storage* target, const detail::Storage* source) noexcept {
    return target != nullptr && source != nullptr && !target->ownership.is_copy && source->ownership.is_copy &&
           target->ownership.family == source->ownership.family;
}

} // namespace

World::World(std::shared_ptr<detail::Storage> storage) noexcept
    : storage_(std::move(storage)), resource_addresses_(&storage_->resources.addresses()) {}

World::World(std::uint64_t seed) : World(std::make_shared<detail::Storage>(seed)) {
    static_cast<void>(ended_storage()); // It is made now, while a throw can still be passed on.
}

World::World(const World& other) : World(copy_of(other.storage())) { emit(Entity{}, Restored{Restored::Cause::copy}); }

World World::borrow(detail::Storage& storage) noexcept {
    return World(std::shared_ptr<detail::Storage>(std::shared_ptr<detail::Storage>(), &storage));
}

World& World::operator=(const World& other) {
    if (storage_ != nullptr) {
        storage_->refuse_if_frozen("assign to a world");
    }
    if (this == &other) {
        return *this;
    }
    const bool rolls_back = is_rollback(storage_.get(), &other.storage());
    const std::shared_ptr<detail::Storage> source = other.storage_; // It may lie among this world's values.
    // A step that is under way still needs its rows.
    const bool is_spare = storage_.use_count() == 1 && storage_->unfinished_changes == 0;
    with_copy_of(other.storage(), is_spare ? storage_.get() : nullptr, [this](detail::WorldCopy& copy) {
        std::shared_ptr<detail::Storage> old = end();
        World made(copy.finish());
        old.reset();
        take_storage(made);
    });
    storage_->ownership.is_copy = !rolls_back;
    emit(Entity{}, Restored{rolls_back ? Restored::Cause::rollback : Restored::Cause::copy});
    return *this;
}

// NOLINTNEXTLINE(performance-noexcept-move-constructor,bugprone-exception-escape): it refuses a frozen world.
World& World::operator=(World&& other) {
    if (storage_ != nullptr) {
        storage_->refuse_if_frozen("assign to a world");
    }
    World moved(std::move(other));
    const bool rolls_back = is_rollback(storage_.get(), moved.storage_.get());
    end();
    take_storage(moved);
    if (rolls_back) {
        storage_->ownership = {storage_->ownership.family};
        emit(Entity{}, Restored{Restored::Cause::rollback});
    }
    return *this;
}

World::~World() { end(); }

void World::take_storage(World& other) noexcept {
    storage_ = std::move(other.storage_);
    resource_addresses_ = other.resource_addresses_;
}

std::shared_ptr<detail::Storage> World::end() noexcept {
    const bool is_owner = storage_.use_count() != 0;
    if (!is_owner) {
        return nullptr;
    }
    detail::run_last_hooks(*storage_);
    if (storage_->unfinished_steps != 0) {
        storage_->kept_for_steps = storage_;
    }
    World ended = borrow(ended_storage());
    resource_addresses_ = ended.resource_addresses_;
    return std::exchange(storage_, std::move(ended.storage_));
}

std::uint64_t World::seed() const { return storage().seed; }

void World::reseed(std::uint64_t seed) {
    storage().refuse_if_frozen("reseed a world");
    storage().seed = seed;
}

bool World::alive(Entity entity) const {
    detail::refuse_placeholder(entity);
    return storage().entities.is_alive(entity) || detail::is_shared(storage(), entity);
}

ChangeTick World::advance_tick(std::uint64_t count) { return detail::advance_callers_tick(storage(), count); }

void World::trim() { detail::trim(storage()); }

std::uint64_t World::hash(const LoopRunner& runner) const {
    storage().note_view();
    return detail::hash(storage(), runner);
}

void World::validate() const { detail::validate(storage()); }

std::uint64_t World::skipped_commands() const { return storage().skipped_commands; }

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

void detail::set_hook(Storage& storage, Subscription hook) {
    storage.refuse_if_frozen("set a hook");
    const TypeId type = storage.types.add(hook.type);
    storage.track(type);
    storage.listeners.set_hook(storage.types, type, hook.kind, std::move(hook.listener));
}

ObserverId detail::observe(Storage& storage, std::optional<Entity> entity, Subscription observer) {
    storage.refuse_if_frozen("add an observer");
    if (entity) {
        storage.locate(*entity, "observe", &observer.type);
        storage.entities.keep_extras();
        storage.entities.add_extra(entity->index, own_observers);
    }
    const TypeId type = storage.types.add(observer.type);
    storage.track(type);
    return storage.listeners.observe(storage.types, type, observer.kind, entity.value_or(Entity{}),
                                     std::move(observer.listener));
}

void detail::throw_moved_from_world() { throw Error("this World was moved from: assign it a world before using it"); }

} // namespace shoal
