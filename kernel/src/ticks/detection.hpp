#pragma once

// Turning change detection on, and moving the clock.

#include "storage/storage.hpp"

#include <string_view>

namespace shoal::detail {

/// As `enable_detection`, for a system that reads the ticks (or with no name, `each`). Warns if it comes late.
void enable_for_reader(Storage& storage, const TypeInfo& type, Detect kinds, std::string_view system);
/// Throws unless all these kinds of tick are kept.
void require_detection(const Storage& storage, const TypeInfo& type, Detect kinds);

/// Frees stamps by renumbering all that rows hold, and skips some ticks.
void renumber_stamps(Storage& storage, std::uint64_t skipped);

/// The first of `count` ticks, which all have stamps. No row may be in use.
inline ChangeTick take_ticks(Storage& storage, std::uint32_t count) {
    if (!storage.clock.has_stamps_for(count)) [[unlikely]] {
        renumber_stamps(storage, 0);
    }
    return storage.clock.take(count);
}

/// Returns a tick that every change so far is at or before, and every later one after.
ChangeTick advance_tick(Storage& storage, std::uint64_t count);
/// The same for a caller of `each_since`, whose tick it will be.
ChangeTick advance_callers_tick(Storage& storage, std::uint64_t count);

/// Throws if a caller's own tick is one that this world has not given out, since it would hide changes.
void refuse_future_tick(const Storage& storage, ChangeTick since);

/// Starts the type's log if need be, and keeps from now on what `reader` has not seen.
RemovalLog& add_removal_reader(Storage& storage, const TypeInfo& type, const SystemKey& reader);

} // namespace shoal::detail
