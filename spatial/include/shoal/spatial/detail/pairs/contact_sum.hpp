#pragma once

// The sum over contacts. A grain touches few others, so most lanes of a group would be wasted. Here each lane is one
// pair of a flat list. A first loop finds which of a few hundred pairs touch, and a second gathers only those for the
// law. Their terms are added in the list's order, so the width of the vectors doesn't show.

#include <shoal/spatial/detail/pairs/law_call.hpp>
#include <shoal/spatial/detail/pairs/pair_table.hpp>
#include <shoal/spatial/detail/pairs/quads.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Schema, class Call>
class ContactSum {
    using Real = typename Schema::Real;
    static constexpr std::size_t sum_stride = round_up(Call::sum_fields, quad);

public:
    /// A group's sums lie slot by slot.
    static constexpr std::size_t sums_per_group = sum_stride * group_size;
    static std::size_t place_of(std::size_t lane, std::size_t field) noexcept { return (lane * sum_stride) + field; }

    /// Fills `sums`, which are those of the partition's copies.
    SHOAL_DETAIL_FLATTEN static void run(const PairTable<Real, Schema::dimensions>& table,
                                         PairPartition<Real>& partition, const Call call, Real* sums,
                                         std::array<double, Call::total_fields>& totals) {
        std::fill_n(sums, partition.copied_groups.size() * sums_per_group, 0);
        unsigned edges = 0;
        for (std::uint32_t group = partition.first_group; group < partition.end_group; ++group) {
            edges |= table.edges_of(group);
        }
        const ContactSum sum{call.range(),  edges, table.cells(), partition.pairs.data(), partition.states.data(),
                             table.groups()};
        LaneSums<Real, Call::total_fields> total_lanes;
        for (std::size_t first = 0; first < partition.touching.size(); first += words_per_strip) {
            std::array<std::uint32_t, (words_per_strip + 1) * group_size> found;
            const std::size_t count = sum.find_touching(partition.touching, first, found.data());
            std::fill_n(&found[count], width, partition.pairs.size() - 1);
            for (std::size_t i = 0; i < count; i += width) {
                sum.apply(call, &found[i], sums, total_lanes, i % group_size);
            }
            total_lanes.flush(totals);
        }
    }

private:
    static constexpr std::size_t width = xsimd::batch<Real>::size;
    static constexpr std::size_t stride = Schema::rules.stride();
    static constexpr std::size_t state_stride = Schema::rules.contact_stride;
    static constexpr std::size_t words_per_strip = 32;

    ContactSum(const PairRange<Real, Schema::dimensions>& range, unsigned edges, const Real* cells,
               const SlotPair* pairs, Real* states, const Groups<Real, Schema::dimensions>& groups) noexcept
        : range_(range), edges_(edges), cells_(cells), pairs_(pairs), states_(states), groups_(&groups) {}

    /// `pair_in(lane)` is the index of that lane's pair.
    template <std::size_t Count>
    [[nodiscard]] Vectors<Real, Count> gather_end(std::size_t end,
                                                  const std::invocable<std::size_t> auto& pair_in) const noexcept {
        std::array<const Real*, width> rows;
        unrolled<width>([&](std::size_t lane) { rows[lane] = cells_ + (pairs_[pair_in(lane)].slots[end] * stride); });
        return Quads<Real>::template gather<Count>([&](std::size_t lane) { return rows[lane]; });
    }

    /// Lists a strip's pairs that touch, and gives a fresh state to those that have parted.
    std::size_t find_touching(std::span<std::uint16_t> touching, std::size_t first,
                              std::uint32_t* found) const noexcept {
        const std::size_t words = std::min(words_per_strip, touching.size() - first);
        // All are tested before any is listed, since some machines let no load overtake a store with a late address.
        std::array<unsigned, words_per_strip> now;
        for (std::size_t word = 0; word < words; ++word) {
            now[word] = test_group<Real>([&](std::size_t first_lane) {
                const auto pair_in = [&](std::size_t lane) {
                    return ((first + word) * group_size) + first_lane + lane;
                };
                return
                    typename Call::Distances(range_, edges_, gather_end<quad>(0, pair_in), gather_end<quad>(1, pair_in))
                        .in_range();
            });
        }
        const auto fresh = Schema::numbers_of(blank<typename Schema::State>());
        std::size_t count = 0;
        for (std::size_t word = 0; word < words; ++word) {
            const unsigned before = std::exchange(touching[first + word], static_cast<std::uint16_t>(now[word]));
            for_each_bit(before & ~now[word], (first + word) * group_size,
                         [&](std::size_t pair) { std::ranges::copy(fresh, states_ + (pair * state_stride)); });
            count += pack_group(now[word], first + word, found + count);
        }
        return count;
    }

    /// Applies the law to a vector of pairs. The terms of padding go to a place that nothing reads.
    void apply(const Call& call, const std::uint32_t* found, Real* sums, LaneSums<Real, Call::total_fields>& totals,
               std::size_t first_lane) const {
        std::array<std::size_t, width> indices;
        unrolled<width>([&](std::size_t lane) { indices[lane] = found[lane]; });
        const auto pair_in = [&](std::size_t lane) { return indices[lane]; };
        const auto state_in = [&](std::size_t lane) { return states_ + (indices[lane] * state_stride); };
        typename Call::Columns own = gather_end<stride>(0, pair_in);
        typename Call::Columns other = gather_end<stride>(1, pair_in);
        typename Call::States states = Quads<Real>::template gather<state_stride>(state_in);
        typename Call::Distances distances(range_, edges_, own, other);
        typename Call::Terms terms;
        call.template apply<true>(own, other, distances, distances.in_range(), states, terms);
        if (Call::has_totals && groups_->has_ghosts()) [[unlikely]] {
            const auto weights = gather_lanes<Real>([&](std::size_t lane) {
                const auto [one, another] = pairs_[indices[lane]].slots;
                return groups_->weight_of(one / group_size) + groups_->weight_of(another / group_size);
            });
            unrolled<Call::total_fields>([&](std::size_t i) { terms.totals[i] *= weights; });
        }
        totals.add(distances.in_range(), first_lane, terms.totals);

        // All are read before the first store, which for all the compiler knows could change them.
        std::array<std::array<std::uint32_t, 2>, width> copies;
        unrolled<width>([&](std::size_t lane) { copies[lane] = pairs_[indices[lane]].copies; });
        using SumRows = typename Quads<Real>::template Rows<Call::sum_fields>;
        SumRows own_rows(terms.own);
        SumRows other_rows(Call::reaches_other ? terms.other : terms.own);
        typename Quads<Real>::template Rows<state_stride> state_rows(states);
        const auto scatter = [&]<std::size_t Lane>(std::integral_constant<std::size_t, Lane>) {
            state_rows.template store<Lane>(state_in(Lane));
            own_rows.template add_to<Lane>(sums + (copies[Lane][0] * sum_stride));
            if constexpr (Call::reaches_other) {
                other_rows.template add_to<Lane>(sums + (copies[Lane][1] * sum_stride));
            }
        };
        [&]<std::size_t... Lane>(std::index_sequence<Lane...>) {
            (scatter(std::integral_constant<std::size_t, Lane>{}), ...);
        }(std::make_index_sequence<width>{});
    }

    PairRange<Real, Schema::dimensions> range_;
    unsigned edges_;
    const Real* cells_;
    const SlotPair* pairs_;
    Real* states_;
    const Groups<Real, Schema::dimensions>* groups_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
