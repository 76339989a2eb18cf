#pragma once

// Sums of a law over the pairs of a neighbour list or a spatial index.

#include <shoal/spatial/detail/pairs/sum_parameter.hpp>

namespace shoal {

/// The sum of what `Law` gives the row, over its pairs in the resource `Source`: a `NeighborList` or a `SpatialIndex`.
/// A `Law` that has members is a resource.
template <class Source, class Law>
    requires requires { typename Source::Pairs; } // The list or the index comes first.
class PairSum {
public:
    using Sum = typename detail::LawCall<typename detail::PairSource<Source>::Schema, Law>::Sum;

    const Sum* operator->() const noexcept { return &sum_; }
    const Sum& operator*() const noexcept { return sum_; }
    /// How many members are in no pair, since they have a NaN, an infinite position or a negative radius.
    [[nodiscard]] std::size_t left_out() const {
        if (left_out_ == detail::unknown_in_tile) [[unlikely]] {
            detail::throw_whole_in_tile("left_out");
        }
        return left_out_;
    }

private:
    friend Parameter<PairSum>;

    PairSum(const Sum& sum, std::size_t left_out) noexcept : sum_(sum), left_out_(left_out) {}

    Sum sum_;
    std::size_t left_out_;
};

template <class Source, class Law>
struct Parameter<PairSum<Source, Law>> : detail::SumParameter<Source, Law> {
    static PairSum<Source, Law> fetch(const typename Parameter::Cursor& cursor, RowRange rows) {
        return {cursor.sum_in(rows.first), cursor.left_out};
    }
};

} // namespace shoal
