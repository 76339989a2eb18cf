#pragma once

#include "execution/stage.hpp"
#include "plan.hpp"

#include <shoal/kernel/world.hpp>
#include <shoal/scheduler/executor.hpp>

#include <atomic>
#include <deque>

namespace shoal::detail {

/// A schedule's systems, its plan and its tie to one world at a time.
class ScheduleCore {
public:
    ScheduleCore(std::string name, const Settings& settings);

    System& add(std::string name, OwnedRoutine routine);
    /// Comes before any change to the systems or their options.
    void begin_edit();

    void attach(World& world);
    void detach(World& world);
    void run(World& world);
    void run(World& world, Recorder& recorder);
    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const Settings& settings() const noexcept { return settings_; }
    void set_settings(const Settings& settings);

    [[nodiscard]] std::size_t threads() const noexcept { return executor_->threads(); }
    [[nodiscard]] const std::vector<StagePlan>& plan();
    [[nodiscard]] std::vector<ComponentType> components() const;

    // Tiles take their steps together, stage by stage, and apply the commands themselves.
    /// Ends a stage wherever tiles may have to talk, and runs on the threads that all tiles share.
    void plan_for_tiles(std::shared_ptr<Executor> executor);
    void begin_step(World& world);
    void run_stage(std::size_t index, Storage& storage) { stages_[index].run(storage); }
    void finish_step(Storage& storage, bool succeeded) noexcept;

private:
    void refuse_if_running(const char* operation) const;
    void attach_anew(World& world);
    void attach_systems(World& world);
    void note_simd(Storage& storage) const;
    void run_stages(World& world, Storage& storage);
    void apply_queued_commands(Storage& storage);

    std::string name_;
    Settings settings_;
    std::shared_ptr<Executor> executor_;
    std::vector<std::unique_ptr<System>> systems_;
    /// Lives as long as this schedule, to show a world that its systems are live.
    std::shared_ptr<const void> claimant_ = std::make_shared<char>();

    bool is_planned_ = false;
    bool is_for_tiles_ = false;
    std::vector<StagePlan> plan_;
    std::deque<Stage> stages_;
    /// Per stage, its routines that take Commands.
    std::vector<std::vector<Routine*>> command_sources_;

    std::vector<System*> systems_with_records_;
    /// Conditions included.
    std::vector<Routine*> routines_;
    std::vector<Routine*> routines_with_phases_;
    const World* world_ = nullptr;
    const Storage* storage_ = nullptr;
    /// Keeps any later world from getting the address in `storage_`.
    std::weak_ptr<const Storage> storage_address_lock_;

    std::vector<QueuedBuffer> queued_;
    std::atomic<bool> is_running_{false};
};

} // namespace shoal::detail
