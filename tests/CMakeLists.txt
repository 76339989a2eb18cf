find_package(Catch2 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(SQLite3 REQUIRED)

# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

add_library(shoal_test_plugin SHARED kernel/plugin.cpp)
set_target_properties(shoal_test_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(shoal_test_plugin PRIVATE .)
target_link_libraries(shoal_test_plugin PRIVATE shoal::kernel)
shoal_own_code(shoal_test_plugin)

set(test_files
    kernel/commands_test
    kernel/entity_table_test
    kernel/events_test
    kernel/forms_test
    kernel/full_model_test
    kernel/hash_test
    kernel/memory_test
    kernel/model_test
    kernel/random_test
    kernel/relations_test
    kernel/resources_test
    kernel/sparse_test
    kernel/ticks_test
    kernel/types_test
    kernel/untyped_test
    kernel/world_test
    perf/scenarios_test
    query/matches_test
    query/oracle_test
    query/search_test
    query/text_test
    scheduler/changes_test
    scheduler/errors_test
    scheduler/messages_test
    scheduler/plan_test
    scheduler/random_changes_test
    scheduler/random_schedule_test
    scheduler/sums_and_random_test
    scheduler/threads_test
    spatial/following_test
    spatial/hierarchy_test
    spatial/index_test
    spatial/lookups_test
    spatial/spatial_hash_test
    tools/command_test
    tools/pairs_test
    tools/query_test
    tools/reference_data_test
    tools/xyz_test)
list(TRANSFORM test_files APPEND .cpp OUTPUT_VARIABLE test_sources)

# As a library, its flag comes after those of shoal::native.
add_library(shoal_lightly_optimised INTERFACE)
target_compile_options(shoal_lightly_optimised INTERFACE -O1)

function(shoal_test_settings target)
    target_include_directories(${target} PRIVATE .)
    target_link_libraries(${target} PRIVATE shoal_command shoal_scenarios shoal_test_plugin Catch2::Catch2 fmt::fmt
                                            nlohmann_json::nlohmann_json SQLite::SQLite3 TBB::tbb ${CMAKE_DL_LIBS})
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
list(APPEND test_sources spatial/scene.cpp)
set(vectorised "^(perf|scheduler)/|forms_test|ticks_test")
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
    add_test(NAME ${file} COMMAND shoal-tests --filenames-as-tags "[#${tag}]")
    set_tests_properties(${file} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped, since")
endforeach()
# The longest start first.
set_tests_properties(perf/scenarios_test query/oracle_test spatial/following_test spatial/lookups_test PROPERTIES COST 10)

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

    set(first_program "${CMAKE_CURRENT_BINARY_DIR}/examples/example-README-1")
    add_test(NAME package COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}"
             "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/package" "-DGENERATOR=${CMAKE_GENERATOR}"
             "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DPREFIX_PATH=${CMAKE_PREFIX_PATH}"
             "-DPROGRAM=${first_program}.cpp" "-DEXPECTED=${first_program}.txt"
             -P "${CMAKE_CURRENT_SOURCE_DIR}/package/check_package.cmake")
endif()
