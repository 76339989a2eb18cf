#include "upkeep.hpp"

#include <algorithm>

namespace shoal::detail {
namespace {

/// It runs in every step, and nothing that it does first can change what its indices follow. Nor can the rest of its
/// group, or they would not have been fused.
bool may_refresh_early(const System& system) {
    const auto may_write_first = [](const Use& use) {
        return use.writes && use.refresh == nullptr &&
               (use.scope == Scope::anywhere || use.scope == Scope::outside_rows);
    };
    return system.period == 1 && system.conditions.empty() && !system.runs_alone() &&
           std::ranges::none_of(system.routine->uses().list, may_write_first);
}

} // namespace

Upkeep::Upkeep(std::span<System* const> systems, const Arena& arena)
    : arena_(arena), loop_(arena, 1, Partitioner::simple) {
    for (const System* system : systems) {
        for (const Use& use : system->routine->uses().list) {
            const auto is_same = [&](const Job& job) { return same_type(*job.use->type, *use.type); };
            if (use.refresh != nullptr && may_refresh_early(*system) && std::ranges::none_of(jobs_, is_same)) {
                jobs_.push_back({system, &use});
            }
        }
    }
    if (jobs_.size() == 1) {
        jobs_.clear();
    }
}

void Upkeep::run_jobs(bool is_parallel, WorkMeter* meter) {
    const std::uint32_t loop = arena_.recording != nullptr ? arena_.recording->number_loop() : 0;
    const auto run_range = [&](std::size_t first, std::size_t last) {
        WorkMeter::measure(meter, [&] {
            for (const Job& job : std::span(jobs_).subspan(first, last - first)) {
                loop != 0 ? record(job, loop) : job.system->routine->refresh(*job.use);
            }
        });
    };
    is_parallel ? loop_.run(jobs_.size(), run_range) : run_range(0, jobs_.size());
}

void Upkeep::record(const Job& job, std::uint32_t loop) const {
    Share share{loop};
    const auto refresh = [&] {
        const Clock::time_point start = Clock::now();
        job.system->routine->refresh(*job.use);
        share.add_task(Clock::now() - start);
    };
    arena_.recording->add_time(job.system->name,
                               arena_.recording->span(Work::upkeep, job.system->name, refresh, share));
}

} // namespace shoal::detail
