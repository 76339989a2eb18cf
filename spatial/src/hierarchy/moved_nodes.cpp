
#include "moved_nodes.hpp"

#include <numeric>

namespace shoal::detail {
namespace {

constexpr std::size_t longest_climb = 16;

} // namespace

void MovedNodes::cover(std::size_t id_limit) { motions_.resize(id_limit); }

void MovedNodes::start_list(Lists& moved) { moved.emplace_back(); }

Buffer<NodeId> MovedNodes::take_topmost(const PrunedTree& tree, const Lists& moved, const LoopRunner& runner) {
    struct Climbs {
        Buffer<NodeId> tops;
        std::vector<NodeId> unfinished;
    };
    std::vector<Climbs> by_task(moved.size());
    runner.run(moved.size(), [&](std::size_t list) {
        Climbs climbs;
        for (const NodeId node : moved[list]) {
            NodeId above = tree.parent(node);
            std::size_t steps = 0;
            for (; above != not_found && motions_[above] != Motion::moved && steps < longest_climb; ++steps) {
                above = tree.parent(above);
            }
            if (steps == longest_climb) {
                climbs.unfinished.push_back(node);
            } else if (above == not_found && tree.entity(node)) {
                climbs.tops.push_back(node);
            }
        }
        by_task[list] = std::move(climbs);
    });
    const std::size_t count = std::transform_reduce(moved.begin(), moved.end(), std::size_t{0}, std::plus{},
                                                    [](const std::vector<NodeId>& list) { return list.size(); });
    Climbs all;
    for (const Climbs& part : by_task) {
        all.tops.insert(all.tops.end(), part.tops.begin(), part.tops.end());
        all.unfinished.insert(all.unfinished.end(), part.unfinished.begin(), part.unfinished.end());
    }
    add_deep_tops(tree, all.unfinished, all.tops);
    if (count > motions_.size() / cache_line) {
        std::ranges::fill(motions_, Motion::unknown);
    } else {
        for (const std::vector<NodeId>& list : moved) {
            std::ranges::for_each(list, [this](NodeId node) { motions_[node] = Motion::unknown; });
        }
    }
    return std::move(all.tops);
}

/// Handles the nodes that are far from a root. Each climb records its answer on its way, which keeps the total linear.
void MovedNodes::add_deep_tops(const PrunedTree& tree, std::span<const NodeId> moved, Buffer<NodeId>& tops) {
    std::vector<NodeId> known;
    for (const NodeId node : moved) {
        const std::size_t first_climbed = known.size();
        NodeId above = tree.parent(node);
        for (; above != not_found && motions_[above] == Motion::unknown; above = tree.parent(above)) {
            known.push_back(above);
        }
        const bool is_top = above == not_found || motions_[above] == Motion::still;
        for (const NodeId climbed : std::span(known).subspan(first_climbed)) {
            motions_[climbed] = is_top ? Motion::still : Motion::carried;
        }
        if (is_top) {
            tops.push_back(node);
        }
    }
    for (const NodeId node : known) {
        motions_[node] = Motion::unknown;
    }
}

} // namespace shoal::detail
