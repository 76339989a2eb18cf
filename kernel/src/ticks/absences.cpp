#include "absences.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/detail/iteration/match.hpp>

#include <cstring>

namespace shoal::detail {
namespace {

void match_switched_off(const Storage& storage, Match& off) {
    static const RowFilter filter = [] {
        RowFilter switched_off;
        switched_off.required = {&type_info_of<SwitchedOff>};
        return switched_off;
    }();
    off.update(storage, filter);
}

/// Whether rows that are switched off may have come, gone or moved since this position of the journal.
bool may_have_switched(const Storage& storage, std::uint64_t position) {
    bool has_switched = false;
    const auto test = [&](const Archetype& archetype) {
        has_switched = has_switched || archetype.has(storage.off_marker);
        return !has_switched;
    };
    if (!storage.journal().reaches(position)) {
        return true;
    }
    storage.journal().visit_since(position, test);
    return has_switched;
}

bool is_off(const Storage& storage, Entity entity) noexcept {
    return static_cast<bool>(storage.find(entity, storage.off_marker));
}

bool is_on(const Storage& storage, Entity entity) noexcept {
    return storage.entities.is_alive(entity) && !is_off(storage, entity);
}

} // namespace

void Absences::compare(const Match& off,
                       FunctionRef<void(std::span<const Entity>, std::span<const Entity>)> visit) const {
    auto known = rows_.begin();
    for (const MatchedArchetype& matched : off.archetypes()) {
        for (; known != rows_.end() && known->first < matched.rank; ++known) {
            visit(known->second, {});
        }
        std::span<const Entity> old;
        if (known != rows_.end() && known->first == matched.rank) {
            old = (known++)->second;
        }
        for (std::size_t block = 0; block < matched.archetype->block_count(); ++block) {
            const std::span<const Entity> now = matched.archetype->entities_in(block);
            const std::span<const Entity> before = old.first(std::min(old.size(), now.size()));
            if (before.size() != now.size() || std::memcmp(before.data(), now.data(), now.size_bytes()) != 0) {
                visit(before, now);
            }
            old = old.subspan(before.size());
        }
        visit(old, {});
    }
    for (; known != rows_.end(); ++known) {
        visit(known->second, {});
    }
}

void Absences::begin_spell(Entity entity, ChangeTick seen) {
    seen_.resize(std::max<std::size_t>(seen_.size(), entity.index + std::size_t{1}), present);
    seen_[entity.index] = std::min(seen_[entity.index], seen);
}

void Absences::note(const Storage& storage, Match& off, ChangeTick last, bool keeps_past) {
    // Callers with old ticks are served as far back as memory in proportion to the world allows.
    const std::size_t most_kept = 2 * std::max<std::size_t>(4096, storage.entities.slot_count());
    auto first_kept = std::ranges::lower_bound(ended_, last, {}, &Absence::missed);
    if (keeps_past) {
        first_kept = std::min(first_kept, ended_.begin() + (ended_.size() > most_kept ? std::ssize(ended_) / 2 : 0));
    }
    ended_.erase(ended_.begin(), first_kept);
    // Without archetypes that are off, the journal would take longer to read than the rows.
    if ((rows_.empty() && storage.archetypes.ranks_with(storage.off_marker).empty()) ||
        !may_have_switched(storage, journal_position_)) {
        journal_position_ = storage.journal().position();
        return;
    }

    match_switched_off(storage, off);
    std::vector<Entity> arrived;
    compare(off, [&](std::span<const Entity> before, std::span<const Entity> now) {
        arrived.insert(arrived.end(), now.begin(), now.end());
        for (const Entity entity : before) {
            if (is_on(storage, entity) && seen_[entity.index] < last) {
                ended_.push_back({entity, seen_[entity.index], last});
            }
            seen_[entity.index] = is_off(storage, entity) ? seen_[entity.index] : present;
        }
    });
    std::ranges::for_each(arrived, [&](Entity entity) { begin_spell(entity, last); });
    // After a failed step, one that had returned may be off again before the reader has seen it.
    for (const Absence& absence :
         std::span(std::ranges::lower_bound(ended_, last, {}, &Absence::missed), ended_.end())) {
        if (is_off(storage, absence.entity)) {
            begin_spell(absence.entity, absence.seen);
        }
    }

    std::erase_if(rows_, [&](const auto& known) {
        return !std::ranges::binary_search(off.archetypes(), known.first, {}, &MatchedArchetype::rank);
    });
    for (const MatchedArchetype& matched : off.archetypes()) {
        std::vector<Entity>& rows = rows_[matched.rank];
        rows.resize(matched.archetype->size());
        for (std::size_t block = 0; block < matched.archetype->block_count(); ++block) {
            std::ranges::copy(matched.archetype->entities_in(block), &rows[block * block_rows]);
        }
    }
    journal_position_ = storage.journal().position();
}

std::vector<Absence> Absences::returned_since(const Storage& storage, ChangeTick tick) const {
    std::vector<Absence> returned;
    const auto add = [&](const Absence& absence) {
        if (absence.seen < tick && is_on(storage, absence.entity)) {
            returned.push_back(absence);
        }
    };
    std::for_each(std::ranges::lower_bound(ended_, tick, {}, &Absence::missed), ended_.end(), add);
    if (!rows_.empty() && tick <= storage.callers_tick && may_have_switched(storage, journal_position_)) {
        Match off;
        match_switched_off(storage, off);
        compare(off, [&](std::span<const Entity> before, std::span<const Entity> /*now*/) {
            std::ranges::for_each(before, [&](Entity entity) { add({entity, seen_[entity.index], tick}); });
        });
    }
    return returned;
}

Since::Since(ReaderHistory history, const Storage& storage, const RowFilter& filter, const Match& match)
    : stamp(storage.clock.threshold(history.last_tick)) {
    if (history.absences == nullptr) {
        return;
    }
    const std::vector<Absence> absences = history.absences->returned_since(storage, history.last_tick);
    if (absences.empty() || filter.visits_switched_off(storage)) {
        return;
    }
    for (const Absence& absence : absences) {
        const Location location = storage.entities.find(absence.entity);
        if (const MatchedArchetype* matched = match.find(storage, location.archetype)) {
            returned.push_back({matched->first_block + (location.row / block_rows), location.row % block_rows,
                                absence.seen, storage.clock.threshold(absence.seen)});
        }
    }
    std::ranges::sort(returned);
}

std::span<const ReturnedRow> Since::returned_in(std::size_t first_block, std::size_t count) const noexcept {
    return {std::ranges::lower_bound(returned, first_block, {}, &ReturnedRow::block),
            std::ranges::lower_bound(returned, first_block + count, {}, &ReturnedRow::block)};
}

} // namespace shoal::detail
