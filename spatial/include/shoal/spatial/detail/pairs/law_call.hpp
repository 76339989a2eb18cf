#pragma once

// Calls a law on a vector of pairs, and turns whatever it returns into plain columns for each end.

#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/detail/pairs/pair_vectors.hpp>
#include <shoal/spatial/pair_law.hpp>

namespace shoal::detail {
inline namespace SHOAL_DETAIL_ISA {

/// Stands for the sum of a law that is refused, and for totals that a law doesn't have.
struct NoSum {};

// The type whose lanes these are, or `NoSum` unless they have a `Real` in every field.
template <class Real, AllOf<Real> T>
T summed_type(const Lanes<T>*);
template <class Real, class T>
T summed_type(const ConvertedLanes<T, Real>*);
template <class Real>
NoSum summed_type(const void*);

template <class Values, class Real>
using SummedType = decltype(summed_type<Real>(std::add_pointer_t<Values>{}));

template <class Result>
struct TermsOf;

template <OtherEnd Kind, class OwnLanes, class TotalLanes>
struct TermsOf<PairTerms<Kind, OwnLanes, TotalLanes>> {
    static constexpr OtherEnd other_end = Kind;
    using Values = OwnLanes;
    using Totals = TotalLanes;

    static const auto& spelt_out(const PairTerms<Kind, OwnLanes, TotalLanes>& terms) noexcept { return terms; }
};

template <class Result>
struct TermsOf : TermsOf<PairTerms<OtherEnd::unsaid, Result>> {
    static PairTerms<OtherEnd::unsaid, Result> spelt_out(const Result& values) noexcept { return {values, {}, {}}; }
};

template <>
struct TermsOf<void> : TermsOf<NoLanes> {};

template <class T>
constexpr bool can_be_summed() {
    if constexpr (Split<T>) {
        return []<class... Fields>(TypeList<Fields...>) {
            return ((std::is_arithmetic_v<Fields> && !std::same_as<Fields, bool>) && ...);
        }(typename FieldsOf<T>::Mutable{});
    }
    return false;
}

template <class Law>
concept HasCutoff = requires(const Law& law) { static_cast<double>(law.cutoff); };

template <class Schema, class Law>
class LawCall {
    using Real = typename Schema::Real;
    using Vector = Batch<Real>;
    using Mask = xsimd::batch_bool<Real>;
    using Pairs = PairLanes<Schema>;

public:
    static constexpr bool draws_random = std::invocable<const Law&, Pairs&, PairRandom<Real>&>;

private:
    static constexpr bool is_callable = draws_random || std::invocable<const Law&, Pairs&>;
    static_assert(is_callable,
                  "a law needs `auto operator()(const List::Pairs& pair) const`, for its own list or index. "
                  "It may take them by mutable reference but not by value, and a `PairRandom<Real>&` after them");

    static auto call(const Law& law, Pairs& pairs, [[maybe_unused]] std::uint64_t key) {
        if constexpr (draws_random) {
            PairRandom<Real> random(key, pairs.own_[Schema::rules.id_column], pairs.other_[Schema::rules.id_column]);
            return law(pairs, random);
        } else if constexpr (is_callable) {
            return law(pairs);
        }
    }
    using Returned = TermsOf<decltype(call(std::declval<const Law&>(), std::declval<Pairs&>(), 0))>;

public:
    using Sum = SummedType<typename Returned::Values, Real>;
    using Totals = SummedType<typename Returned::Totals, Real>;
    static constexpr bool has_totals = !std::same_as<typename Returned::Totals, NoLanes>;
    static constexpr bool returns_sums = can_be_summed<Sum>() && (!has_totals || can_be_summed<Totals>());
    static_assert(!is_callable || returns_sums,
                  "a law returns the `Lanes<T>` of a type whose SHOAL_FIELDS are floats or integers, bare or through "
                  "pair.opposite, same, each_end or own_end. Where they aren't all of the position's type, write "
                  "`List::Pairs::Lanes<T>`. The same goes for its totals");

    /// Within one set, a law that says nothing of the other end is called from there too.
    static constexpr bool is_called_twice = Returned::other_end == OtherEnd::unsaid && !Schema::has_two_sets;
    static constexpr bool is_opposite = Returned::other_end == OtherEnd::opposite;
    static constexpr bool reaches_other = Returned::other_end != OtherEnd::unsaid || is_called_twice;
    static_assert(!returns_sums || !(is_called_twice && Schema::has_contacts),
                  "a contact's state is seen from one end, so the law must say what the other gets: return "
                  "pair.opposite, same or each_end");
    static constexpr bool is_valid = is_callable && returns_sums && !(is_called_twice && Schema::has_contacts);

    static constexpr std::size_t sum_fields = type_info_of<Sum>.fields.size();
    static constexpr std::size_t total_fields = type_info_of<Totals>.fields.size();

    using Columns = typename Pairs::Columns;
    using Distances = PairDistances<Real, Schema::dimensions, Schema::is_sized>;
    using States = Vectors<Real, Schema::rules.contact_stride>;

    /// They mean nothing in the lanes that don't count.
    struct Terms {
        Vectors<Real, sum_fields> own;
        Vectors<Real, sum_fields> other;
        Vectors<Real, total_fields> totals;
    };

    using Range = PairRange<Real, Schema::dimensions>;

    LawCall(const Law& law, const Range& range, std::uint64_t random_key) noexcept
        : law_(law), range_(range), key_(random_key) {}

    [[nodiscard]] const Range& range() const noexcept { return range_; }

    /// `states` are the contacts', which the law may change. Only `IsCareful` mends what coincident members give.
    template <bool IsCareful>
    void apply(const Columns& own, const Columns& other, const Distances& distances, const Mask& counts, States& states,
               Terms& terms) const {
        CountedPairs<Real> pairs(counts, distances.squared, distances.limit);
        find_terms<false>(own, other, distances, pairs.squared, states, terms);
        if constexpr (is_called_twice) {
            Terms back;
            find_terms<true>(other, own, distances, pairs.squared, states, back);
            unrolled<sum_fields>([&](std::size_t i) { terms.other[i] = by_value(back.own[i]); });
            unrolled<total_fields>([&](std::size_t i) { terms.totals[i] = (terms.totals[i] + back.totals[i]) / 2; });
        }
        if (IsCareful && pairs.do_any_coincide()) [[unlikely]] {
            const auto mend = [&](Vector& value, Real fallback = 0) { value = pairs.finite_or(value, fallback); };
            const auto fresh = Schema::numbers_of(blank<typename Schema::State>());
            unrolled<sum_fields>([&](std::size_t i) { mend(terms.own[i]); });
            unrolled<(has_own_other ? sum_fields : 0)>([&](std::size_t i) { mend(terms.other[i]); });
            unrolled<total_fields>([&](std::size_t i) { mend(terms.totals[i]); });
            unrolled<Schema::state_fields>([&](std::size_t i) { mend(states[i], fresh[i]); });
        }
        if constexpr (is_opposite) {
            unrolled<sum_fields>([&](std::size_t i) { terms.other[i] = negated(terms.own[i]); });
        } else if constexpr (Returned::other_end == OtherEnd::same) {
            unrolled<sum_fields>([&](std::size_t i) { terms.other[i] = by_value(terms.own[i]); });
        }
    }

private:
    static constexpr bool has_own_other = is_called_twice || Returned::other_end == OtherEnd::own_value;

    /// The compiler folds this into a subtraction, which it doesn't with the library's.
    static Vector negated(typename Vector::register_type value) noexcept { return -value; }

    template <bool IsBack>
    void find_terms(const Columns& own, const Columns& other, const Distances& distances, const Vector& squared,
                    [[maybe_unused]] States& states, Terms& terms) const {
        Pairs pairs(own, other);
        visit_fields<typename Schema::Position>(pairs.offset, [&](Vector& gap, std::size_t axis) {
            gap = IsBack ? negated(distances.offset[axis]) : by_value(distances.offset[axis]);
        });
        pairs.distance_squared = by_value(squared);
        if constexpr (Schema::has_contacts) {
            visit_fields<typename Schema::State>(pairs.state_,
                                                 [&](Vector& field, std::size_t i) { field = by_value(states[i]); });
        }
        auto returned = call(law_, pairs, key_);
        auto&& result = Returned::spelt_out(returned);
        const auto into = [](auto& columns) {
            return [&columns](const Vector& field, std::size_t i) { columns[i] = by_value(field); };
        };
        visit_fields<Sum>(result.own, into(terms.own));
        if constexpr (Returned::other_end == OtherEnd::own_value) {
            visit_fields<Sum>(result.other, into(terms.other));
        }
        if constexpr (has_totals) {
            visit_fields<Totals>(result.totals, into(terms.totals));
        }
        if constexpr (Schema::has_contacts) {
            visit_fields<typename Schema::State>(pairs.state_, into(states));
        }
    }

    /// The compiler can keep a copy's numbers in registers, and work out what follows from them once.
    std::conditional_t<CheapToCopy<Law>, Law, const Law&> law_;
    Range range_;
    std::uint64_t key_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal::detail
