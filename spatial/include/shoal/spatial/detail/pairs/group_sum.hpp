#pragma once

// The sum over a dense neighbourhood. One member meets a vector of another group's members at a time, so nothing is
// gathered or scattered: their columns stay in registers while the own members that are near them take turns.

#include <shoal/spatial/detail/pairs/law_call.hpp>
#include <shoal/spatial/detail/pairs/pair_table.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

template <class Schema, class Call>
class GroupSum {
    using Real = typename Schema::Real;
    using Vector = xsimd::batch<Real>;
    using Table = PairTable<Real, Schema::dimensions>;
    using Totals = std::array<double, Call::total_fields>;
    static constexpr std::size_t fields = Call::sum_fields;

public:
    /// A group's sums lie field by field.
    static constexpr std::size_t sums_per_group = fields * group_size;
    static std::size_t place_of(std::size_t lane, std::size_t field) noexcept { return (field * group_size) + lane; }

    /// Fills `sums`, which are those of the partition's copies.
    static void run(const Table& table, const PairPartition<Real>& partition, const Call& call, Real* sums,
                    Totals& totals) {
        // Looking out for coincident members would cost every pair a twentieth, so it waits until a sum is spoilt.
        if (!try_sum<false>(table, partition, call, sums, totals)) [[unlikely]] {
            try_sum<true>(table, partition, call, sums, totals);
        }
    }

private:
    using Range = PairRange<Real, Schema::dimensions>;
    static constexpr std::size_t width = Vector::size;
    static constexpr std::size_t reactions = Call::reaches_other ? fields : 0;
    static constexpr std::size_t columns = Schema::rules.stride();
    static constexpr std::size_t cells_per_group = columns * group_size;

    /// An own group, and one that is near it.
    struct Meeting {
        const Real* own_cells;
        const Real* other_cells;
        Real* own_sums;
        Real* other_sums;
        /// A group meets its own pairs at their lower lanes. Then this has all bits set, and otherwise none.
        std::size_t is_self;
        unsigned edges;
        /// Of its pairs in the totals.
        Real weight;
    };

    /// Returns whether all sums are finite.
    template <bool IsCareful>
    [[gnu::noinline]] SHOAL_DETAIL_FLATTEN static bool try_sum(const Table& table, const PairPartition<Real>& partition,
                                                               const Call call, Real* sums, Totals& totals) {
        const std::size_t sum_count = partition.copied_groups.size() * sums_per_group;
        std::fill_n(sums, sum_count, 0);
        totals = {};
        const Real* const cells = table.cells();
        const Range range = call.range();
        // A vector of these that starts further left has more lanes that nothing is below.
        alignas(2 * cache_line) std::array<Real, 2 * group_size> limits{};
        std::fill_n(&limits[group_size], group_size,
                    Schema::is_sized ? std::numeric_limits<Real>::infinity() : range.limit);
        LaneSums<Real, Call::total_fields> total_lanes;
        for (std::uint32_t group = partition.first_group; group < partition.end_group; ++group) {
            fetch_cells(cells, partition, group + 2);
            // Each own member has a group's worth of lanes for each field.
            alignas(cache_line) std::array<Real, group_size * sums_per_group> own_sums;
            for (Real* lanes = own_sums.data(); lanes != own_sums.data() + own_sums.size();
                 lanes += group_size * width) {
                unrolled<group_size>([=](std::size_t i) { Vector(0).store_aligned(lanes + (i * width)); });
                __asm__ volatile(""); // Or g++ makes a memset of it, which is slow to start.
            }
            const unsigned own_edges = table.edges_of(group);
            for (const GroupPair near : partition.near(group)) {
                const Meeting meeting{
                    cells + (group * cells_per_group),
                    cells + (near.group * cells_per_group),
                    own_sums.data(),
                    sums + (near.copy * sums_per_group),
                    near.group == group ? ~std::size_t{0} : 0,
                    own_edges != 0 ? own_edges & table.edges_of(near.group) : 0,
                    Call::has_totals ? table.groups().weight_of(group) + table.groups().weight_of(near.group) : 1};
                for (std::size_t first = 0; first < group_size; first += width) {
                    meet<IsCareful>(range, call, meeting, near.own_lanes<width>(first), first, &limits[group_size],
                                    total_lanes);
                }
            }
            Real* const group_sums = sums + ((group - partition.first_group) * sums_per_group);
            for (std::size_t i = 0; i < sums_per_group; i += width) {
                const Real* const rows = &own_sums[(i % group_size * sums_per_group) + (i / group_size * group_size)];
                add_to_lanes(group_sums + i, fold_rows<width>(rows, sums_per_group));
            }
            total_lanes.flush(totals);
        }
        Vector all(0);
        for (std::size_t i = 0; i < sum_count; i += width) {
            all += Vector::load_aligned(sums + i) * Real{0};
        }
        return xsimd::all(all == Vector(0)) &&
               std::ranges::all_of(totals, [](double total) { return std::isfinite(total); });
    }

    /// The last groups in a list are those that no earlier list has had.
    static void fetch_cells(const Real* cells, const PairPartition<Real>& partition, std::size_t group) noexcept {
        if (group < partition.end_group && !partition.near(group).empty()) {
            const std::span<const GroupPair> near = partition.near(group);
            for (const std::size_t other :
                 {near.back().group, near[near.size() / 2].group, near[(near.size() - 1) * 3 / 4].group}) {
                for (std::size_t i = 0; i < Schema::rules.id_column * group_size; i += cache_line / sizeof(Real)) {
                    __builtin_prefetch(cells + (other * cells_per_group) + i);
                }
            }
        }
    }

    template <bool IsCareful>
    static void meet(const Range& range, const Call& call, const Meeting& meeting, unsigned own_lanes,
                     std::size_t first, const Real* limits, LaneSums<Real, Call::total_fields>& total_lanes) {
        if (width < group_size && own_lanes == 0) {
            return;
        }
        typename Call::Columns other = load_columns<columns>(meeting.other_cells + first);
        Vectors<Real, reactions> reaction;
        unrolled<reactions>([&](std::size_t i) { reaction[i] = Vector(0); });
        do {
            const auto lane = static_cast<std::size_t>(std::countr_zero(own_lanes));
            typename Call::Columns own = broadcast_columns<columns>(meeting.own_cells + lane);
            typename Call::Distances distances(range, meeting.edges, own, other);
            auto counts = distances.squared < Vector::load_unaligned(limits + first - ((lane + 1) & meeting.is_self));
            if constexpr (Schema::is_sized) {
                counts = counts & distances.in_range();
            }
            typename Call::States no_states;
            typename Call::Terms terms;
            call.template apply<IsCareful>(own, other, distances, counts, no_states, terms);
            add_to_columns(counts, meeting.own_sums + (lane * sums_per_group) + first, terms.own);
            unrolled<reactions>([&](std::size_t i) {
                reaction[i] = add_where<Call::is_opposite>(counts, reaction[i],
                                                           Call::is_opposite ? terms.own[i] : terms.other[i]);
            });
            unrolled<Call::total_fields>([&](std::size_t i) { terms.totals[i] *= meeting.weight; });
            total_lanes.add(counts, first, terms.totals);
            own_lanes &= own_lanes - 1;
        } while (own_lanes != 0);
        unrolled<reactions>(
            [&](std::size_t i) { add_to_lanes(meeting.other_sums + (i * group_size) + first, reaction[i]); });
    }
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
