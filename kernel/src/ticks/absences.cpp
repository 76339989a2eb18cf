#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/kernel/detail/ticks/absences.hpp>

namespace shoal::detail {
namespace {

bool is_switched_off(const Storage& storage, Location location) noexcept {
    return storage.archetypes[location.archetype].has(storage.off_marker);
}

/// Adds the entities that are off and have no absence yet.
void add_absences(Absences& absences, const Storage& storage, const Match& off, ChangeTick last, ChangeTick now) {
    std::vector<bool> is_known(absences.empty() ? 0 : storage.entities.slot_count());
    for (const Absence& absence : absences) {
        is_known[absence.entity.index] = true;
    }
    Absences added;
    off.visit(0, off.block_count(), [&](const MatchedArchetype& matched, std::size_t block) {
        for (const Entity entity : matched.archetype->entities_in(block)) {
            if (is_known.empty() || !is_known[entity.index]) {
                added.push_back({entity, last, now});
            }
        }
    });
    std::ranges::sort(added, {}, &Absence::entity);
    Absences all(absences.size() + added.size());
    std::ranges::merge(absences, added, all.begin(), {}, &Absence::entity, &Absence::entity);
    absences = std::move(all);
}

} // namespace

void note_absences(Absences& absences, const Storage& storage, Match& off, ChangeTick last, ChangeTick now,
                   bool keeps_past) {
    static const RowFilter switched_off = [] {
        RowFilter filter;
        filter.required = {&type_info_of<SwitchedOff>};
        return filter;
    }();
    off.update(storage, switched_off);
    std::size_t still_off = 0;
    std::size_t kept = 0;
    for (Absence absence : absences) {
        const Location location = storage.entities.find(absence.entity);
        const bool is_off = location && is_switched_off(storage, location);
        if (is_off) {
            absence = {absence.entity, absence.missed < last ? last : absence.seen, now};
            ++still_off;
        }
        if (is_off || (location && (keeps_past || absence.missed >= last))) {
            absences[kept++] = absence;
        }
    }
    absences.resize(kept);
    if (still_off != off.row_count()) {
        add_absences(absences, storage, off, last, now);
    }
}

Since::Since(ReaderHistory history, const Storage& storage, const RowFilter& filter, const Match& match)
    : stamp(storage.clock.threshold(history.last_tick)) {
    if (history.absences == nullptr || history.absences->empty() || filter.visits_switched_off(storage)) {
        return;
    }
    std::vector<std::size_t> first_blocks;
    for (const Absence& absence : *history.absences) {
        const Location location =
            absence.covers(history.last_tick) ? storage.entities.find(absence.entity) : Location{};
        if (!location || is_switched_off(storage, location)) {
            continue;
        }
        if (first_blocks.empty()) {
            first_blocks = match.first_blocks(storage);
        }
        if (const std::size_t first = first_blocks[location.archetype]; first != SIZE_MAX) {
            returned.push_back({first + (location.row / block_rows), location.row % block_rows, absence.seen,
                                storage.clock.threshold(absence.seen)});
        }
    }
    std::ranges::sort(returned);
}

std::span<const ReturnedRow> Since::returned_in(std::size_t first_block, std::size_t count) const noexcept {
    return {std::ranges::lower_bound(returned, first_block, {}, &ReturnedRow::block),
            std::ranges::lower_bound(returned, first_block + count, {}, &ReturnedRow::block)};
}

} // namespace shoal::detail
