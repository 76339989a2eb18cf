#pragma once

// A look at the answer to a query that someone has typed, in bounded time.

#include <shoal/query/query.hpp>

#include <chrono>

namespace shoal::detail {

struct QueryPreview {
    /// If it is not exact, there are at least so many tuples.
    std::uint64_t count = 0;
    bool is_count_exact = false;
    bool has_visited_all = false;
    /// As `explain` gives it, with the rows of as far as the search got.
    std::string plan;
};

/// Visits tuples for half of `limit`. If there are more, it spends the rest on a count, which may be far quicker.
/// `visit` gets each source's column of entity indices, in which an unmatched optional source is `not_found`.
[[nodiscard]] QueryPreview preview(const Query<>& query, const World& world, std::chrono::duration<double> limit,
                                   FunctionRef<void(std::span<const std::span<const std::uint32_t>>)> visit);

/// For each source, the components that the terms ask of it.
[[nodiscard]] std::vector<std::vector<ComponentType>> components_by_source(const Query<>& query);

} // namespace shoal::detail
