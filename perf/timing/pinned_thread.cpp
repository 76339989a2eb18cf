#include "timing/pinned_thread.hpp"

#include <cerrno>
#include <system_error>
#include <vector>

namespace shoal::bench {
namespace {

void require_success(int status) {
    if (status != 0) {
        throw std::system_error(errno, std::generic_category(), "could not keep a thread on one core");
    }
}

std::vector<std::size_t> cores_in(const cpu_set_t& set) {
    std::vector<std::size_t> cores;
    for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &set)) {
            cores.push_back(core);
        }
    }
    return cores;
}

} // namespace

PinnedThread::PinnedThread(std::optional<std::size_t> core) {
    require_success(sched_getaffinity(0, sizeof allowed_, &allowed_));
    if (core) {
        const std::vector<std::size_t> cores = cores_in(allowed_);
        cpu_set_t chosen{};
        CPU_SET(cores[*core % cores.size()], &chosen);
        require_success(sched_setaffinity(0, sizeof chosen, &chosen));
    }
}

PinnedThread::~PinnedThread() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

} // namespace shoal::bench
