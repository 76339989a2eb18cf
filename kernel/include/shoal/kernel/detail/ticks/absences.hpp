#pragma once

// A reader of changes passes over entities that are switched off, while its tick moves on. To report their changes once
// they are on again, it remembers which were off, and since when it has not seen them.

#include <shoal/kernel/change_tick.hpp>
#include <shoal/kernel/entity.hpp>

#include <span>
#include <vector>

namespace shoal::detail {

class Match;
class Storage;
struct RowFilter;

struct Absence {
    Entity entity;
    /// The reader's last tick before the entity went off.
    ChangeTick seen;
    /// Its last tick at which the entity was off.
    ChangeTick missed;

    /// Whether a reader with this tick has yet to see some of what came after `seen`.
    [[nodiscard]] bool covers(ChangeTick tick) const noexcept { return seen < tick && tick <= missed; }
};

/// Sorted by entity.
using Absences = std::vector<Absence>;

/// For a reader that moves from tick `last` to `now`. It brings the match `off` up to date. The dead are
/// forgotten, and unless `keeps_past` so are the absences that ended before `last`.
void note_absences(Absences& absences, const Storage& storage, Match& off, ChangeTick last, ChangeTick now,
                   bool keeps_past);

/// What a reader of changes has seen.
struct ReaderHistory {
    ChangeTick last_tick{};
    /// Null if it passes over nothing.
    const Absences* absences = nullptr;
};

/// A row whose entity is on again, and has not been seen since an earlier tick than the rest.
struct ReturnedRow {
    /// Among the blocks of the reader's match.
    std::size_t block;
    std::size_t row;
    ChangeTick tick;
    Stamp stamp;

    friend auto operator<=>(const ReturnedRow&, const ReturnedRow&) = default;
};

/// Which of a match's rows are new to a reader: those with a greater stamp than their own here.
struct Since {
    Since() = default;
    Since(ReaderHistory history, const Storage& storage, const RowFilter& filter, const Match& match);

    [[nodiscard]] std::span<const ReturnedRow> returned_in(std::size_t first_block,
                                                           std::size_t count = 1) const noexcept;

    Stamp stamp{};
    /// In order.
    std::vector<ReturnedRow> returned;
};

} // namespace shoal::detail
