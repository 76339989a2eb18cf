#include "access.hpp"

#include <ranges>

namespace shoal::detail {
namespace {

/// Marks a slot that is neither free nor alive yet.
constexpr Place unclaimed{not_found - 1};

} // namespace

void write_key(ByteWriter& out, const SystemKey& key) {
    out.text(key.schedule);
    out.text(key.system);
}

SystemKey read_key(ByteReader& in) { return {in.text(), in.text()}; }

void SnapshotAccess::write(ByteWriter& out, const ChangeClock& clock) {
    out.number(clock.now_tick());
    out.number(clock.now());
    out.count(clock.old_ticks_.size());
    out.bytes(clock.old_ticks_.data(), clock.old_ticks_.size() * sizeof(ChangeTick));
}

void SnapshotAccess::read(ByteReader& in, ChangeClock& clock) {
    clock.now_ = in.number_up_to(UINT64_MAX / 4 * 3);
    const auto stamp = in.number<std::uint32_t>();
    clock.base_ = clock.now_ - stamp;
    std::vector<ChangeTick>& ticks = clock.old_ticks_;
    ticks.resize(in.count(sizeof(ChangeTick)));
    in.bytes(ticks.data(), ticks.size() * sizeof(ChangeTick));
    check_contents(!ticks.empty() && ticks.size() <= stamp && stamp - ticks.size() < clock.now_ &&
                       ticks.front() == ChangeTick{} && std::ranges::is_sorted(ticks) &&
                       ticks.back() <= ChangeTick{clock.base_ + ticks.size()},
                   "its clock is out of order");
}

void SnapshotAccess::write(ByteWriter& out, const RemovalLog& log) {
    out.count(log.readers_.size());
    for (const auto& [key, reader] : log.readers_) {
        write_key(out, key);
        out.number(reader.read_until);
        out.number(log.missed(key));
    }
    out.count(log.entries_.size());
    for (const auto& [tick, entity] : log.entries_) {
        out.number(tick);
        out.bytes(&entity, sizeof(entity));
    }
}

void SnapshotAccess::read(ByteReader& in, RemovalLog& log, ChangeTick now) {
    for (std::size_t left = in.count(1); left > 0; --left) {
        RemovalLog::Reader& reader = log.readers_[read_key(in)];
        reader.read_until = in.number_up_to(now);
        if (const std::uint64_t missed = in.version() >= 2 ? in.number<std::uint64_t>() : 0; missed != 0) {
            reader.first_missed = log.added_ - missed;
        }
    }
    log.entries_.resize(in.count(sizeof(RemovalLog::Entry)));
    for (auto& [tick, entity] : log.entries_) {
        tick = in.number_up_to(now);
        in.bytes(&entity, sizeof(entity));
    }
    check_contents(std::ranges::is_sorted(log.entries_, {}, &RemovalLog::Entry::tick), "removals are out of order");
    log.drop_read_entries();
}

void SnapshotAccess::write(ByteWriter& out, const Absences& absences, std::size_t slot_count) {
    std::vector<Absence> spells;
    for (const auto& [rank, entities] : absences.rows_) {
        for (const Entity entity : entities) {
            if (entity.index < slot_count) {
                spells.push_back({entity, absences.seen_[entity.index], Absences::present});
            }
        }
    }
    spells.insert(spells.end(), absences.ended_.begin(), absences.ended_.end());
    std::ranges::sort(spells, {}, [](const Absence& spell) { return std::pair(spell.missed, spell.entity); });
    out.count(spells.size());
    out.bytes(spells.data(), spells.size() * sizeof(Absence));
}

void SnapshotAccess::read(ByteReader& in, Absences& absences, std::size_t slot_count) {
    std::vector<Absence> spells(in.count(sizeof(Absence)));
    in.bytes(spells.data(), spells.size() * sizeof(Absence));
    check_contents(std::ranges::is_sorted(spells, {}, &Absence::missed), "its absences are out of order");
    for (const Absence& spell : spells) {
        if (spell.missed != Absences::present) {
            absences.ended_.push_back(spell);
        } else {
            check_contents(spell.entity.index < slot_count, "an entity that is off has no slot");
            absences.rows_[0].push_back(spell.entity);
            absences.begin_spell(spell.entity, spell.seen);
        }
    }
}

void SnapshotAccess::write(ByteWriter& out, const EntityAllocator& table) {
    out.number(table.first_generation_);
    out.count(table.slots_.size());
    for (const EntityAllocator::Slot& slot : table.slots_) {
        out.number(slot.generation());
    }
    out.count(table.free_count_);
    for (std::size_t nth = 0; nth < table.free_count_; ++nth) {
        out.number(table.upcoming()[nth].index);
    }
}

void SnapshotAccess::read(ByteReader& in, EntityAllocator& table) {
    table.first_generation_ = in.number_up_to(table.limits_.last_generation);
    const std::size_t count = in.count(sizeof(std::uint32_t));
    check_contents(table.first_generation_ != 0 && count <= table.limits_.slots, "its entities are out of range");
    table.slots_.resize(count);
    for (std::uint32_t index = 0; index < count; ++index) {
        const Entity entity{index, in.number_up_to(table.limits_.last_generation)};
        table.move(entity, entity ? unclaimed : EntityAllocator::nowhere);
    }
    table.free_.resize(in.count(sizeof(std::uint32_t)));
    for (std::uint32_t& index : std::views::reverse(table.free_)) {
        index = in.number<std::uint32_t>();
        check_contents(index < count && table.slots_[index].place(index) == unclaimed, "a free slot is none");
        table.move(table.entity_at(index), EntityAllocator::nowhere);
    }
    table.free_count_ = table.free_.size();
}

Entity SnapshotAccess::revive(EntityAllocator& table, std::uint32_t index, Place place) {
    check_contents(index < table.slots_.size() && table.slots_[index].place(index) == unclaimed,
                   "a row has no entity of its own");
    table.move(table.entity_at(index), place);
    ++table.alive_count_;
    return table.entity_at(index);
}

Entity SnapshotAccess::living(const EntityAllocator& table, std::uint32_t index) {
    check_contents(index < table.slots_.size() && table.is_alive(table.entity_at(index)),
                   "it names an entity that is not alive");
    return table.entity_at(index);
}

} // namespace shoal::detail
