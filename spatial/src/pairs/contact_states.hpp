#pragma once

// Carries the states of contacts over to new lists. Slots change at each build, so a contact is known by its entities.

#include <shoal/spatial/detail/pairs/pair_table.hpp>

#include <cstring>

namespace shoal::detail {

/// A state is a few quads, which a call of memcpy would take longer over.
template <class Real>
void copy_state(const Real* from, Real* to, std::size_t stride) noexcept {
    for (std::size_t i = 0; i < stride; i += quad) {
        std::memcpy(to + i, from + i, quad * sizeof(Real));
        __asm__ volatile("");
    }
}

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
        partition.copied_groups.push_back(static_cast<std::uint32_t>(spare_slot / group_size));
        partition.pairs.resize(round_up(count + 1, group_size), {{spare_slot, spare_slot}, {spare_copy, spare_copy}});
        partition.touching.assign(partition.pairs.size() / group_size, 0);
        resize_for_overwrite(partition.states, partition.pairs.size() * fresh_.size());
        for (std::size_t word = 0; word < partition.touching.size(); ++word) {
            const std::size_t first = word * group_size;
            std::array<Ends, group_size> ends{};
            for (std::size_t i = 0; i < group_size && first + i < count; ++i) {
                ends[i] = orient(partition.pairs[first + i], entity_in, is_one_set);
            }
            const std::array<const Real*, group_size> states = find(ends);
            unsigned touching = 0;
            for (std::size_t i = 0; i < group_size; ++i) {
                copy_state(states[i], &partition.states[(first + i) * fresh_.size()], fresh_.size());
                touching |= (states[i] != fresh_.data() && first + i < count ? 1U : 0U) << i;
            }
            partition.touching[word] = static_cast<std::uint16_t>(touching);
        }
    }

private:
    using Ends = std::array<Entity, 2>;

    [[nodiscard]] std::uint32_t key_of(const Ends& ends) const noexcept {
        return (ends[0].index + (ends[1].index * 0x9E37'79B9U >> 4U)) & mask_;
    }

    /// It has no branch, which would be mispredicted for every other pair.
    static Ends orient(SlotPair& pair, const auto& entity_in, bool is_one_set) noexcept {
        const Ends listed{entity_in(pair.slots[0]), entity_in(pair.slots[1])};
        const auto own =
            static_cast<std::size_t>(is_one_set) & static_cast<std::size_t>(order_of(listed[1]) < order_of(listed[0]));
        pair = {{pair.slots[own], pair.slots[1 - own]}, {pair.copies[own], pair.copies[1 - own]}};
        return {listed[own], listed[1 - own]};
    }

    /// Returns each one's state, which may be the fresh one. All take each step together, so that their waits for
    /// memory overlap.
    [[nodiscard]] std::array<const Real*, group_size> find(const std::array<Ends, group_size>& wanted) const noexcept {
        std::array<std::span<const std::uint32_t>, group_size> buckets;
        for (std::size_t i = 0; i < group_size; ++i) {
            const std::uint32_t* const start = &by_key_.starts()[key_of(wanted[i])];
            buckets[i] = by_key_.order().subspan(start[0], start[1] - start[0]);
            fetch_soon(buckets[i].data());
        }
        std::array<const Real*, group_size> states;
        for (std::size_t i = 0; i < group_size; ++i) {
            states[i] = fresh_.data();
            for (const std::size_t index : buckets[i]) {
                if (std::memcmp(&kept_.ends[index], &wanted[i], sizeof(Ends)) == 0) {
                    states[i] = &kept_.states[index * fresh_.size()];
                    break;
                }
            }
        }
        return states;
    }

    const Contacts<Real>& kept_;
    std::span<const Real> fresh_;
    std::uint32_t mask_;
    BucketSort by_key_;
};

} // namespace shoal::detail
