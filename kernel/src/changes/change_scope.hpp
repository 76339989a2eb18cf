#pragma once

#include "batch.hpp"
#include "deaths.hpp"
#include "events/dispatcher.hpp"
#include "events/event_log.hpp"
#include "row_mover.hpp"
#include "tiles/tile_state.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {

/// The working memory of a world's structural changes. It is kept between them, so that the usual change allocates
/// nothing. One will do, since a world is frozen during a change and no other can start.
struct ChangeState {
    explicit ChangeState(Storage& storage)
        : dispatcher(storage), events(storage), mover(storage), deaths(storage, mover), batch(storage, *this) {}

    Dispatcher dispatcher;
    EventLog events;
    RowMover mover;
    Deaths deaths;
    Batch batch;
};

/// Lives for the length of a structural change that may call listeners. It freezes the world, and after a throw drops
/// whatever was left half planned.
class ChangeScope {
public:
    explicit ChangeScope(Storage& storage) noexcept : storage_(storage), freeze_(storage), state_(*storage.changes) {
        ++storage.unfinished_changes;
    }
    ChangeScope(const ChangeScope&) = delete;
    ChangeScope& operator=(const ChangeScope&) = delete;
    ~ChangeScope() {
        if (!is_finished_) [[unlikely]] {
            abandon();
        }
        --storage_.unfinished_changes;
    }

    ChangeState* operator->() const noexcept { return &state_; }

    /// For a change in which nothing dies.
    void fire_events() const {
        for (EventLog::Entry& entry : state_.events.entries()) {
            state_.dispatcher.fire(entry.event);
        }
        state_.events.clear();
    }
    /// For a change in which entities die and nothing else happens.
    void end_deaths() const {
        state_.deaths.locate({});
        state_.deaths.announce_before(not_found, state_.dispatcher);
        state_.deaths.bury({});
    }
    /// Applies what the listeners have queued, batch after batch, and then passes on the first exception of any.
    void finish(const LoopRunner* runner = nullptr) const {
        if (state_.dispatcher.has_leftovers() || storage_.listeners.has_stopped()) [[unlikely]] {
            settle(runner);
        }
        is_finished_ = true;
    }

private:
    void settle(const LoopRunner* runner) const;
    void abandon() const noexcept;

    Storage& storage_;
    Storage::SoleFreeze freeze_;
    ChangeState& state_;
    mutable bool is_finished_ = false;
};

/// Takes the memory for `count` new entities of the bundle.
inline const BundleInfo& reserve_spawns(Storage& storage, const Bundle& bundle, std::size_t count) {
    storage.refuse_if_frozen("spawn");
    if (storage.tile != nullptr && !storage.tile->takes_spawns) [[unlikely]] {
        throw Error("can't spawn straight into one tile: spawn in populate, or through Commands");
    }
    const BundleInfo& info = storage.bundles.find_or_add(bundle, storage);
    storage.note_change_in(*info.home); // Even making room may move rows.
    storage.entities.reserve(count);
    info.home->reserve(count);
    for (const BundlePart& part : bundle.has_sparse ? std::span(info.parts) : std::span<const BundlePart>()) {
        for (std::size_t nth = 0; part.set != nullptr && nth < count; ++nth) {
            part.set->reserve(storage.entities.upcoming()[nth].index, count);
        }
    }
    return info;
}

/// Gives handles and stamps to `count` rows that were filled past the archetype's end. `ids` is empty, or receives
/// the handles.
void make_entities(Storage& storage, Archetype& archetype, std::size_t count, std::span<Entity> ids) noexcept;

/// Removes the row of an entity that lives on elsewhere, and has no links. Nothing hears of it.
void evict(Storage& storage, Entity entity);

/// Fires the add events of the last `count` rows of the bundle's home.
void announce_spawns(Storage& storage, const BundleInfo& bundle, std::size_t count);

} // namespace shoal::detail
