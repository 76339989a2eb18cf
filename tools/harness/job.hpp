#pragma once

// The MPI job that a launcher such as `mpirun` may have started this process in.

#include <shoal/scheduler/ranks.hpp>

#include <optional>

namespace shoal::harness {

/// Starts MPI, unless the process was started plainly. Throws if it is one of several, and has no shoal::mpi.
[[nodiscard]] std::optional<Ranks> join_job();

/// What the launcher says, or 1.
[[nodiscard]] std::uint64_t ranks_in_job();

} // namespace shoal::harness
