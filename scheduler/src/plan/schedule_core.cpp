#include "schedule_core.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>

namespace shoal::detail {
namespace {

/// So that a snapshot can be loaded with no list of them.
void make_types_known(Storage& storage, const Uses& uses) {
    for (const Use& use : uses.list) {
        storage.add_type(*use.type);
    }
    for (const auto* types : {&uses.filter.required, &uses.filter.excluded, &uses.relations}) {
        for (const TypeInfo* type : *types) {
            storage.types.add(*type);
        }
    }
}

/// A renamed system starts afresh, while messages and removals pile up for its old name.
void warn_of_lost_systems(Storage& storage, const std::string& schedule) {
    std::string lost;
    for (const auto& [key, record] : storage.systems.records()) {
        if (key.schedule == schedule && record.claimant.expired()) {
            lost += (lost.empty() ? "\"" : ", \"") + key.system + '"';
        }
    }
    if (!lost.empty()) {
        storage.warn("the snapshot keeps state for " + lost + " of schedule \"" + schedule +
                     "\", which now has no such system that keeps any: restore the name, or drop the state by "
                     "detaching a schedule that has only that name");
    }
}

} // namespace

ScheduleCore::ScheduleCore(std::string name, const Settings& settings)
    : name_(std::move(name)), settings_(settings), executor_(std::make_unique<Executor>(settings)) {}

void ScheduleCore::set_settings(const Settings& settings) {
    begin_edit();
    auto executor = std::make_unique<Executor>(settings);
    stages_.clear(); // They belong to the old one's arena.
    executor_ = std::move(executor);
    settings_ = settings;
}

void ScheduleCore::refuse_if_running(const char* operation) const {
    if (is_running_.load(std::memory_order_relaxed)) {
        throw Error(std::string("can't ") + operation + " schedule \"" + name_ +
                    "\" in the middle of its own step: wait until `run` returns, or use a second schedule");
    }
}

void ScheduleCore::begin_edit() {
    refuse_if_running("change");
    is_planned_ = false;
    storage_ = nullptr;
}

System& ScheduleCore::add(std::string name, OwnedRoutine routine) {
    begin_edit();
    if (routine) {
        if (name.empty()) {
            throw Error("a system has an empty name: give it one, since it keys the system's state and random numbers");
        }
        if (std::ranges::any_of(systems_, [&](const auto& system) { return system->name == name; })) {
            throw Error("schedule \"" + name_ + "\" already has a system named \"" + name + "\": choose another name");
        }
        check_parameters(routine->uses(), name);
    }
    System& system = *systems_.emplace_back(std::make_unique<System>());
    system.name = std::move(name);
    system.routine = std::move(routine);
    return system;
}

const std::vector<StagePlan>& ScheduleCore::plan() {
    if (is_planned_) {
        return plan_;
    }
    plan_ = plan_stages(systems_, settings_.fusion, is_for_tiles_);
    stages_.clear();
    command_sources_.clear();
    std::vector<System*> in_order;
    for (const StagePlan& stage : plan_) {
        stages_.emplace_back(stage, Arena::of(*executor_), settings_);
        std::vector<Routine*>& sources = command_sources_.emplace_back();
        for (const std::vector<System*>& group : stage.groups) {
            in_order.insert(in_order.end(), group.begin(), group.end());
            for (const System* system : group) {
                if (system->routine->uses().takes_commands) {
                    sources.push_back(system->routine.get());
                }
            }
        }
    }
    find_rival_totals(in_order);
    refuse_split_contests(in_order);
    is_planned_ = true;
    return plan_;
}

std::vector<ComponentType> ScheduleCore::components() const {
    std::vector<ComponentType> types;
    const auto add = [&types](const TypeInfo* info) {
        if (const ComponentType type(*info); std::ranges::find(types, type) == types.end()) {
            types.push_back(type);
        }
    };
    for (const auto& system : systems_) {
        if (system->is_sync()) {
            continue;
        }
        const Uses& uses = system->routine->uses();
        for (const Use& use : uses.list) {
            const bool is_on_rows =
                use.scope == Scope::row || use.scope == Scope::anywhere || use.indexed != Use::Indexed::no;
            if (is_on_rows && !use.only_resource && !use.is_total) {
                add(use.type);
            }
        }
        std::ranges::for_each(uses.filter.required, add);
        std::ranges::for_each(uses.filter.excluded, add);
    }
    return types;
}

void ScheduleCore::attach(World& world) {
    if (is_running_.load(std::memory_order_relaxed)) [[unlikely]] {
        refuse_if_running("run or attach");
    }
    Storage& storage = storage_of(world);
    storage.refuse_if_frozen("run or attach a schedule");
    if (&storage != storage_ || &world != world_) [[unlikely]] {
        attach_anew(world);
    }
}

[[gnu::noinline]] void ScheduleCore::attach_anew(World& world) {
    Storage& storage = storage_of(world);
    storage_ = nullptr;
    static_cast<void>(plan());
    attach_systems(world);
    if (const auto known = storage.systems.simd.find(name_);
        known != storage.systems.simd.end() && known->second.is_saved) {
        warn_of_lost_systems(storage, name_);
    }
    note_simd(storage);
    for (Stage& stage : stages_) {
        stage.forget_world();
    }
    world_ = &world;
    storage_ = &storage;
    storage_address_lock_ = storage.weak_from_this();
}

void ScheduleCore::attach_systems(World& world) {
    Storage& storage = storage_of(world);
    const auto for_each_routine = [this](const std::invocable<Routine&, const System&> auto& visit) {
        for (const auto& system : systems_) {
            if (!system->is_sync()) {
                visit(*system->routine, *system);
            }
            for (const auto& condition : system->conditions) {
                visit(*condition, *system);
            }
        }
    };
    // Claims come first, so that a refused schedule has added no resource to the world.
    systems_with_records_.clear();
    for (const auto& system : systems_) {
        system->record = nullptr;
        if (!system->is_sync() && system->keeps_state()) {
            system->record = &storage.systems.claim({name_, system->name}, claimant_);
            system->record->period = system->period;
            systems_with_records_.push_back(system.get());
        }
    }
    // Ticks come next, so that they are not late for a resource that a parameter inserts.
    for_each_routine([&](Routine& routine, const System& system) { routine.enable_detection(storage, system.name); });
    routines_.clear();
    routines_with_phases_.clear();
    for_each_routine([&](Routine& routine, const System& system) {
        make_types_known(storage, routine.uses());
        routine.attach(world, *executor_, {name_, system.name}, system.record);
        routine.attach_body();
        routines_.push_back(&routine);
        if (routine.has_phases()) {
            routines_with_phases_.push_back(&routine);
        }
    });
}

void ScheduleCore::note_simd(Storage& storage) const {
    Simd simd = Simd::generic;
    for (const Routine* routine : routines_) {
        simd = std::max(simd, routine->uses().simd);
    }
    const auto known = storage.systems.simd.find(name_);
    const bool is_new = known == storage.systems.simd.end() || known->second.is_saved;
    storage.systems.simd.insert_or_assign(name_, ScheduleSimd{simd});
    if (is_new &&
        std::ranges::any_of(routines_, [](const Routine* routine) { return routine->uses().rounds_differently; })) {
        storage.warn("schedule \"" + name_ +
                     "\" is compiled to round in its own way, so other builds will get other bits: add "
                     "-ffp-contract=off, as Shoal's CMake targets do, and take out any -funsafe-math-optimizations, "
                     "-freciprocal-math and -mfpmath=387");
    }
}

void ScheduleCore::detach(World& world) {
    refuse_if_running("detach");
    Storage& storage = storage_of(world);
    storage.refuse_if_frozen("detach a schedule");
    storage_ = nullptr;
    storage.systems.simd.erase(name_);
    for (const auto& system : systems_) {
        if (storage.systems.erase({name_, system->name}, claimant_)) {
            for (const TypeId component : storage.removal_logs.types()) {
                storage.removal_logs[component].drop_reader({name_, system->name});
            }
        }
    }
}

void ScheduleCore::plan_for_tiles(std::shared_ptr<Executor> executor) {
    begin_edit();
    stages_.clear();
    executor_ = std::move(executor);
    is_for_tiles_ = true;
}

void ScheduleCore::begin_step(World& world) {
    attach(world);
    Storage& storage = storage_of(world);
    storage.watch_if_asked();
    is_running_.store(true, std::memory_order_relaxed);
    ++storage.unfinished_changes;
    ++storage.unfinished_steps;
}

void ScheduleCore::run(World& world) {
    begin_step(world);
    Storage& storage = storage_of(world);
    try {
        run_stages(world, storage);
    } catch (...) {
        finish_step(storage, false);
        throw;
    }
    finish_step(storage, true);
}

void ScheduleCore::run(World& world, Recorder& recorder) {
    attach(world);
    Recording recording(recorder, name_, Arena::of(*executor_).recording);
    for (const StagePlan& stage : plan_) {
        for (const std::vector<System*>& group : stage.groups) {
            std::ranges::for_each(group, [&](const System* system) { recording.add_time(system->name, {}); });
        }
    }
    recording.flush(); // Lists the systems before those of any schedule that they run.
    try {
        recording.span(Work::step, name_, [&] { run(world); });
    } catch (...) {
        recording.flush();
        throw;
    }
    recording.flush();
}

inline void ScheduleCore::run_stages(World& world, Storage& storage) {
    for (std::size_t index = 0; index < stages_.size(); ++index) {
        stages_[index].run(storage);
        if (&storage_of(world) != &storage) {
            throw Error("a system of schedule \"" + name_ +
                        "\" assigned to the world in the middle of a step, so the "
                        "rest of the step was dropped: restore a copy between steps");
        }
        for (Routine* source : command_sources_[index]) {
            source->collect_commands(queued_);
        }
        if (plan_[index].ends_in_sync) {
            apply_queued_commands(storage);
        }
    }
}

inline void ScheduleCore::apply_queued_commands(Storage& storage) {
    const auto apply = [&] { apply_commands(storage, queued_, *executor_); };
    const Recording* recording = queued_.empty() ? nullptr : Arena::of(*executor_).recording;
    recording != nullptr ? static_cast<void>(recording->span(Work::commands, "apply commands", apply)) : apply();
    clear_buffers(queued_, *executor_);
    queued_.clear();
}

void ScheduleCore::finish_step(Storage& storage, bool succeeded) noexcept {
    --storage.unfinished_changes;
    const std::shared_ptr<Storage> ended =
        --storage.unfinished_steps == 0 ? std::move(storage.kept_for_steps) : nullptr;
    queued_.clear();
    if (succeeded) {
        std::ranges::for_each(systems_with_records_, &System::count_step);
    }
    for (Routine* routine : succeeded ? routines_with_phases_ : routines_) {
        routine->finish_step(succeeded);
    }
    if (storage.unfinished_changes == 0) {
        storage.systems.limit_backlogs(storage);
    }
    is_running_.store(false, std::memory_order_relaxed);
}

} // namespace shoal::detail
