#include "plan.hpp"

#include "footprint.hpp"
#include "ordering.hpp"

#include <algorithm>

namespace shoal::detail {
namespace {

struct Member {
    const OrderedSystem* ordered;
    std::size_t position;
    Footprint footprint;
};

using Members = std::vector<Member>;

bool can_join(const Members& group, const Member& next) {
    return next.ordered->system->is_row_parallel() && std::ranges::all_of(group, [&](const Member& member) {
               return member.ordered->system->is_row_parallel() &&
                      member.footprint.conflict_with(next.footprint) != Conflict::across_rows;
           });
}

bool must_wait(const Members& later, const Members& earlier) {
    for (const Member& second : later) {
        for (const Member& first : earlier) {
            if (std::ranges::count(second.ordered->follows, first.position) != 0 ||
                first.footprint.conflict_with(second.footprint) != Conflict::none) {
                return true;
            }
        }
    }
    return false;
}

/// Leaves out the edges that others imply: a chain of n conflicting groups gets n - 1 edges rather than n² / 2.
Predecessors find_predecessors(const std::vector<Members>& groups) {
    Predecessors predecessors(groups.size());
    for (std::size_t later = 0; later < groups.size(); ++later) {
        std::vector<bool> is_ancestor(later);
        for (std::size_t earlier = later; earlier-- > 0;) {
            if (!is_ancestor[earlier]) {
                if (!must_wait(groups[later], groups[earlier])) {
                    continue;
                }
                predecessors[later].push_back(earlier);
            }
            for (const std::size_t ancestor : predecessors[earlier]) {
                is_ancestor[ancestor] = true;
            }
        }
    }
    return predecessors;
}

class Planner {
public:
    Planner(std::span<const std::unique_ptr<System>> added, bool fusion)
        : order_(schedule_order(added)), fusion_(fusion) {}

    std::vector<StagePlan> plan() && {
        for (std::size_t position = 0; position < order_.size(); ++position) {
            const System& system = *order_[position].system;
            if (system.is_sync() || follows_unapplied_commands(position)) {
                sync_before(position);
            }
            if (system.is_sync()) {
                continue;
            }
            if (system.runs_alone()) {
                close_stage();
            }
            add_to_stage(position);
            if (system.runs_alone()) {
                close_stage();
            }
        }
        sync_before(order_.size());
        return std::move(stages_);
    }

private:
    [[nodiscard]] bool follows_unapplied_commands(std::size_t position) const {
        return std::ranges::any_of(order_[position].follows, [&](std::size_t earlier) {
            return earlier >= first_unsynced_ && order_[earlier].system->routine->uses().takes_commands;
        });
    }

    void add_to_stage(std::size_t position) {
        Member member{&order_[position], position, Footprint(*order_[position].system, types_)};
        if (!fusion_ || groups_.empty() || !can_join(groups_.back(), member)) {
            groups_.emplace_back();
        }
        groups_.back().push_back(std::move(member));
    }

    void close_stage() {
        if (groups_.empty()) {
            return;
        }
        StagePlan& stage = stages_.emplace_back();
        stage.predecessors = find_predecessors(groups_);
        for (const Members& group : groups_) {
            std::vector<System*>& systems = stage.groups.emplace_back();
            for (const Member& member : group) {
                systems.push_back(member.ordered->system);
            }
        }
        groups_.clear();
    }

    void sync_before(std::size_t position) {
        close_stage();
        if (!stages_.empty()) {
            stages_.back().ends_in_sync = true;
        }
        first_unsynced_ = position;
    }

    std::vector<OrderedSystem> order_;
    bool fusion_;
    TypeRegistry types_;
    std::vector<StagePlan> stages_;
    std::vector<Members> groups_;
    std::size_t first_unsynced_ = 0;
};

} // namespace

std::vector<StagePlan> plan_stages(std::span<const std::unique_ptr<System>> added, bool fusion) {
    return Planner(added, fusion).plan();
}

} // namespace shoal::detail
