#pragma once

// A reader of changes passes over entities that are switched off, while its tick moves on. To report their changes once
// they are on again, it remembers which were off, and since when it has not seen them.

#include <shoal/kernel/detail/support/function_ref.hpp>
#include <shoal/kernel/detail/ticks/readers.hpp>

#include <map>
#include <span>
#include <vector>

namespace shoal::detail {

/// A spell for which an entity was switched off.
struct Absence {
    Entity entity;
    /// The reader's last tick before it.
    ChangeTick seen;
    /// The reader's last tick within it.
    ChangeTick missed;
};

class Absences {
public:
    /// Notes which entities have been switched off or on, as a reader moves on from the tick `last`. `off` is the
    /// caller's cache of the entities that are off. Unless `keeps_past`, it forgets the spells that ended earlier.
    void note(const Storage& storage, Match& off, ChangeTick last, bool keeps_past);
    /// The entities that are on now, and were off when the reader had this tick.
    [[nodiscard]] std::vector<Absence> returned_since(const Storage& storage, ChangeTick tick) const;

private:
    friend struct SnapshotAccess;

    /// In `seen_`, for an entity that is not off.
    static constexpr ChangeTick present{UINT64_MAX};

    /// Calls `visit(old entities, new entities)` for the blocks in which the rows that are off differ from `rows_`.
    void compare(const Match& off, FunctionRef<void(std::span<const Entity>, std::span<const Entity>)> visit) const;
    void begin_spell(Entity entity, ChangeTick seen);

    /// The entities that were off at the last `note`, by their archetype's place in storage order. Comparing these with
    /// the rows finds the few that have come or gone, at the speed of memory.
    std::map<std::size_t, std::vector<Entity>> rows_;
    std::uint64_t journal_position_ = 0;
    /// By entity index, for the spells that go on.
    std::vector<ChangeTick> seen_;
    /// In the order in which they ended.
    std::vector<Absence> ended_;
};

} // namespace shoal::detail
