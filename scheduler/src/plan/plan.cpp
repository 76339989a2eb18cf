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

std::string named(const System& system) { return std::string(1, '"') + system.name + '"'; }

std::string why_not_row_parallel(const System& system) {
    const Uses& uses = system.routine->uses();
    if (uses.takes_turns) {
        return named(system) + " visits its rows in a random order";
    }
    return named(system) +
           (uses.visits_rows || uses.visits_cells
                ? " visits its rows serially, since it writes a resource, any entity or state of its own"
                : " visits no rows");
}

/// Empty if `next` can join the group.
std::string obstacle_to(const Members& group, const Member& next, const TypeRegistry& types) {
    for (const System* system : {next.ordered->system, group.front().ordered->system}) {
        if (!system->is_row_parallel()) {
            return why_not_row_parallel(*system);
        }
        if (system->routine->uses().filter.walks_sparse_set) {
            return named(*system) + " runs over a sparse set alone";
        }
    }
    if (next.ordered->system->routine->uses().visits_cells !=
        group.front().ordered->system->routine->uses().visits_cells) {
        return "one runs over a grid's cells, and the other over entities";
    }
    for (const Member& member : group) {
        if (const auto clash = member.footprint.clash_across_rows(next.footprint)) {
            return named(*member.ordered->system) + ' ' + (*clash)[0].in_words(types) + ", and " +
                   named(*next.ordered->system) + ' ' + (*clash)[1].in_words(types);
        }
    }
    return {};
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
    Planner(std::span<const std::unique_ptr<System>> added, bool fusion, bool is_for_tiles)
        : order_(schedule_order(added)), fusion_(fusion), is_for_tiles_(is_for_tiles) {}

    std::vector<StagePlan> plan() && {
        for (std::size_t position = 0; position < order_.size(); ++position) {
            const System& system = *order_[position].system;
            if (system.is_sync()) {
                sync_before(position, "a sync comes between them");
                continue;
            }
            if (const System* earlier = unapplied_commands_before(position)) {
                sync_before(position, named(system) + " is ordered after " + named(*earlier) +
                                          ", whose commands must be applied first");
            }
            if (system.runs_alone()) {
                close_stage(named(system) + " takes the World, and so runs alone");
            }
            add_to_stage(position);
            if (const Uses& uses = system.routine->uses(); uses.takes_turns && uses.takes_commands) {
                // Or a later system would find the dead, and miss the newborn.
                sync_before(position + 1, named(system) + " takes turns, so its commands are applied when it ends");
            }
            if (system.runs_alone()) {
                close_stage(named(system) + " takes the World, and so runs alone");
            }
        }
        sync_before(order_.size(), {});
        return std::move(stages_);
    }

private:
    /// Null unless it is ordered after a system that has some.
    [[nodiscard]] const System* unapplied_commands_before(std::size_t position) const {
        for (const std::size_t earlier : order_[position].follows) {
            if (earlier >= first_unsynced_ && order_[earlier].system->routine->uses().takes_commands) {
                return order_[earlier].system;
            }
        }
        return nullptr;
    }

    /// Whether it needs ghosts, margins or verdicts, or what the stage so far may have sent or added up.
    [[nodiscard]] bool waits_for_tiles(const Member& next) const {
        const auto is_shared = [](const Use& use) {
            return (use.type->tiling != nullptr && use.scope != Scope::cell) || (use.is_claim && !use.writes);
        };
        const auto has_clash = [&next](const Members& group) {
            return std::ranges::any_of(group, [&next](const Member& member) {
                return member.footprint.clash_across_rows(next.footprint).has_value();
            });
        };
        return std::ranges::any_of(next.ordered->system->routine->uses().list, is_shared) ||
               std::ranges::any_of(groups_, has_clash);
    }

    void add_to_stage(std::size_t position) {
        Member member{&order_[position], position, Footprint(*order_[position].system, types_)};
        if (is_for_tiles_ && waits_for_tiles(member)) {
            close_stage("tiles may have to talk before " + named(*member.ordered->system));
        }
        std::string obstacle = stage_break_;
        if (!groups_.empty()) {
            obstacle = fusion_ ? obstacle_to(groups_.back(), member, types_) : "Settings::fusion is off";
        }
        if (groups_.empty() || !obstacle.empty()) {
            groups_.emplace_back();
            obstacles_.push_back(std::move(obstacle));
        }
        groups_.back().push_back(std::move(member));
    }

    void close_stage(std::string reason) {
        if (groups_.empty()) {
            return;
        }
        stage_break_ = std::move(reason);
        StagePlan& stage = stages_.emplace_back();
        stage.predecessors = find_predecessors(groups_);
        stage.obstacles = std::exchange(obstacles_, {});
        for (const Members& group : groups_) {
            std::vector<System*>& systems = stage.groups.emplace_back();
            for (const Member& member : group) {
                systems.push_back(member.ordered->system);
            }
        }
        groups_.clear();
    }

    void sync_before(std::size_t position, std::string reason) {
        close_stage(std::move(reason));
        if (!stages_.empty()) {
            stages_.back().ends_in_sync = true;
        }
        first_unsynced_ = position;
    }

    std::vector<OrderedSystem> order_;
    bool fusion_;
    bool is_for_tiles_;
    TypeRegistry types_;
    std::vector<StagePlan> stages_;
    std::vector<Members> groups_;
    std::vector<std::string> obstacles_;
    /// Why the last stage ended.
    std::string stage_break_;
    std::size_t first_unsynced_ = 0;
};

} // namespace

std::vector<StagePlan> plan_stages(std::span<const std::unique_ptr<System>> added, bool fusion, bool is_for_tiles) {
    return Planner(added, fusion, is_for_tiles).plan();
}

} // namespace shoal::detail
