#pragma once

// Comparisons of fields, which is how text says a predicate.

#include "text/term.hpp"

#include <optional>

namespace shoal::detail {

/// A source; a field of its component, or of the payload of a link between two; or with no source a number.
struct Operand {
    SourceNames sources;
    std::optional<ComponentType> type;
    std::size_t field = 0;
    /// It holds any 64-bit integer exactly.
    long double number = 0;
    std::string label;
};

/// Throws if one is an entity and the other a number.
[[nodiscard]] Term comparison_term(Operand left, std::string_view symbol, unsigned outcomes, Operand right);

} // namespace shoal::detail
