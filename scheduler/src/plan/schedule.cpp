#include "plan_text.hpp"
#include "schedule_core.hpp"
#include "storage/storage.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/scheduler/schedule.hpp>

namespace shoal {

SystemOptions& SystemOptions::after(std::string system) {
    schedule_->begin_edit();
    system_->after.push_back(std::move(system));
    return *this;
}

SystemOptions& SystemOptions::before(std::string system) {
    schedule_->begin_edit();
    system_->before.push_back(std::move(system));
    return *this;
}

SystemOptions& SystemOptions::every(std::uint64_t steps) {
    if (steps == 0) {
        throw Error("system \"" + system_->name + "\" can't run every 0 steps: pass at least 1");
    }
    schedule_->begin_edit();
    system_->period = steps;
    return *this;
}

bool* SystemOptions::verdict() const noexcept { return &system_->verdict; }

SystemOptions& SystemOptions::add_condition(detail::OwnedBody condition) {
    schedule_->begin_edit();
    system_->conditions.push_back(detail::make_owned<detail::Routine>(std::move(condition)));
    return *this;
}

Schedule::Schedule(std::string name, const Settings& settings)
    : core_(detail::make_owned<detail::ScheduleCore>(std::move(name), settings)) {}

Schedule::Schedule(Schedule&& other) noexcept = default;
Schedule& Schedule::operator=(Schedule&& other) noexcept = default;
Schedule::~Schedule() = default;

detail::ScheduleCore& Schedule::core() const {
    if (!core_) {
        throw Error("this Schedule was moved from: assign it a schedule before using it");
    }
    return *core_;
}

detail::ScheduleCore& detail::core_of(const Schedule& schedule) { return schedule.core(); }

SystemOptions Schedule::add_body(std::string name, detail::OwnedBody body) {
    return {core(), core().add(std::move(name), detail::make_owned<detail::Routine>(std::move(body)))};
}

SystemOptions Schedule::add(std::string name, UntypedAccess access, UntypedBody body) {
    return add_body(std::move(name), detail::make_untyped_body(std::move(access), std::move(body)));
}

void Schedule::sync() { core().add({}, {}); }

void Schedule::run(World& world) {
    detail::storage_of(world).note_view_if_staging();
    core().run(world);
}

void Schedule::run(World& world, Profile& profile) {
    detail::storage_of(world).note_view_if_staging();
    core().run(world, *profile.recorder_);
}

void Schedule::attach(World& world) { core().attach(world); }

void Schedule::detach(World& world) { core().detach(world); }

Settings Schedule::settings() const { return core().settings(); }

void Schedule::set_settings(const Settings& settings) { core().set_settings(settings); }

std::string Schedule::explain() const { return detail::explain_plan(core().plan()); }

std::string Schedule::dot() const { return detail::plan_as_dot(core().name(), core().plan()); }

std::size_t Schedule::threads() const { return core().threads(); }

std::vector<ComponentType> Schedule::components() const { return core().components(); }

std::vector<std::vector<std::string>> Schedule::groups() const {
    std::vector<std::vector<std::string>> groups;
    for (const detail::StagePlan& stage : core().plan()) {
        for (const std::vector<detail::System*>& group : stage.groups) {
            std::vector<std::string>& names = groups.emplace_back();
            for (const detail::System* system : group) {
                names.push_back(system->name);
            }
        }
    }
    return groups;
}

} // namespace shoal
