#pragma once

#include "plan/system.hpp"
#include "threads.hpp"
#include "work_meter.hpp"

#include <span>
#include <vector>

namespace shoal::detail {

/// Brings a group's indices up to date side by side. Its systems would do so one after another as they begin, and each
/// upkeep has serial stretches.
class Upkeep {
public:
    Upkeep(std::span<System* const> systems, const Arena& arena);

    /// `meter` may be null.
    void run(bool is_parallel, WorkMeter* meter) {
        if (!jobs_.empty()) [[unlikely]] {
            run_jobs(is_parallel, meter);
        }
    }

private:
    struct Job {
        const System* system;
        const Use* use;
    };

    void run_jobs(bool is_parallel, WorkMeter* meter);
    void record(const Job& job, std::uint32_t loop) const;

    /// None, or at least two.
    std::vector<Job> jobs_;
    const Arena& arena_;
    RangeLoop loop_;
};

} // namespace shoal::detail
