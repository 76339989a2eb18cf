#pragma once

// Tiles on the processes of an MPI job. It needs the target shoal::mpi.

#include <shoal/scheduler/ranks.hpp>

#include <mpi.h>

namespace shoal {

/// All ranks of the communicator call it together. Shoal talks on a duplicate, and only from the thread that calls a
/// `TiledWorld`, so `MPI_THREAD_FUNNELED` is enough. The host starts and ends MPI.
[[nodiscard]] Ranks mpi_ranks(MPI_Comm communicator);

} // namespace shoal
