#pragma once

// What the law of a `PairSum` is given, and what it returns.

#include <shoal/kernel/lanes.hpp>
#include <shoal/spatial/detail/pairs/pair_schema.hpp>
#include <shoal/spatial/detail/pairs/pair_vectors.hpp>

namespace shoal {
namespace detail {

/// What the other end of a pair gets.
enum class OtherEnd : std::uint8_t { unsaid, opposite, same, own_value };

struct NoLanes {};

inline namespace SHOAL_DETAIL_ISA {

template <Split T, class Real>
struct ConvertedLanes;

template <class Real>
struct LanesIn {
    template <class Field>
    using Leaf = Batch<Real>;
    template <class T>
    using Of = std::conditional_t<AllOf<T, Real>, Lanes<T>, ConvertedLanes<T, Real>>;
};

/// The lanes of a type whose fields aren't all `Real`. Each is converted to that, so that all have the same lanes.
template <Split T, class Real>
struct ConvertedLanes : MirrorBase<T, LanesIn<Real>::template Leaf, LanesIn<Real>::template Of> {};

/// What a vector of pairs adds to the sums of their ends, and to the totals.
template <OtherEnd Kind, class Values, class Totals = NoLanes>
struct PairTerms {
    /// Adds `values` to the resource of their type, once for each pair.
    template <class More>
    [[nodiscard]] PairTerms<Kind, Values, More> with_totals(const More& values) const noexcept {
        static_assert(std::same_as<Totals, NoLanes>, "a law has one type of totals: give that a field for each");
        return {own, other, values};
    }

    Values own;
    std::conditional_t<Kind == OtherEnd::own_value, Values, NoLanes> other;
    Totals totals;
};

template <class Schema, class Law>
class LawCall;

/// A vector of pairs, one to a lane. It is the `Pairs` of a list or an index.
template <class Schema>
class PairLanes {
    using Real = typename Schema::Real;

public:
    /// The same as `shoal::Lanes<T>` if all the fields have the position's type. Any other is converted to that.
    template <class T>
    using Lanes = typename LanesIn<Real>::template Of<T>;

    /// A law's changes to a copy would be lost.
    PairLanes(const PairLanes&) = delete;
    PairLanes& operator=(const PairLanes&) = delete;
    ~PairLanes() = default;

    // A carried component, or the radius, of each end.
    template <Split T>
    [[nodiscard]] Lanes<T> own() const noexcept {
        return read<T, typename Schema::Own::Columns>(own_);
    }
    template <Split T>
    [[nodiscard]] Lanes<T> other() const noexcept {
        return read<T, typename Schema::Other::Columns>(other_);
    }

    // A law returns one of these, to say what the other end gets. Each pair is then worked out once.
    template <class Values>
    [[nodiscard]] PairTerms<OtherEnd::opposite, Values> opposite(const Values& values) const noexcept {
        return {values, {}, {}};
    }
    template <class Values>
    [[nodiscard]] PairTerms<OtherEnd::same, Values> same(const Values& values) const noexcept {
        return {values, {}, {}};
    }
    template <class Values>
    [[nodiscard]] PairTerms<OtherEnd::own_value, Values> each_end(const Values& own,
                                                                  const Values& other) const noexcept {
        return {own, other, {}};
    }
    /// Says nothing of the other end, as returning the bare values does, but can be given totals.
    template <class Values>
    [[nodiscard]] PairTerms<OtherEnd::unsaid, Values> own_end(const Values& values) const noexcept {
        return {values, {}, {}};
    }

    /// The pair's `PerContact` state. A law that takes its pairs as mutable may change it.
    [[nodiscard]] const auto& contact() const noexcept { return checked(state_); }
    [[nodiscard]] auto& contact() noexcept { return checked(state_); }

    /// From the own end to the nearest image of the other.
    Lanes<typename Schema::Position> offset;
    Batch<Real> distance_squared;

private:
    template <class, class>
    friend class LawCall;

    using Columns = std::array<Batch<Real>, Schema::rules.stride()>;

    static auto state_lanes() {
        if constexpr (Schema::has_contacts) {
            return Lanes<typename Schema::State>{};
        } else {
            return NoLanes{};
        }
    }

    PairLanes(const Columns& own, const Columns& other) noexcept : own_(own), other_(other) {}

    template <Split T, class End>
    static Lanes<T> read([[maybe_unused]] const Columns& columns) noexcept {
        static_assert(End::template has<T>, "a law reads a component that this end of its pairs doesn't carry: name it "
                                            "in the Carry of the list or the index, or of the list's Against");
        Lanes<T> lanes;
        if constexpr (End::template has<T>) {
            visit_fields<T>(lanes, [&](Batch<Real>& field, std::size_t i) {
                field = by_value(columns[End::template first_of<T> + i]);
            });
        }
        return lanes;
    }

    template <class State>
    static State& checked(State& state) noexcept {
        static_assert(Schema::has_contacts || sizeof(State) == 0,
                      "these pairs have no state: declare a NeighborList with PerContact<State>");
        return state;
    }

    const Columns& own_;
    const Columns& other_;
    decltype(state_lanes()) state_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

inline namespace SHOAL_DETAIL_ISA {

/// A law's optional second parameter. Each lane draws from a stream that is keyed by the world's seed, the schedule,
/// the system, the count of its runs and the pair, whichever end that is seen from.
template <detail::FloatOrDouble Real>
class PairRandom {
public:
    PairRandom(const PairRandom&) = delete;
    PairRandom& operator=(const PairRandom&) = delete;
    ~PairRandom() = default;

    /// In [0, 1).
    Batch<Real> uniform() noexcept {
        constexpr int spare_bits = (8 * sizeof(Real)) - std::numeric_limits<Real>::digits + 1;
        salt_ += static_cast<Word>(detail::golden_gamma);
        const Words bits = (scramble(pair_ ^ salt_) >> spare_bits) | std::bit_cast<Word>(Real{1});
        return Batch<Real>(__builtin_bit_cast(typename Batch<Real>::register_type, bits)) - Real{1};
    }

private:
    template <class, class>
    friend class detail::SHOAL_DETAIL_ISA::LawCall;

    using Word = detail::UnsignedOfWidth<sizeof(Real)>;
    using Words [[gnu::vector_size(detail::vector_bytes)]] = Word;

    /// An id is a member's own random bits for this run.
    PairRandom(std::uint64_t key, const Batch<Real>& own_id, const Batch<Real>& other_id) noexcept
        : pair_(words_of(own_id) + words_of(other_id)), salt_(static_cast<Word>(key)) {}

    static Words words_of(typename Batch<Real>::register_type lanes) noexcept {
        return __builtin_bit_cast(Words, lanes);
    }

    /// As `Random` does for 64 bits. For 32 it has the constants of Chris Wellons's lowbias32, but not its last step,
    /// which mends only the low bits.
    static Words scramble(Words bits) noexcept {
        if constexpr (std::same_as<Real, float>) {
            bits = (bits ^ (bits >> 16U)) * 0x7FEB'352DU;
            return (bits ^ (bits >> 15U)) * 0x846C'A68BU;
        } else {
            return detail::scramble_each(bits);
        }
    }

    Words pair_;
    Word salt_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace shoal
