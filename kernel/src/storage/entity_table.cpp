#include "invariant.hpp"

#include <shoal/kernel/detail/storage/entity_table.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {

void EntityTable::grow(std::size_t count) {
    if (count > limits_.slots - slots_.size()) {
        throw Error("the world is out of entity handles: it has " + std::to_string(limits_.slots) +
                    " slots, and a slot is retired after " + std::to_string(limits_.last_generation) + " entities");
    }
    Buffer<Slot> grown;
    grown.reserve(std::min<std::size_t>(limits_.slots, slots_.size() + std::max(count, slots_.size())));
    grown.resize(slots_.size());
    std::ranges::copy(slots_, grown.begin());
    slots_.swap(grown);
    discard_pages(grown.data(), grown.size() * sizeof(Slot));
}

void EntityTable::grow_free_list(std::size_t count) { free_.resize(std::max(2 * free_.size(), counts_.free + count)); }

void EntityTable::trim() {
    counts_.free = 0;
    for (auto index = static_cast<std::uint32_t>(slots_.size()); index-- > 0;) {
        const std::uint32_t generation = slots_[index].generation();
        if (!is_vacant(index) || generation == 0) {
            continue;
        }
        // A worn slot stays: dropping it would leave every later slot as few generations as it has.
        if (index + 1 == slots_.size() && generation <= limits_.last_generation / 2) {
            first_generation_ = std::max(first_generation_, generation);
            slots_.pop_back();
        } else {
            free_[counts_.free++] = index;
        }
    }
    free_.resize(counts_.free);
    free_.shrink_to_fit();
    slots_.shrink_to_fit();
}

void EntityTable::validate() const {
    std::size_t alive = 0;
    std::size_t retired = 0;
    for (std::uint32_t index = 0; index < slots_.size(); ++index) {
        alive += is_vacant(index) ? 0 : 1;
        retired += slots_[index].generation() == 0 ? 1 : 0;
    }
    check_invariant(alive == counts_.alive, "the count of live entities is right");
    check_invariant(alive + retired + counts_.free == slots_.size(), "each slot is alive, free or retired");
    std::vector<bool> is_listed(slots_.size());
    for_each_next_index(counts_.free, [&](std::uint32_t index) {
        check_invariant(index < slots_.size() && is_vacant(index) && !is_listed[index],
                        "the free list holds only free slots, each once");
        is_listed[index] = true;
    });
}

EntityTable::Intake::Intake(EntityTable& table, std::size_t count) noexcept
    : free_(std::span(table.free_).first(table.counts_.free)), first_new_(table.slots_.size()),
      generation_(table.first_generation_) {
    const std::size_t reused = std::min(count, free_.size());
    table.slots_.resize(first_new_ + count - reused);
    table.counts_ = {free_.size() - reused, table.counts_.alive + count};
    slots_ = table.slots_.data();
}

EntityTable::Transaction::Transaction(EntityTable& table) noexcept
    : table_(table), counts_(table.counts_), slot_count_(table.slots_.size()) {}

EntityTable::Transaction::~Transaction() {
    if (committed_) {
        return;
    }
    for (std::size_t i = saved_.size(); i-- > 0;) {
        table_.slots_[saved_[i].index] = saved_[i].slot;
    }
    table_.slots_.resize(slot_count_);
    table_.counts_ = counts_;
}

void EntityTable::Transaction::save(std::uint32_t index) { saved_.push_back({index, table_.slots_[index]}); }

Place EntityTable::Transaction::place_of(std::size_t mark) {
    if (mark / block_rows >= table_.marks_.block_count()) [[unlikely]] {
        table_.directory_.extend(table_.marks_, marked, (mark / block_rows) + 1);
    }
    return table_.marks_[mark];
}

void EntityTable::Transaction::reserve(std::size_t change_count) { saved_.reserve(change_count); }

Entity EntityTable::Transaction::create(std::size_t mark) {
    const Place place = place_of(mark);
    table_.reserve(1);
    if (table_.counts_.free != 0) {
        save(table_.free_[table_.counts_.free - 1]);
    }
    return table_.create(place);
}

void EntityTable::Transaction::set_mark(Entity entity, std::size_t mark) {
    const Place place = place_of(mark);
    save(entity.index);
    table_.move(entity, place);
}

} // namespace shoal::detail
