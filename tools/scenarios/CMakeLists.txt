# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

# The command compiles these again, for each instruction set.
set(scenario_sources dambreak fcc_lattice fleet flock grains measures particles particles_check predators
                     predators_migration scenario schelling soma station swarm views wolfsheep)
list(TRANSFORM scenario_sources REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/\\0.cpp")
set(shoal_scenario_sources ${scenario_sources} PARENT_SCOPE)

add_library(shoal_scenarios STATIC EXCLUDE_FROM_ALL ${scenario_sources})
target_include_directories(shoal_scenarios PUBLIC .. ../include)
shoal_program_settings(shoal_scenarios)
shoal_precompile(shoal_scenarios PRIVATE <shoal/kernel.hpp> <shoal/scheduler.hpp>)
