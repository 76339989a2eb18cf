#pragma once

// Lists and counts the far ends of long paths, over the strongly connected components of a relation.

#include "lists.hpp"
#include "strong_components.hpp"

#include <shoal/kernel/detail/support/function_ref.hpp>

namespace shoal::detail {

/// The ends of the paths from an entity: those that it reaches and that pass a test. Each entity is tested once, and
/// stretches with no end in them are skipped, so many starts share one pass over a deep relation. The answers, their
/// order and the work that is counted don't depend on what was asked before.
class PathEnds {
public:
    /// Sets a number for each of at most `batch_rows` entities, which is 0 if it fails.
    using Test = FunctionRef<void(Indices, std::span<std::uint64_t>)>;

    /// `never_rejoins` says that paths which have parted can't meet again.
    PathEnds(SortedLinkView links, bool includes_start, bool never_rejoins) noexcept
        : components_(links), includes_start_(includes_start), never_rejoins_(never_rejoins) {}

    /// It must be called before `list` or `count` with that start.
    void explore(std::uint32_t start, Test test);

    /// At most `limit`, with each end after those that lie on the way to it. The list holds until the next call.
    PartialList list(std::uint32_t start, std::size_t limit, std::size_t& work);
    std::size_t count(std::uint32_t start, std::size_t& work);

private:
    /// What is known of one strongly connected component.
    struct Summary {
        /// Where its part of `ends_`, and of `stops_`, begins. It lasts up to the next one's.
        std::size_t first_end;
        std::size_t first_stop;
        /// How many ends lie beyond it, or `not_found` if only a search can tell.
        std::uint32_t beyond = 0;
        std::uint64_t seen_in_round = 0;
    };

    [[nodiscard]] Indices ends_in(std::uint32_t component) const noexcept;
    /// The first components beyond it that hold an end, or at which many ways part.
    [[nodiscard]] Indices stops_after(std::uint32_t component) const noexcept;
    /// Returns the ends that `start` reaches without leaving its component.
    [[nodiscard]] Indices own_ends(std::uint32_t start) const noexcept;
    /// Adds it to `queue_`, unless this round has.
    bool enqueue(std::uint32_t component);
    void summarise(std::uint32_t component, std::span<const std::uint64_t> passes);

    StrongComponents components_;
    bool includes_start_;
    bool never_rejoins_;
    /// There is a summary for each component, and one more that ends the last.
    std::vector<Summary> summaries_{{0, 0}};
    std::vector<std::uint32_t> ends_;
    std::vector<std::uint32_t> stops_;

    std::uint64_t round_ = 0;
    std::vector<std::uint64_t> passes_;
    std::vector<std::uint32_t> queue_;
    std::vector<std::uint32_t> found_;
};

} // namespace shoal::detail
