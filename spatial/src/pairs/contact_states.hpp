#pragma once

// Carries the states of contacts over to new lists. Slots change at each build, so a contact is known by its entities.

#include <shoal/spatial/detail/pairs/pair_table.hpp>

namespace shoal::detail {

template <class Real>
class ContactStates {
public:
    ContactStates(const Contacts<Real>& kept, std::span<const Real> fresh, const LoopRunner& runner)
        : kept_(kept), fresh_(fresh), mask_(static_cast<std::uint32_t>(std::bit_ceil((2 * kept.ends.size()) + 1) - 1)) {
        Buffer<std::uint32_t> keys(kept.ends.size());
        std::ranges::transform(kept.ends, keys.begin(), [this](const auto& ends) { return key_of(ends); });
        by_key_.sort(keys, std::size_t{mask_} + 1, runner);
    }

    /// Gives a listed partition its states and its padding. Within one set, the own end of a pair becomes that with
    /// the lower index, so that it stays the same for as long as the contact lasts.
    void attach(PairPartition<Real>& partition, const std::invocable<std::uint32_t> auto& entity_in, bool is_one_set,
                std::uint32_t spare_slot) const {
        const std::size_t count = partition.pairs.size();
        const auto spare_copy = static_cast<std::uint32_t>(partition.copied_groups.size() * group_size);
        partition.copied_groups.push_back(spare_slot / group_size);
        partition.pairs.resize(round_up(count + 1, group_size), {{spare_slot, spare_slot}, {spare_copy, spare_copy}});
        partition.touching.assign(partition.pairs.size() / group_size, 0);
        resize_for_overwrite(partition.states, partition.pairs.size() * fresh_.size());
        for (std::size_t i = 0; i < partition.pairs.size(); ++i) {
            const Real* const kept = i < count ? orient_and_find(partition.pairs[i], entity_in, is_one_set) : nullptr;
            std::copy_n(kept != nullptr ? kept : fresh_.data(), fresh_.size(), &partition.states[i * fresh_.size()]);
            partition.touching[i / group_size] |=
                static_cast<std::uint16_t>((kept != nullptr ? 1U : 0U) << (i % group_size));
        }
    }

private:
    [[nodiscard]] std::uint32_t key_of(const std::array<Entity, 2>& ends) const noexcept {
        return (ends[0].index + (ends[1].index * 0x9E37'79B9U >> 8U)) & mask_;
    }

    const Real* orient_and_find(SlotPair& pair, const auto& entity_in, bool is_one_set) const noexcept {
        const std::array<Entity, 2> listed{entity_in(pair.slots[0]), entity_in(pair.slots[1])};
        const std::size_t own = is_one_set && listed[1].index < listed[0].index ? 1 : 0;
        pair = {{pair.slots[own], pair.slots[1 - own]}, {pair.copies[own], pair.copies[1 - own]}};
        const std::array<Entity, 2> ends{listed[own], listed[1 - own]};
        const std::uint32_t* const bucket = &by_key_.starts()[key_of(ends)];
        for (const std::size_t index : by_key_.order().subspan(bucket[0], bucket[1] - bucket[0])) {
            if (kept_.ends[index] == ends) {
                return &kept_.states[index * fresh_.size()];
            }
        }
        return nullptr;
    }

    const Contacts<Real>& kept_;
    std::span<const Real> fresh_;
    std::uint32_t mask_;
    BucketSort by_key_;
};

} // namespace shoal::detail
