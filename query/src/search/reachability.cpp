#include "reachability.hpp"

namespace shoal::detail {

Reachability::Reachability(LinkView links, const LoopRunner& runner)
    : links_(links), runner_(runner), components_(links.sorted(as_source, runner)) {}

bool Reachability::reaches(std::uint32_t source, std::uint32_t target) {
    // The forest may take in the whole relation, which a few walks that meet early would not.
    const bool is_forest_due = links_.is_exclusive() || work_ > 8 * links_.size();
    std::optional<bool> answer = is_forest_due ? ask_forest(source, target) : std::nullopt;
    const auto walk_on = [this](std::uint32_t start, LinkEnd end, std::uint32_t goal, std::size_t steps) {
        Walk& walk = walk_from(start, end);
        return walk.reaches(start, goal, walk.steps() + steps, work_);
    };
    for (std::size_t steps = 8; !answer.has_value(); steps *= 2) {
        answer = walk_on(target, as_target, source, steps);
        answer = answer.has_value() ? answer : walk_on(source, as_source, target, steps);
    }
    return *answer;
}

std::optional<bool> Reachability::ask_forest(std::uint32_t source, std::uint32_t target) {
    const std::uint32_t from = components_.explore(source);
    while (nodes_.size() < components_.size()) {
        add_node(static_cast<std::uint32_t>(nodes_.size()));
    }
    const std::uint32_t to = components_.of(target);
    if (to == not_found || nodes_[to].depth >= nodes_[from].depth) {
        return to == from && components_.is_loop(from);
    }
    std::uint32_t ancestor = from;
    while (nodes_[ancestor].depth > nodes_[to].depth) {
        const Node& node = nodes_[ancestor];
        ancestor = nodes_[node.jump].depth >= nodes_[to].depth ? node.jump : node.parent;
    }
    return ancestor == to || !nodes_[from].may_branch ? std::optional(ancestor == to) : std::nullopt;
}

void Reachability::add_node(std::uint32_t component) {
    Node node{0, component, component, false};
    components_.for_each_exit(component, [&](std::uint32_t next) {
        node.may_branch = node.may_branch || nodes_[next].may_branch || (node.depth != 0 && next != node.parent);
        if (nodes_[next].depth >= node.depth) {
            node.depth = nodes_[next].depth + 1;
            node.parent = next;
        }
    });
    if (node.depth != 0) {
        const Node& parent = nodes_[node.parent];
        const Node& far = nodes_[parent.jump];
        node.jump = parent.depth - far.depth == far.depth - nodes_[far.jump].depth ? far.jump : node.parent;
    }
    nodes_.push_back(node);
}

Walk& Reachability::walk_from(std::uint32_t start, LinkEnd end) {
    std::vector<Walk>& walks = walks_[end];
    if (walks.empty()) {
        walks.assign(kept_walks, Walk(links_.sorted(end, runner_), false));
    }
    const auto chosen = std::ranges::find(walks.begin(), walks.end() - 1, start, &Walk::start);
    std::rotate(walks.begin(), chosen, chosen + 1);
    walks.front().start_at(start, work_);
    return walks.front();
}

} // namespace shoal::detail
