find_package(Catch2 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(glm REQUIRED CONFIG)
find_package(LibArchive REQUIRED)
find_package(PNG REQUIRED)
find_package(SQLite3 REQUIRED)

option(SHOAL_ONLY_THREADED_TESTS "Build only the tests that use threads, and not the command" OFF)

# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

add_library(shoal_test_plugin SHARED kernel/plugin.cpp)
set_target_properties(shoal_test_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(shoal_test_plugin PRIVATE .)
target_link_libraries(shoal_test_plugin PRIVATE shoal::kernel)
shoal_own_code(shoal_test_plugin)

# As a library, its flag comes after those of shoal::native.
add_library(shoal_lightly_optimised INTERFACE)
target_compile_options(shoal_lightly_optimised INTERFACE $<$<CONFIG:Release>:-O1>)

add_library(shoal_test_models STATIC support/colony.cpp support/files.cpp)
target_include_directories(shoal_test_models PUBLIC .)
target_compile_definitions(shoal_test_models PUBLIC "SHOAL_TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
target_include_directories(shoal_test_models SYSTEM PRIVATE "${SHOAL_XXHASH_INCLUDE_DIR}")
shoal_program_settings(shoal_test_models)
target_link_libraries(shoal_test_models PRIVATE shoal_lightly_optimised)
set_target_properties(shoal_test_models PROPERTIES UNITY_BUILD_MODE BATCH)
if(NOT SHOAL_ONLY_THREADED_TESTS)
    target_sources(shoal_test_models PRIVATE fuzz/targets.cpp)
    target_link_libraries(shoal_test_models PRIVATE shoal_readers)
endif()

# Only the preset `fuzz` has the flags to link it.
add_executable(shoal-fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
target_link_libraries(shoal-fuzzer PRIVATE shoal_test_models -fsanitize=fuzzer)

set(test_files
    fuzz/mutation_test
    harness/ensemble_test
    harness/program_test
    harness/tables_test
    kernel/changes/clone_test
    kernel/changes/commands_test
    kernel/changes/direct_changes_test
    kernel/changes/out_of_memory_test
    kernel/changes/placeholders_test
    kernel/changes/batch_link_overlaps_test
    kernel/changes/batch_links_test
    kernel/changes/direct_runs_test
    kernel/changes/batch_births_test
    kernel/events/deaths_test
    kernel/events/events_test
    kernel/full_model_test
    kernel/iteration/each_cache_test
    kernel/iteration/forms_test
    kernel/model_test
    kernel/relations/link_cycles_test
    kernel/relations/relations_test
    kernel/relations/sorted_links_test
    kernel/storage/copy_test
    kernel/storage/entity_table_test
    kernel/storage/hash_test
    kernel/storage/lookup_test
    kernel/storage/nested_access_test
    kernel/storage/resources_test
    kernel/storage/sparse_test
    kernel/storage/world_test
    kernel/support/bucket_sort_test
    kernel/support/distributions_test
    kernel/support/math_test
    kernel/support/memory_test
    kernel/support/random_test
    kernel/support/simd_test
    kernel/ticks/ticks_test
    kernel/types/many_types_test
    kernel/types/nested_fields_test
    kernel/types/types_test
    kernel/untyped/untyped_test
    query/planning/planner_test
    query/search/many_archetypes_test
    query/search/matches_test
    query/search/oracle_test
    query/search/paths_test
    query/search/search_test
    query/search/update_test
    query/text/text_test
    scheduler/execution/changes_test
    scheduler/execution/cpu_quota_test
    scheduler/execution/random_changes_test
    scheduler/execution/sums_and_random_test
    scheduler/execution/switched_off_test
    scheduler/execution/threads_test
    scheduler/execution/totals_test
    scheduler/execution/turns_test
    scheduler/execution/upkeep_test
    scheduler/messages/backlog_test
    scheduler/messages/claims_test
    scheduler/messages/messages_test
    scheduler/plan/errors_test
    scheduler/plan/plan_test
    scheduler/plan/random_schedule_test
    scheduler/profile/profile_test
    snapshot/changed_types_test
    snapshot/delta_test
    snapshot/difference_test
    snapshot/file_test
    snapshot/resume_test
    snapshot/values_test
    spatial/grid/field_test
    spatial/grid/occupancy_test
    spatial/grid/sampling_test
    spatial/hierarchy/hierarchy_test
    spatial/index/index_test
    spatial/index/lookups_test
    spatial/index/nearest_test
    spatial/index/random_worlds_test
    spatial/index/spatial_hash_test
    spatial/pairs/contact_test
    spatial/pairs/force_test
    spatial/pairs/pair_sum_test
    tiles/agents_test
    tiles/fields_test
    tiles/first_trees_test
    tiles/first_world_test
    tiles/neighbors_test
    tiles/refusals_test
    tiles/shared_files_test
    tools/blow_up_test
    tools/command_test
    tools/golden_test
    tools/grid_scenarios_test
    tools/pairs_test
    tools/query_test
    tools/reference_data_test
    tools/resumed_files_test
    tools/run_files_test
    tools/scenarios_test
    tools/text_file_test
    tools/xyz_test)
set(tested_libraries shoal_command shoal_scenarios shoal_test_models shoal_test_plugin)
if(SHOAL_ONLY_THREADED_TESTS)
    list(FILTER test_files INCLUDE REGEX
         "^scheduler/|^tiles/(agents|neighbors)|^spatial/(grid|hierarchy|pairs)/|random_worlds|spatial_hash|(many_archetypes|paths|search|update)_test|/batch_|full_model|each_cache|lookup_test|copy_test")
    list(REMOVE_ITEM tested_libraries shoal_command shoal_scenarios)
endif()
list(TRANSFORM test_files APPEND .cpp OUTPUT_VARIABLE test_sources)

function(shoal_test_settings target)
    target_include_directories(${target} PRIVATE . "${PROJECT_SOURCE_DIR}/kernel/src" "${PROJECT_SOURCE_DIR}/perf")
    target_link_libraries(${target} PRIVATE ${tested_libraries} Catch2::Catch2
                          fmt::fmt glm::glm LibArchive::LibArchive nlohmann_json::nlohmann_json PNG::PNG
                          shoal::compression SQLite::SQLite3 TBB::tbb ${CMAKE_DL_LIBS})
    target_compile_definitions(${target} PRIVATE "SHOAL_DATA_DIR=\"${SHOAL_DATA_DIR}\"")
    shoal_program_settings(${target})
    shoal_precompile(${target} PRIVATE support/catch.hpp <shoal/kernel.hpp> <shoal/scheduler.hpp>)
endfunction()

add_executable(shoal-tests support/allocations.cpp support/catch.cpp)
shoal_test_settings(shoal-tests)
if(TARGET Catch2::Catch2WithMain)
    target_link_libraries(shoal-tests PRIVATE Catch2::Catch2WithMain)
else()
    set(runner "${CMAKE_CURRENT_BINARY_DIR}/catch-runner.cpp")
    file(CONFIGURE OUTPUT "${runner}" CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
    target_sources(shoal-tests PRIVATE "${runner}")
    # It is slow to optimise, and no test's time goes there.
    set_source_files_properties("${runner}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)
endif()

# Most take twice as long to build at -O3, and the others cover vectorised code.
list(APPEND test_sources kernel/storage/busy_world.cpp spatial/scene.cpp)
if(NOT SHOAL_ONLY_THREADED_TESTS)
    list(APPEND test_sources harness/village.cpp)
endif()
set(vectorised "^scheduler/|scenarios_test|forms_test|ticks_test")
if(CMAKE_BUILD_TYPE STREQUAL "Release")
    set(lightly_optimised ${test_sources})
    list(FILTER lightly_optimised EXCLUDE REGEX "${vectorised}")
    list(FILTER test_sources INCLUDE REGEX "${vectorised}")
    add_library(shoal_light_tests OBJECT ${lightly_optimised})
    shoal_test_settings(shoal_light_tests)
    target_link_libraries(shoal_light_tests PRIVATE shoal_lightly_optimised)
    target_link_libraries(shoal-tests PRIVATE shoal_light_tests)
endif()
target_sources(shoal-tests PRIVATE ${test_sources})
shoal_group_sources(shoal-tests)

foreach(file IN LISTS test_files)
    get_filename_component(tag ${file} NAME)
    add_test(NAME ${file} COMMAND shoal-tests --filenames-as-tags "[#${tag}]$<$<CONFIG:Sanitize>:~[long]>")
    set_tests_properties(${file} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped, since")
endforeach()
if(SHOAL_ONLY_THREADED_TESTS)
    return()
endif()
set_tests_properties(kernel/changes/out_of_memory_test PROPERTIES ENVIRONMENT SHOAL_ALLOCATOR=system)
if(NOT CMAKE_CROSSCOMPILING)
    add_test(NAME tools/signals_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tools/signals_test.sh" $<TARGET_FILE:shoal-cli>)
    add_test(NAME tools/masked_cpu_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tools/masked_cpu_test.sh" $<TARGET_FILE:shoal-cli>)
    foreach(script IN ITEMS ase_test vtk_test)
        add_test(NAME tools/${script} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/support/python.sh" ase,h5py,vtkmodules
                 "${CMAKE_CURRENT_SOURCE_DIR}/tools/${script}.py" $<TARGET_FILE:shoal-cli> $<TARGET_FILE:shoal-harbour>)
    endforeach()
    set_tests_properties(tools/masked_cpu_test tools/ase_test tools/vtk_test PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped, since")
endif()
if(NOT CMAKE_CROSSCOMPILING)
    add_executable(shoal-harbour viewer/harbour.cpp)
    target_link_libraries(shoal-harbour PRIVATE shoal::harness shoal_lightly_optimised)
    shoal_own_code(shoal-harbour)
    set(viewer_programs $<TARGET_FILE:shoal-cli> $<TARGET_FILE:shoal-harbour>
                        "$<$<TARGET_EXISTS:shoal::mpi>:${MPIEXEC_EXECUTABLE}>")
    foreach(script IN ITEMS answers_test page_test server_test)
        add_test(NAME viewer/${script} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/support/python.sh"
                 $<IF:$<STREQUAL:${script},page_test>,selenium,unittest> -B "${CMAKE_CURRENT_SOURCE_DIR}/viewer/${script}.py"
                 ${viewer_programs})
        set_tests_properties(viewer/${script} PROPERTIES COST 15 SKIP_REGULAR_EXPRESSION "Skipped, since")
    endforeach()
endif()
if(TARGET shoal::mpi AND MPIEXEC_EXECUTABLE)
    add_executable(shoal-mpi-host tiles/mpi_host.cpp)
    target_link_libraries(shoal-mpi-host PRIVATE shoal_scenarios shoal::mpi)
    shoal_own_code(shoal-mpi-host)
    add_test(NAME tiles/mpi_host COMMAND "${MPIEXEC_EXECUTABLE}" -n 5 $<TARGET_FILE:shoal-mpi-host>)
    add_test(NAME tools/ranks_test COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/tools/ranks_test.py" $<TARGET_FILE:shoal-cli>
                                           "${MPIEXEC_EXECUTABLE}" "${SHOAL_DATA_DIR}")
    # These let Open MPI run as root, with more ranks than cores, and on loopback only.
    set(open_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                 OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo)
    set_tests_properties(tiles/mpi_host tools/ranks_test PROPERTIES ENVIRONMENT "${open_mpi}" RUN_SERIAL ON)
endif()
# The library's own loops, in the versions that this processor would pass over.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    foreach(simd IN ITEMS sse2 avx2)
        add_test(NAME simd/${simd} COMMAND shoal-tests --filenames-as-tags
                 "[#spatial_hash_test],[#index_test],[#ticks_test],[#search_test]")
        set_tests_properties(simd/${simd} PROPERTIES ENVIRONMENT SHOAL_SIMD=${simd}
                                                     SKIP_REGULAR_EXPRESSION "this processor can't run")
    endforeach()
endif()
# The longest start first.
set_tests_properties(tools/scenarios_test query/search/oracle_test spatial/index/random_worlds_test spatial/index/lookups_test PROPERTIES COST 10)

# These mostly exercise the compiler, so a second build of the same tree may leave them out.
option(SHOAL_BUILD_COMPILE_TESTS "Test misuse that must not compile, the manual's examples and the package" ON)
if(SHOAL_BUILD_COMPILE_TESTS)
    add_subdirectory(codegen)
    add_subdirectory(misuse)

    include(support/Examples.cmake)
    file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
    foreach(page IN LISTS pages)
        add_examples_of("${page}")
    endforeach()

    add_subdirectory(package)
endif()
