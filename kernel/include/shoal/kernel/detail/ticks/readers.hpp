#pragma once

// What a system or a query needs in order to read changes.

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/entity.hpp>

#include <span>
#include <vector>

namespace shoal::detail {

class Absences;
class Match;
class RemovalLog;
class Storage;
struct RowFilter;
struct RunState;

/// What a reader of changes has seen.
struct ReaderHistory {
    ChangeTick last_tick{};
    /// The entities that it missed because they were switched off. Null if it visits those too.
    const Absences* absences = nullptr;
};

/// A row whose entity has been switched on again. The reader last saw it at an earlier tick than the other rows.
struct ReturnedRow {
    /// Among the blocks of the reader's match.
    std::size_t block;
    std::size_t row;
    ChangeTick tick;
    Stamp stamp;

    friend auto operator<=>(const ReturnedRow&, const ReturnedRow&) = default;
};

/// Says which stamps are new to a reader: those greater than `stamp`, or for a row in `returned`, than that row's own.
struct Since {
    Since() = default;
    Since(ReaderHistory history, const Storage& storage, const RowFilter& filter, const Match& match);

    [[nodiscard]] std::span<const ReturnedRow> returned_in(std::size_t first_block,
                                                           std::size_t count = 1) const noexcept;

    Stamp stamp{};
    /// Sorted by block and row.
    std::vector<ReturnedRow> returned;
};

/// One system's place in one removal log.
class RemovalReader {
public:
    void attach(const RunState& run, const TypeInfo& type);
    /// Copies the unread entries, since a system that takes the world may add to the log as it reads. Throws if some
    /// were not kept.
    void begin();
    [[nodiscard]] std::span<const Entity> unread() const noexcept { return {unread_.data(), unread_.size()}; }
    /// The system's last tick has moved on only if it ran and the step succeeded.
    void finish_step() noexcept;

private:
    RemovalLog* log_ = nullptr;
    const TypeInfo* type_ = nullptr;
    bool has_reported_loss_ = false;
    const RunState* run_ = nullptr;
    std::vector<Entity> unread_;
};

/// Rows that exist count as added and changed now.
void enable_detection(Storage& storage, const TypeInfo& type, Detect kinds);
/// For `World::ticks`.
[[nodiscard]] ChangeTicks checked_ticks(const Storage& storage, Entity entity, const TypeInfo& type, ChangeTick since);
[[nodiscard]] std::vector<Entity> take_removals(Storage& storage, const TypeInfo& type);

} // namespace shoal::detail
