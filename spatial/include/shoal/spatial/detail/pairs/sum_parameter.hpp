#pragma once

// The parameter behind `PairSum` and `NeighborForce`. It works out all sums before the system's first row, and each row
// then picks up its own.

#include <shoal/scheduler/random.hpp>
#include <shoal/scheduler/reduce.hpp>
#include <shoal/spatial/detail/pairs/contact_sum.hpp>
#include <shoal/spatial/detail/pairs/group_sum.hpp>
#include <shoal/spatial/detail/pairs/lister.hpp>
#include <shoal/spatial/detail/pairs/pair_source.hpp>

namespace shoal::detail {

inline constexpr std::size_t unknown_in_tile = SIZE_MAX;

/// Makes a T from the sum of each field. Throws if an integer can't hold its own.
template <Split T>
T value_from_sums(const std::invocable<std::size_t> auto& sum_of) {
    auto value = blank<T>();
    visit_fields<T>(value, [&]<class Field>(Field& field, std::size_t index) {
        if constexpr (std::integral<Field>) {
            const double whole = std::nearbyint(static_cast<double>(sum_of(index)));
            const bool fits = whole >= static_cast<double>(std::numeric_limits<Field>::min()) &&
                              whole < static_cast<double>(std::numeric_limits<Field>::max()) + 1;
            if (!fits) [[unlikely]] {
                throw_sum_overflow("the sum over pairs of " + name_of(typeid(T)) + "::" + field_infos<T>[index].name,
                                   typeid(Field));
            }
            field = static_cast<Field>(whole);
        } else {
            field = static_cast<Field>(sum_of(index));
        }
    });
    return value;
}

inline namespace SHOAL_DETAIL_ISA {

/// `Law` is the user's, and `Applied` is made from it and takes the pairs.
template <class Source, class Law, class Applied = Law>
class SumParameter : public ParameterBase {
    using Schema = typename PairSource<Source>::Schema;
    using Real = typename Schema::Real;
    using Call = LawCall<Schema, Applied>;
    using Totals = typename Call::Totals;
    using Loop = std::conditional_t<Schema::has_contacts, ContactSum<Schema, Call>, GroupSum<Schema, Call>>;
    /// No filter picks the rows of two sets, so it takes all that might be in one.
    using Visit = std::conditional_t<Schema::has_two_sets && Call::reaches_other,
                                     MemberVisit<TypeList<typename Schema::Position>, TypeList<>>,
                                     typename PairSource<Source>::OwnVisit>;

    static constexpr bool has_cutoff = PairSource<Source>::has_cutoff || HasCutoff<Applied>;
    static_assert(has_cutoff, "an index has no cutoff of its own: give the law a member `cutoff`, static or not");

public:
    using Sum = typename Call::Sum;

    /// The sums of one block's rows, as columns. That lets the body vectorise, and the waits for them overlap.
    struct Cursor {
        // NOLINTNEXTLINE(*-member-init, clang-analyzer-optin.cplusplus.UninitializedObject): it fills the rows in use.
        Cursor(const SumParameter& parameter, BlockContext block) noexcept
            : left_out(parameter.is_in_tile_ ? unknown_in_tile : parameter.table_->members().left_out) {
            const std::uint32_t* const slots = parameter.table_->groups().slots.data();
            const Real* const all = parameter.copies_.data();
            const std::uint32_t* const totals = parameter.table_->half_lists().totals();
            const std::size_t rows = block.entities().size();
            std::array<const Real*, block_rows> firsts;
            parameter.source_.numbering(block).visit_rows(rows, [&](std::size_t row, std::size_t member) {
                const std::size_t slot = slots[member];
                firsts[row] =
                    all + (totals[slot / group_size] * Loop::sums_per_group) + Loop::place_of(slot % group_size, 0);
            });
            for (std::size_t row = 0; row < rows; ++row) {
                unrolled<Call::sum_fields>([&](std::size_t i) { sums[i][row] = firsts[row][Loop::place_of(0, i)]; });
                __asm__ volatile(""); // Or g++ builds vectors of them, lane by lane.
            }
        }

        [[nodiscard]] Sum sum_in([[maybe_unused]] std::size_t row) const {
            if constexpr (Call::is_valid) {
                return value_from_sums<Sum>([&](std::size_t field) { return sums[field][row]; });
            } else {
                return {};
            }
        }

        alignas(cache_line) std::array<std::array<Real, block_rows>, Call::sum_fields> sums;
        std::size_t left_out;
    };

    static constexpr bool visits_rows = true;
    static constexpr bool writes = PairSource<Source>::writes || Call::has_totals;
    static constexpr bool detail_needs_schedule = Call::draws_random || Call::has_totals;
    static constexpr bool detail_selects_rows = Visit::selects_rows;
    static constexpr unsigned detail_forms = row_form;

    static void declare(SystemAccess access) {
        PairSource<Source>::declare(access);
        Visit::declare(access);
        if constexpr (!std::is_empty_v<Law>) {
            Parameter<Res<Law>>::declare(access);
        }
        if constexpr (Call::draws_random) {
            StatefulParameter::declare(access);
        }
        if constexpr (Call::is_valid && Call::has_totals) {
            ReduceParameter<Totals>::declare(access);
        }
    }

    void attach(SystemContext context) {
        is_in_tile_ = context.detail_state().is_in_tile;
        source_.attach(context);
        random_.attach(context);
        if constexpr (Call::is_valid && Call::has_totals) {
            ReduceParameter<Totals>::attach(context);
        }
    }

    void begin(SystemContext context) {
        random_.begin(context);
        if constexpr (Call::is_valid && has_cutoff && std::is_empty_v<Law>) {
            sum(context, Law{});
        } else if constexpr (Call::is_valid && has_cutoff) {
            sum(context, load<Law>(require_resource<Law>(context).component));
        }
    }

    [[nodiscard]] Cursor open(BlockContext block) const noexcept { return {*this, block}; }

    void finish_step(bool /*succeeded*/) noexcept { source_.release(); }
    void end([[maybe_unused]] SystemContext context) {
        source_.release();
        if constexpr (Call::is_valid && Call::has_totals) {
            TotalSums sums{};
            std::ranges::for_each(totals_, [&](const TotalSums& of_partition) { add_totals(sums, of_partition); });
            if (Storage& storage = *context.detail_state().storage; !is_in_tile_) {
                store_totals(storage, sums);
            } else {
                const auto merge = [](Bytes& total, ByteSpan part) {
                    auto both = unpacked<TotalSums>(total);
                    add_totals(both, unpacked<TotalSums>(part));
                    total = packed(both);
                };
                const auto store = [](Storage& tile, ByteSpan total) {
                    store_totals(tile, unpacked<TotalSums>(total));
                };
                add_partial_total(storage, {&type_info_of<Totals>, packed(sums), merge, store});
            }
        }
    }

private:
    using TotalSums = std::array<double, Call::total_fields>;

    static void add_totals(TotalSums& sums, const TotalSums& more) noexcept {
        std::ranges::transform(sums, more, sums.begin(), std::plus{});
    }

    static void store_totals(Storage& storage, const TotalSums& sums) {
        const auto total = value_from_sums<Totals>([&](std::size_t field) { return sums[field]; });
        const auto replace = [&total](Totals& value) { value = total; };
        modify<Totals>(storage, require_resource(storage, type_info_of<Totals>).entity, replace);
    }

    static void list(const typename PairSource<Source>::Table& table, PairPartition<Real>& partition) {
        Lister<Real, Schema::dimensions, Schema::is_sized> lister(table, Schema::has_two_sets ? Listing::second_set
                                                                                              : Listing::later_in_set);
        if constexpr (Schema::has_contacts) {
            lister.list_pairs(partition);
        } else {
            lister.list_groups(partition);
        }
    }

    void sum(SystemContext context, const Law& law) {
        const LoopRunner& runner = context.runner();
        auto& table = source_.refreshed(context, law, Call::draws_random);
        table.list_once([&](PairPartition<Real>& partition) { list(table, partition); },
                        Schema::numbers_of(blank<typename Schema::State>()), runner);
        if constexpr (Call::draws_random) {
            table.fill_ids(random_.run_key(), runner);
        }
        const std::conditional_t<std::same_as<Applied, Law>, const Law&, Applied> applied{law};
        typename Call::Range range = table.range();
        if constexpr (HasCutoff<Applied>) {
            range = table.range_within(static_cast<double>(applied.cutoff));
        }
        const Call call(applied, range, random_.run_key());
        PairLists<Real>& lists = table.half_lists();
        resize_for_overwrite(copies_, lists.copy_count() * Loop::sums_per_group);
        totals_.assign(lists.partitions.size(), {});
        runner.run(lists.partitions.size(), [&](std::size_t index) {
            PairPartition<Real>& partition = lists.partitions[index];
            std::array<double, Call::total_fields> totals{};
            Loop::run(table, partition, call, &copies_[partition.first_copy * Loop::sums_per_group], totals);
            totals_[index] = totals;
        });
        lists.add_copies(copies_.data(), Loop::sums_per_group, runner);
        table_ = &table;
    }

    PairSource<Source> source_;
    RandomParameter random_;
    typename PairSource<Source>::Table* table_ = nullptr;
    /// The sums of each partition's copies of its groups.
    Buffer<Real> copies_;
    std::vector<TotalSums> totals_;
    bool is_in_tile_ = false;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
