# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

find_package(benchmark REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)

add_executable(shoal-bench
    bench/contest.cpp
    bench/frame_targets.cpp
    bench/hierarchy_targets.cpp
    bench/join_targets.cpp
    bench/lookup_targets.cpp
    bench/main.cpp
    bench/melt_targets.cpp
    bench/pinned_thread.cpp
    bench/probe.cpp
    bench/report.cpp
    bench/resource_targets.cpp
    bench/scaling_targets.cpp
    bench/scheduler_targets.cpp
    bench/structure_targets.cpp
    bench/tick_targets.cpp
    bench/trace_path.cpp
    bench/upkeep_targets.cpp)
target_include_directories(shoal-bench PRIVATE .)
target_link_libraries(shoal-bench PRIVATE shoal_scenarios benchmark::benchmark CLI11::CLI11 fmt::fmt
                                          nlohmann_json::nlohmann_json TBB::tbb)
target_compile_definitions(shoal-bench PRIVATE "SHOAL_DATA_DIR=\"${SHOAL_DATA_DIR}\"")
shoal_program_settings(shoal-bench)
shoal_precompile(shoal-bench PRIVATE <shoal/kernel.hpp> <shoal/scheduler.hpp>)

# `tools/dev bench` installs the peers here. The rows of one that is missing are left out.
find_package(EnTT CONFIG QUIET HINTS "${PROJECT_SOURCE_DIR}/build/peers")
if(EnTT_FOUND)
    target_link_libraries(shoal-bench PRIVATE EnTT::EnTT)
    # No row listens to EnTT's signals, and its storages are faster without them.
    target_compile_definitions(shoal-bench PRIVATE SHOAL_HAS_ENTT ENTT_NO_MIXIN)
endif()
find_package(nanoflann CONFIG QUIET HINTS "${PROJECT_SOURCE_DIR}/build/peers")
if(nanoflann_FOUND)
    target_link_libraries(shoal-bench PRIVATE nanoflann::nanoflann)
    target_compile_definitions(shoal-bench PRIVATE SHOAL_HAS_NANOFLANN)
endif()
find_program(SHOAL_LAMMPS NAMES lmp lmp_serial HINTS "${PROJECT_SOURCE_DIR}/build/peers/bin")
target_compile_definitions(shoal-bench PRIVATE "SHOAL_LAMMPS=\"${SHOAL_LAMMPS}\"")
