cmake_minimum_required(VERSION 3.25)
project(shoal VERSION 0.1.0 DESCRIPTION "A deterministic, parallel simulation kernel" LANGUAGES CXX)

option(SHOAL_BUILD_TOOLS "Build the shoal command and its scenarios" ${PROJECT_IS_TOP_LEVEL})
option(SHOAL_BUILD_BENCHMARKS "Build shoal-bench" ${PROJECT_IS_TOP_LEVEL})
option(SHOAL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHOAL_NATIVE "Build the command, the benchmarks and the tests with shoal::native" ON)
option(SHOAL_WARNINGS_AS_ERRORS "Fail the build on a warning in Shoal's own code" OFF)
set(SHOAL_DATA_DIR "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
    "Reference inputs; the tests that read them are skipped if it is absent")

if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
    set(CMAKE_CXX_STANDARD 20)
    set(CMAKE_CXX_EXTENSIONS OFF)
    set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
endif()

include(GNUInstallDirs)
include(tools/cmake/Dependencies.cmake)
include(tools/cmake/Targets.cmake)

add_subdirectory(kernel)
add_subdirectory(scheduler)
add_subdirectory(spatial)
add_subdirectory(query)

add_library(shoal INTERFACE)
add_library(shoal::shoal ALIAS shoal)
target_link_libraries(shoal INTERFACE shoal::kernel shoal::scheduler shoal::spatial shoal::query)

# Without the two math flags g++ vectorises no loop that holds a square root or a guarded division.
add_library(shoal_native INTERFACE)
add_library(shoal::native ALIAS shoal_native)
set_target_properties(shoal_native PROPERTIES EXPORT_NAME native)
target_link_libraries(shoal_native INTERFACE shoal::shoal)
target_compile_options(shoal_native INTERFACE -O3 -march=native -fno-math-errno -fno-trapping-math)

if(SHOAL_BUILD_TOOLS OR SHOAL_BUILD_BENCHMARKS OR SHOAL_BUILD_TESTS)
    add_subdirectory(perf)
endif()
if(SHOAL_BUILD_TOOLS OR SHOAL_BUILD_TESTS)
    add_subdirectory(tools)
endif()
if(SHOAL_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

include(tools/cmake/Install.cmake)
