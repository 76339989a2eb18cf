#include "entity_allocator.hpp"
#include "invariant.hpp"
#include "support/zero_pages.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {

void EntityAllocator::grow(std::size_t count) {
    if (count > limits_.slots - slots_.size()) {
        throw Error("the world is out of entity handles: it has " + std::to_string(limits_.slots) +
                    " slots, and a slot is retired after " + std::to_string(limits_.last_generation) + " entities");
    }
    Buffer<Slot> grown;
    grown.reserve(std::min<std::size_t>(limits_.slots, slots_.size() + std::max(count, slots_.size())));
    grow_extras(keeps_extras_ ? grown.capacity() : 0);
    if (has_evicted_) {
        extend_sparsely(grown, slots_.size(), slots_);
    } else {
        grown.resize(slots_.size());
        std::ranges::copy(slots_, grown.begin());
    }
    slots_.swap(grown);
    discard_pages(grown.data(), grown.size() * sizeof(Slot));
}

void EntityAllocator::grow_extras(std::size_t size) {
    if (has_evicted_ && size > extras_.size()) {
        std::vector<std::uint8_t> grown;
        grown.reserve(size);
        extend_sparsely(grown, size, extras_);
        extras_.swap(grown);
    }
    extras_.resize(std::max(extras_.size(), size));
}

void EntityAllocator::grow_free_list(std::size_t count) {
    free_.resize(std::max(2 * free_.size(), free_count_ + count));
}

void EntityAllocator::trim() {
    free_count_ = 0;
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
            free_[free_count_++] = index;
        }
    }
    free_.resize(free_count_);
    free_.shrink_to_fit();
    slots_.shrink_to_fit();
    extras_.resize(keeps_extras_ ? slots_.capacity() : 0);
    extras_.shrink_to_fit();
}

void EntityAllocator::renew_free_slots() noexcept {
    const std::span free = std::span(free_).first(free_count_);
    std::ranges::sort(free, std::greater{});
    for (const std::uint32_t index : free) {
        slots_[index] = {{index, first_generation_}, nowhere};
    }
}

void EntityAllocator::retire_free_slots() noexcept {
    for (; free_count_ != 0; --free_count_) {
        const std::uint32_t index = free_[free_count_ - 1];
        slots_[index] = {{index, 0}, nowhere};
    }
}

// The null handle would find a place in zeros, so the first slot never has them.
void EntityAllocator::mark_evicted(Entity entity) noexcept {
    free_count_ -= is_last(entity) ? 0 : 1;
    slots_[entity.index] = entity.generation == 1 && entity.index != 0 ? Slot{} : Slot(entity, elsewhere);
    has_evicted_ = true;
}

Entity EntityAllocator::evicted_at(std::uint32_t index) const noexcept {
    const Slot slot = slots_[index];
    if (slot.generation() == 0) {
        return is_vacant(index) ? Entity{} : Entity{index, 1};
    }
    return slot.place(index) == elsewhere ? entity_at(index) : Entity{};
}

void EntityAllocator::set_aside(std::size_t count) {
    has_evicted_ = true;
    reserve(count);
    const std::size_t reused = std::min(count, free_count_);
    const std::size_t size = slots_.size() + count - reused;
    free_count_ -= reused;
    if (slots_.empty() && size != 0) {
        slots_.emplace_back(Entity{0, 1}, elsewhere);
    }
    extend_sparsely(slots_, size);
}

void EntityAllocator::release_evicted(std::size_t first, std::size_t count) noexcept {
    discard_zero_pages(slots_, first, count);
    discard_zero_pages(extras_, first, count);
}

void EntityAllocator::prepare_copy(const EntityAllocator& source, const EntityAllocator* spare) {
    directory_ = source.directory_;
    alive_count_ = source.alive_count_;
    free_.assign(source.free_.data(), source.free_.data() + source.free_count_);
    free_count_ = source.free_count_;
    keeps_extras_ = source.keeps_extras_;
    first_generation_ = source.first_generation_;
    foreign_slots_ = source.foreign_slots_;
    limits_ = source.limits_;
    slots_.reserve(spare != nullptr ? 0 : source.slots_.size());
    if (keeps_extras_) {
        extras_.resize((spare != nullptr ? spare->slots_ : slots_).capacity());
        std::copy_n(source.extras_.begin(), source.slots_.size(), extras_.begin());
    }
}

void EntityAllocator::finish_copy(const EntityAllocator& source, EntityAllocator* spare, bool spare_is_equal) noexcept {
    if (spare != nullptr) {
        slots_.swap(spare->slots_);
    }
    if (!spare_is_equal) {
        slots_.resize(source.slots_.size());
        std::ranges::copy(source.slots_, slots_.begin());
    }
}

void EntityAllocator::set_foreign_slots(std::uint32_t count) {
    reserve_new_slots(count);
    slots_.resize(count);
    for (std::uint32_t index = 0; index < count; ++index) {
        slots_[index] = {{index, 0}, nowhere};
    }
    foreign_slots_ = count;
}

void EntityAllocator::withdraw_offers() noexcept {
    for (; free_count_ != 0 && free_[free_count_ - 1] < foreign_slots_; --free_count_) {
        const std::uint32_t index = free_[free_count_ - 1];
        slots_[index] = {{index, 0}, nowhere};
    }
}

void EntityAllocator::validate() const {
    std::size_t alive = 0;
    std::size_t retired = 0;
    for (std::uint32_t index = 0; index < slots_.size(); ++index) {
        alive += is_vacant(index) || evicted_at(index) ? 0 : 1;
        retired += slots_[index].generation() == 0 || evicted_at(index) ? 1 : 0;
    }
    check_invariant(alive == alive_count_, "the count of live entities is right");
    check_invariant(alive + retired + free_count_ == slots_.size(), "each slot is alive, free or retired");
    std::vector<bool> is_listed(slots_.size());
    for (const std::uint32_t index : std::span(free_).first(free_count_)) {
        check_invariant(index < slots_.size() && is_vacant(index) && !is_listed[index],
                        "the free list holds only free slots, each once");
        is_listed[index] = true;
    }
}

void EntityAllocator::claim(std::size_t count) noexcept {
    const std::size_t reused = std::min(count, free_count_);
    slots_.resize(slots_.size() + count - reused);
    free_count_ -= reused;
    alive_count_ += count;
}

void EntityAllocator::keep_extras() {
    grow_extras(slots_.capacity());
    keeps_extras_ = true;
}

} // namespace shoal::detail
