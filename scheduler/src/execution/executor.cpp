#include "cpu_quota.hpp"
#include "first_error.hpp"
#include "forks.hpp"
#include "threads.hpp"

#include <shoal/kernel/error.hpp>

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/partitioner.h>
#include <oneapi/tbb/task_arena.h>

#include <cfenv>

namespace shoal {
namespace detail {
namespace {

#ifdef FE_DFL_MODE // Far quicker than the whole environment, but not in every C library.
using FloatMode = femode_t;
constexpr auto get_float_mode = fegetmode;
constexpr auto set_float_mode = fesetmode;
#else
using FloatMode = std::fenv_t;
constexpr auto get_float_mode = std::fegetenv;
constexpr auto set_float_mode = std::fesetenv;
#endif

FloatMode current_mode() noexcept {
    FloatMode mode;
    get_float_mode(&mode);
    return mode;
}

/// oneTBB heeds a container's CPU quota only from 2022.3 on.
std::size_t usable_cores() {
    static const std::size_t quota = cpu_quota();
    return std::min(quota, static_cast<std::size_t>(tbb::info::default_concurrency()));
}

class BorrowedMode {
public:
    explicit BorrowedMode(const FloatMode& mode) noexcept { set_float_mode(&mode); }
    BorrowedMode(const BorrowedMode&) = delete;
    BorrowedMode& operator=(const BorrowedMode&) = delete;
    ~BorrowedMode() { set_float_mode(&own_); }

private:
    FloatMode own_ = current_mode();
};

} // namespace

struct Arena::Owned {
    explicit Owned(std::size_t threads) : arena(static_cast<int>(threads)) {}

    tbb::task_arena arena;
};

Arena::Arena(const Settings& settings) : arena_(settings.arena) {
    if (settings.grain == 0) {
        throw Error("Settings::grain is 0: it counts blocks, so make it at least 1");
    }
    if (has_lost_threads()) {
        return;
    }
    // Asking for more than the limit would make oneTBB print a warning.
    const std::size_t limit = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    if (arena_) {
        enter([&] { threads_ = std::min(limit, static_cast<std::size_t>(tbb::this_task_arena::max_concurrency())); });
        return;
    }
    threads_ = std::min(limit, settings.threads == 0 ? usable_cores() : settings.threads);
    owned_ = std::make_unique<Owned>(threads_);
    arena_ = &owned_->arena;
}

Arena::~Arena() {
    if (has_lost_threads()) {
        [[maybe_unused]] const Owned* const abandoned = owned_.release(); // Ending it would take oneTBB's locks.
    }
}

std::size_t Arena::threads() const noexcept { return has_lost_threads() ? 1 : threads_; }

// An arena keeps the floating-point mode that it was made in, and switches to it on entry.
void Arena::enter(FunctionRef<void()> work) const {
    const FloatMode callers = current_mode();
    arena_.execute_(arena_.arena_, [&] {
        const BorrowedMode mode(callers);
        work();
    });
}

struct RangeLoop::Affinity {
    tbb::affinity_partitioner partitioner;
};

RangeLoop::RangeLoop(const Arena& arena, std::size_t grain, Partitioner partitioner)
    : arena_(arena), grain_(grain), partitioner_(partitioner),
      affinity_(partitioner == Partitioner::affinity ? std::make_unique<Affinity>() : nullptr) {}

RangeLoop::~RangeLoop() = default;

void RangeLoop::run(std::size_t count, FunctionRef<void(std::size_t, std::size_t)> task) {
    if (count <= grain_ || arena_.threads() == 1) {
        task(0, count);
        return;
    }
    FirstError error;
    const tbb::blocked_range<std::size_t> all(0, count, grain_);
    const auto body = [&](const tbb::blocked_range<std::size_t>& range) {
        error.guard(range.begin(), [&] { task(range.begin(), range.end()); });
    };
    // Its own context: it takes this thread's floating-point mode, and the host can't cancel it half done.
    tbb::task_group_context context(tbb::task_group_context::isolated, tbb::task_group_context::fp_settings);
    const auto loop = [&] {
        switch (partitioner_) {
        case Partitioner::automatic:
            tbb::parallel_for(all, body, tbb::auto_partitioner(), context);
            break;
        case Partitioner::simple:
            tbb::parallel_for(all, body, tbb::simple_partitioner(), context);
            break;
        case Partitioner::fixed:
            tbb::parallel_for(all, body, tbb::static_partitioner(), context);
            break;
        case Partitioner::affinity:
            tbb::parallel_for(all, body, affinity_->partitioner, context);
            break;
        }
    };
    run_isolated(arena_, loop);
    error.rethrow();
}

} // namespace detail

Executor::Executor(const Settings& settings) : arena_(detail::make_owned<detail::Arena>(settings)) {}

Executor::~Executor() = default;

std::size_t Executor::threads() const noexcept { return arena_->threads(); }

void Executor::run(std::size_t count, detail::FunctionRef<void(std::size_t)> task) const {
    detail::RangeLoop loop(*arena_, 1, Partitioner::automatic);
    const detail::Recording* recording = arena_->recording;
    if (recording == nullptr) {
        loop.run(count, [task](std::size_t first, std::size_t last) {
            for (; first < last; ++first) {
                task(first);
            }
        });
        return;
    }
    loop.run(count, [&, number = recording->number_loop()](std::size_t first, std::size_t last) {
        detail::Share share{number};
        const auto run_tasks = [&] {
            for (auto start = detail::Clock::now(); first < last; ++first) {
                task(first);
                const auto now = detail::Clock::now();
                share.add_task(now - std::exchange(start, now));
            }
        };
        recording->span(detail::Work::loop, "parallel loop", run_tasks, share);
    });
}

} // namespace shoal
