#pragma once

// Tests whether one given entity reaches another, in a relation with long paths.

#include "lists.hpp"
#include "strong_components.hpp"

#include <shoal/kernel/detail/views/link_view.hpp>
#include <shoal/kernel/loop_runner.hpp>

namespace shoal::detail {

/// Says whether a path of one link or more leads from one entity to another, for many such pairs in a deep relation.
/// A spanning forest of its components answers in logarithmic time where paths don't branch. Elsewhere it walks from
/// both ends, and keeps the last few walks, since one end of the pairs often repeats.
class Reachability {
public:
    Reachability(LinkView links, const LoopRunner& runner);

    bool reaches(std::uint32_t source, std::uint32_t target);

private:
    /// A strongly connected component's place in the spanning forest.
    struct Node {
        /// The length of the longest path from it. Its parent is the next on that path.
        std::uint32_t depth;
        std::uint32_t parent;
        /// An ancestor, spaced as in a skew-binary list so that any other is a few jumps away.
        std::uint32_t jump;
        /// Whether it reaches more than its ancestors.
        bool may_branch;
    };

    static constexpr std::size_t kept_walks = 8;

    /// Returns nothing if the forest can't tell.
    [[nodiscard]] std::optional<bool> ask_forest(std::uint32_t source, std::uint32_t target);
    void add_node(std::uint32_t component);
    Walk& walk_from(std::uint32_t start, LinkEnd end);

    LinkView links_;
    const LoopRunner& runner_;
    StrongComponents components_;
    std::vector<Node> nodes_;
    /// The recent walks from each end, with the most recent in front.
    std::array<std::vector<Walk>, 2> walks_;
    /// What the walks have cost.
    std::size_t work_ = 0;
};

} // namespace shoal::detail
