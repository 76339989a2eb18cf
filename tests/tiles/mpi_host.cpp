// A host with its own communicators. It splits the job in two, and each part must end on the hash of one process.

#include "scenarios/scenario.hpp"

#include <shoal/mpi.hpp>
#include <shoal/scheduler/tiled_world.hpp>

#include <iostream>

namespace {

std::uint64_t hash_on(const shoal::Ranks& ranks, std::uint64_t seed) {
    const shoal::scenarios::Scenario& model = shoal::scenarios::named("predators");
    shoal::TiledWorld tiles([&model](shoal::World& world) { model.populate(world, 4000); }, model.add_systems,
                            {.counts = {3, 2}, .seed = seed, .ranks = ranks});
    for (int step = 0; step < 20; ++step) {
        tiles.step();
    }
    return tiles.hash();
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): one that escapes fails the test.
int main(int argc, char** argv) {
    int support = 0;
    int rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &part);

    const std::uint64_t seed = rank % 2;
    const bool is_right =
        shoal::mpi_ranks(part).size() > 1 && hash_on(shoal::mpi_ranks(part), seed) == hash_on({}, seed);
    if (!is_right) {
        std::cerr << "rank " << rank << " is alone, or has another hash than one process\n";
    }
    MPI_Comm_free(&part);
    MPI_Finalize();
    return is_right ? 0 : 1;
}
