#include "viewer/schedule_times.hpp"

#include "plan/plan_text.hpp"
#include "plan/schedule_core.hpp"

#include <numeric>

namespace shoal::harness {
namespace {

std::string_view first_system_of(const Schedule& schedule) {
    for (const detail::StagePlan& stage : detail::core_of(schedule).plan()) {
        if (!stage.groups.empty()) {
            return stage.groups.front().front()->name;
        }
    }
    return {};
}

} // namespace

bool ScheduleTimes::Plan::is_of(const Schedule& schedule) const {
    return name == detail::core_of(schedule).name() && first_system == first_system_of(schedule);
}

void ScheduleTimes::note_plan(const Schedule& schedule) {
    detail::ScheduleCore& core = detail::core_of(schedule);
    const std::vector<detail::StagePlan>& stages = core.plan();
    const std::vector<bool> applies = detail::applies_commands(stages);
    const auto known = std::ranges::find_if(plans_, [&](const Plan& plan) { return plan.is_of(schedule); });
    Plan& plan = known != plans_.end() ? *known : plans_.emplace_back();
    plan = {core.name(), std::string(first_system_of(schedule)), ViewerJson::array(), 0};
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        const std::vector<std::vector<detail::System*>>& groups = stages[stage].groups;
        for (std::size_t group = 0; group < groups.size(); ++group) {
            ViewerJson systems;
            for (const detail::System* system : groups[group]) {
                systems.push_back({{"name", system->name}, {"runs", 0}, {"seconds", 0}});
            }
            plan.systems += systems.size();
            plan.groups.push_back({{"systems", systems},
                                   {"obstacle", plan.groups.empty() ? "" : stages[stage].obstacles[group]},
                                   {"appliesCommands", applies[stage] && group + 1 == groups.size()}});
        }
    }
}

bool ScheduleTimes::knows(const Schedule& schedule) const {
    return std::ranges::any_of(plans_, [&](const Plan& plan) { return plan.is_of(schedule); });
}

std::size_t ScheduleTimes::systems() const noexcept {
    return std::accumulate(plans_.begin(), plans_.end(), std::size_t{0},
                           [](std::size_t sum, const Plan& plan) { return sum + plan.systems; });
}

ViewerJson ScheduleTimes::describe(const Profile& profile) const {
    std::map<std::pair<std::string, std::string>, Profile::System> timed;
    for (const Profile::System& system : profile.systems()) {
        timed[{system.schedule, system.name}] = system;
    }
    ViewerJson schedules = ViewerJson::array();
    for (const Plan& plan : plans_) {
        ViewerJson groups = plan.groups;
        for (ViewerJson& group : groups) {
            for (ViewerJson& system : group["systems"]) {
                const Profile::System& found = timed[{plan.name, system["name"].get<std::string>()}];
                system["runs"] = found.runs;
                system["seconds"] = found.seconds;
            }
        }
        schedules.push_back({{"name", plan.name}, {"groups", groups}});
    }
    return {{"schedules", schedules}, {"commandSeconds", profile.command_seconds()}};
}

ViewerJson describe_tiles(const Watched& run) {
    constexpr std::uint64_t most_tiles_listed = 4096;
    ViewerJson json{{"ranks", ViewerJson::array()}, {"tiles", ViewerJson::array()}};
    std::uint64_t tiles = 0;
    for (const RankLoad& load : run.loads()) {
        tiles += load.tiles;
        json["ranks"].push_back({{"tiles", load.tiles},
                                 {"entities", load.entities},
                                 {"busySeconds", load.busy_seconds},
                                 {"waitSeconds", load.wait_seconds}});
    }
    Probe probe;
    probe.lists_tiles = tiles <= most_tiles_listed;
    for (const auto& [name, rank, entities, seconds, region] : run.probe(probe).tiles) {
        json["tiles"].push_back({{"name", name},
                                 {"rank", rank},
                                 {"entities", entities},
                                 {"seconds", seconds},
                                 {"low", region.low},
                                 {"high", region.high}});
    }
    return json;
}

} // namespace shoal::harness
