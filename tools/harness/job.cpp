#include "job.hpp"

#include "formats/text/text.hpp"

#include <shoal/kernel/error.hpp>

#include <cstdlib>

extern "C" [[gnu::weak]] void shoal_detail_join_job(shoal::Ranks* ranks);

namespace shoal::harness {
namespace {

/// Those of Open MPI, of MPICH and its relatives, and of Slurm's `srun` with PMIx.
std::optional<std::uint64_t> launched_ranks() {
    // NOLINTBEGIN(concurrency-mt-unsafe): nothing here changes the environment.
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
        if (const char* count = std::getenv(name)) {
            return parse_count(count).value_or(1);
        }
    }
    const char* const tasks = std::getenv("SLURM_STEP_NUM_TASKS");
    return std::getenv("PMIX_RANK") != nullptr ? parse_count(tasks != nullptr ? tasks : "1") : std::nullopt;
    // NOLINTEND(concurrency-mt-unsafe)
}

} // namespace

std::uint64_t ranks_in_job() { return std::max<std::uint64_t>(launched_ranks().value_or(1), 1); }

std::optional<Ranks> join_job() {
    if (!launched_ranks()) {
        return std::nullopt;
    }
    Ranks ranks;
    if (shoal_detail_join_job != nullptr) {
        shoal_detail_join_job(&ranks);
    }
    if (ranks.size() == 1 && ranks_in_job() > 1) {
        throw Error(
            shoal_detail_join_job != nullptr
                ? "the launcher is that of another MPI, so each process would run alone: use the mpirun of the MPI "
                  "that this program was built with"
                : "this program was built without MPI, so each process would run alone: install an MPI, and build "
                  "Shoal and the program again");
    }
    return ranks;
}

} // namespace shoal::harness
