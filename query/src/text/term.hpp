#pragma once

// A query as it was written, by the builder or in text.

#include <shoal/kernel/component_type.hpp>
#include <shoal/kernel/detail/support/small_vector.hpp>
#include <shoal/query/detail/terms.hpp>

#include <memory>
#include <string>
#include <vector>

namespace shoal::detail {

inline constexpr std::size_t most_terms = 64;
inline constexpr std::size_t most_nesting = 8;

/// The outcomes of a comparison that pass it, as bits. NaN is unordered.
struct Outcomes {
    static constexpr unsigned less = 1;
    static constexpr unsigned equal = 2;
    static constexpr unsigned greater = 4;
    static constexpr unsigned unordered = 8;
    static constexpr unsigned not_equal = less | greater | unordered;
};

using Terms = std::vector<Term>;
using SourceNames = SmallVector<std::string, 2>;

// NOLINTBEGIN(readability-redundant-member-init): the braces let members be left out with no warning.
struct Term {
    TermKind kind = TermKind::has;
    SourceNames sources{};
    /// Its component or relation, or all the components that a test reads.
    SmallVector<ComponentType, 1> types{};
    unsigned outcomes = 0;
    /// How a test or a nearness is shown.
    std::string label{};
    RowTest test{};
    std::shared_ptr<const Nearness> nearness{};
    double radius = 0;
    std::vector<std::shared_ptr<const Terms>> groups{};
    /// How deeply the groups in it nest.
    std::size_t nesting = 0;
};
// NOLINTEND(readability-redundant-member-init)

[[nodiscard]] Term group_term(TermKind kind, std::vector<Terms> groups);
/// Returns the `near` term, and the one that requires its centre's position. Throws if the radius is negative or NaN.
[[nodiscard]] Terms near_terms(std::shared_ptr<const Nearness> nearness, const std::string& centre,
                               const std::string& member, double radius);

} // namespace shoal::detail
