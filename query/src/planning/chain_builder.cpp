#include "chain_builder.hpp"

namespace shoal::detail {

void ChainBuilder::add(Step step, double rows) {
    step.rows = rows_ = rows;
    if (!step.only_counts && (step.action == Action::scan_block || step.action == Action::scan_group)) {
        steps_.push_back(step);
        steps_.back().action = step.action == Action::scan_block ? Action::list_blocks : Action::list_groups;
    }
    std::ranges::sort(step.sides, {}, [this](LinkSide side) { return bound_at_[side.from]; });
    if (step.action <= Action::copy) {
        bound_at_[step.slot] = steps_.size() + 1;
    }
    steps_.push_back(std::move(step));
}

void ChainBuilder::add_fork(ClauseId clause, const std::vector<std::vector<Chain>>& branches, double rows) {
    const std::size_t fork = steps_.size();
    steps_.push_back({.action = Action::fork, .clause = clause, .rows = rows_});
    std::vector<std::size_t> ends;
    for (const std::vector<Chain>& branch : branches) {
        steps_[fork].branches.push_back(steps_.size() - fork);
        double entering = rows_;
        for (const Chain& chain : branch) {
            for (const Step& step : std::span(chain.steps).first(chain.steps.size() - 1)) {
                steps_.push_back(step);
                steps_.back().rows *= entering;
                ++steps_.back().depth;
            }
            entering *= chain.steps.back().rows;
        }
        // A branch may have no step of its own to end on.
        ends.push_back(steps_.size());
        steps_.push_back({.action = Action::merge, .rows = entering, .depth = 1});
    }
    for (const std::size_t end : ends) {
        steps_[end].next = steps_.size() - end;
    }
    add({.action = Action::merge, .clause = clause}, rows);
}

Chain ChainBuilder::finish(double cost) && {
    add({Action::finish}, rows_);
    return {std::move(steps_), cost};
}

Chain chain_of(Step step) {
    ChainBuilder builder(2);
    builder.add(std::move(step), 1);
    return std::move(builder).finish(0);
}

} // namespace shoal::detail
