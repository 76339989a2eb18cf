# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

find_package(benchmark REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)

add_executable(shoal-bench
    everyday/archetypes.cpp
    everyday/commands.cpp
    everyday/direct_calls.cpp
    everyday/frames.cpp
    everyday/objects.cpp
    everyday/sparse.cpp
    features/entities.cpp
    features/files.cpp
    features/frames.cpp
    features/hierarchy.cpp
    features/joins.cpp
    features/probe.cpp
    features/resources.cpp
    features/rollback.cpp
    features/scaling.cpp
    features/scheduling.cpp
    features/serial_share.cpp
    features/space.cpp
    features/ticks.cpp
    grids/models.cpp
    timing/comparison.cpp
    timing/pinned_thread.cpp
    timing/report.cpp
    timing/shell.cpp
    main.cpp
    pairs/dem.cpp
    pairs/flock.cpp
    pairs/melt.cpp
    pairs/sph.cpp
    tiles/ranks.cpp)
target_include_directories(shoal-bench PRIVATE .)
target_include_directories(shoal-bench SYSTEM PRIVATE "${SHOAL_XXHASH_INCLUDE_DIR}")
target_link_libraries(shoal-bench PRIVATE shoal_scenarios shoal::harness benchmark::benchmark CLI11::CLI11 fmt::fmt
                                          nlohmann_json::nlohmann_json TBB::tbb)
target_compile_definitions(shoal-bench PRIVATE "SHOAL_DATA_DIR=\"${SHOAL_DATA_DIR}\"")
shoal_program_settings(shoal-bench)
shoal_precompile(shoal-bench PRIVATE <shoal/kernel.hpp> <shoal/scheduler.hpp>)

# The peers are optional: the rows of one that is missing are left out. `tools/dev bench` installs some in build/peers.
find_package(EnTT CONFIG QUIET HINTS "${PROJECT_SOURCE_DIR}/build/peers")
if(EnTT_FOUND)
    target_link_libraries(shoal-bench PRIVATE EnTT::EnTT)
    # No row listens to EnTT's signals, and its storages are faster without them.
    target_compile_definitions(shoal-bench PRIVATE SHOAL_HAS_ENTT ENTT_NO_MIXIN)
endif()
find_package(flecs CONFIG QUIET HINTS "${PROJECT_SOURCE_DIR}/build/peers")
if(flecs_FOUND)
    target_link_libraries(shoal-bench PRIVATE $<IF:$<TARGET_EXISTS:flecs::flecs_static>,flecs::flecs_static,flecs::flecs>)
    target_compile_definitions(shoal-bench PRIVATE SHOAL_HAS_FLECS)
endif()
find_package(nanoflann CONFIG QUIET HINTS "${PROJECT_SOURCE_DIR}/build/peers")
if(nanoflann_FOUND)
    target_link_libraries(shoal-bench PRIVATE nanoflann::nanoflann)
    target_compile_definitions(shoal-bench PRIVATE SHOAL_HAS_NANOFLANN)
endif()
find_program(SHOAL_LAMMPS NAMES lmp lmp_serial HINTS "${PROJECT_SOURCE_DIR}/build/peers/bin")
find_program(SHOAL_GROMACS NAMES gmx HINTS "${PROJECT_SOURCE_DIR}/build/gromacs/bin")
target_compile_definitions(shoal-bench PRIVATE "SHOAL_LAMMPS=\"${SHOAL_LAMMPS}\"" "SHOAL_GROMACS=\"${SHOAL_GROMACS}\"")

# The rows on ranks launch the command.
set(launcher "")
if(TARGET shoal::mpi)
    set(launcher "${MPIEXEC_EXECUTABLE}")
endif()
add_dependencies(shoal-bench shoal-cli)
target_compile_definitions(shoal-bench PRIVATE "SHOAL_MPIEXEC=\"${launcher}\"" "SHOAL_COMMAND=\"$<TARGET_FILE:shoal-cli>\"")
