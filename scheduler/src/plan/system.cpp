#include "system.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

bool may_read(const System& system, const TypeInfo& type) {
    const auto reads = [&](const OwnedRoutine& part) {
        return std::ranges::any_of(part->uses().list, [&](const Use& use) {
            return !use.is_total && !use.only_ticks && use.scope != Scope::message && use.scope != Scope::own_state &&
                   same_type(*use.type, type);
        });
    };
    return system.runs_alone() || reads(system.routine) || std::ranges::any_of(system.conditions, reads);
}

[[noreturn]] void throw_lost_total(const System& first, const System& second, const TypeInfo& type) {
    throw Error("systems \"" + first.name + "\" and \"" + second.name + "\" both reduce into " + name_of(type) +
                ", and the second would replace the first's total before anything has read it: give each total a type "
                "of its own");
}

} // namespace

void find_rival_totals(std::span<System* const> in_order) {
    std::vector<std::pair<const System*, const TypeInfo*>> unread;
    for (System* system : in_order) {
        std::erase_if(unread, [&](const auto& total) { return may_read(*system, *total.second); });
        system->rival_totals.clear();
        for (const Use& use : system->routine->uses().list) {
            if (!use.is_total) {
                continue;
            }
            for (const auto& [rival, type] : unread) {
                if (!same_type(*type, *use.type)) {
                    continue;
                }
                if (rival->conditions.empty() && system->conditions.empty()) {
                    throw_lost_total(*rival, *system, *type);
                }
                system->rival_totals.emplace_back(rival, type);
            }
            unread.emplace_back(system, use.type);
        }
    }
}

void refuse_split_contests(std::span<System* const> in_order) {
    struct Part {
        const System* system;
        const Use* use;
    };
    // A system reads the outcomes before it makes its claims.
    std::vector<Part> parts;
    for (const System* system : in_order) {
        for (const bool is_claimant : {false, true}) {
            for (const Use& use : system->routine->uses().list) {
                if (use.is_claim && use.writes == is_claimant) {
                    parts.push_back({system, &use});
                }
            }
        }
    }
    while (!parts.empty()) {
        const auto is_other = [type = parts.front().use->type](const Part& part) {
            return !same_type(*part.use->type, *type);
        };
        std::vector<Part> contest = parts;
        std::erase_if(contest, is_other);
        std::erase_if(parts, std::not_fn(is_other));
        const System* settler = nullptr;
        for (std::size_t i = 0; i < contest.size(); ++i) {
            const Part& next = contest[(i + 1) % contest.size()];
            if (contest[i].use->writes && !next.use->writes) {
                if (settler != nullptr) {
                    throw Error("systems \"" + settler->name + "\" and \"" + next.system->name +
                                "\" read the outcomes of one contest, with claims made between them, so a target could "
                                "have two winners: put all its ClaimOn before all its ClaimOutcome, or give each "
                                "contest a type of its own, as in ClaimOn<Entity, Food>");
                }
                settler = next.system;
            }
        }
    }
}

void System::refuse_lost_totals() const {
    for (const auto& [rival, type] : rival_totals) {
        if (rival->is_running) {
            throw_lost_total(*rival, *this, *type);
        }
    }
}

bool System::keeps_state() const noexcept {
    const auto needs_record = [](const OwnedRoutine& part) { return part->uses().keeps_state; };
    return period != 1 || needs_record(routine) || std::ranges::any_of(conditions, needs_record);
}

bool System::runs_alone() const noexcept {
    const auto takes_world = [](const OwnedRoutine& part) { return part->uses().takes_world; };
    return takes_world(routine) || std::ranges::any_of(conditions, takes_world);
}

bool System::is_due() const {
    if (!is_in_period()) {
        return false;
    }
    return std::ranges::all_of(conditions, [this](const OwnedRoutine& condition) {
        condition->begin(tick);
        condition->run_serially();
        condition->end();
        return verdict;
    });
}

std::string joined_names(std::span<System* const> systems, const char* separator) {
    std::string names;
    for (const System* system : systems) {
        names.append(names.empty() ? "" : separator).append(system->name);
    }
    return names;
}

} // namespace shoal::detail
