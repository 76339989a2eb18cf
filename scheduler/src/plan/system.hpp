#pragma once

#include "iteration/routine.hpp"

#include <memory>
#include <string>
#include <vector>

namespace shoal::detail {

/// One entry of a schedule: a system, or with no routine a `sync`.
struct System {
    // What every step touches comes first, to share a cache line.
    OwnedRoutine routine;
    std::vector<OwnedRoutine> conditions;
    std::uint64_t period = 1;
    /// In the attached world; null unless the system keeps state.
    SystemRecord* record = nullptr;
    /// Whether `start` let it run in this step.
    bool is_running = false;
    /// It is not expected to run in this step, so its rows have not been found.
    bool is_put_off = false;
    ChangeTick tick{};
    /// Where its conditions put their answer.
    bool verdict = false;
    std::string name;
    std::vector<std::string> after;
    std::vector<std::string> before;
    /// Earlier systems whose total it would replace before anything could read it, each with that total's type.
    std::vector<std::pair<const System*, const TypeInfo*>> rival_totals;

    [[nodiscard]] bool is_sync() const noexcept { return !routine; }
    [[nodiscard]] bool keeps_state() const noexcept;
    [[nodiscard]] bool runs_alone() const noexcept;
    [[nodiscard]] bool is_row_parallel() const noexcept {
        return (routine->uses().visits_rows || routine->uses().visits_cells) && !routine->uses().is_serial;
    }

    [[nodiscard]] bool always_runs() const noexcept { return record == nullptr && conditions.empty(); }
    [[nodiscard]] bool is_in_period() const noexcept {
        return period == 1 || record == nullptr || record->steps % period == 0;
    }
    /// Throws if it runs in a step in which one of its rivals has.
    void refuse_lost_totals() const;

    /// Decides whether the system runs in this step, and if so begins its run.
    void start(ChangeTick now) {
        // Most systems write nothing here, so that other threads keep their copies of the cache line.
        if (!always_runs() || !is_running) {
            tick = now;
            is_running = is_due();
        }
        if (is_running) {
            if (!rival_totals.empty()) [[unlikely]] {
                refuse_lost_totals();
            }
            if (is_put_off) [[unlikely]] {
                routine->update_rows();
            }
            routine->begin(now);
        }
    }

    void finish() const {
        if (is_running) {
            routine->end();
        }
    }

    /// For one that has a record. A failed step counts for no system, since the settings decide which had finished. So
    /// each sees the same changes again, whose outcome was dropped.
    void count_step() const noexcept {
        ++record->steps;
        if (is_running) {
            ++record->runs;
            record->last_tick = tick;
        }
    }

private:
    [[nodiscard]] bool is_due() const;
};

/// Sets each one's `rival_totals`. Throws if a total would be lost whatever any condition says.
void find_rival_totals(std::span<System* const> in_order);

/// Throws if two readers of one contest would see different claims, and so could each find a winner for one target.
void refuse_split_contests(std::span<System* const> in_order);

[[nodiscard]] std::string joined_names(std::span<System* const> systems, const char* separator);

} // namespace shoal::detail
