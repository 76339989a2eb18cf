if(SHOAL_BUILD_TOOLS OR SHOAL_BUILD_BENCHMARKS OR SHOAL_BUILD_TESTS)
    set(wants_harness ON)
endif()
include(cmake/Harness.cmake)
if(NOT wants_harness)
    return()
endif()

# The formats that only the command reads.
add_library(shoal_readers STATIC
    formats/graphs/csv_ids.cpp
    formats/graphs/edge_list.cpp
    formats/graphs/id_layout.cpp
    formats/points/cell.cpp
    formats/points/csv_points.cpp
    formats/points/key_values.cpp
    formats/points/particle_file.cpp
    formats/points/point_file.cpp
    formats/points/xyz.cpp
    formats/points/xyz_header.cpp)
target_include_directories(shoal_readers PUBLIC .)
target_link_libraries(shoal_readers PUBLIC shoal::harness PRIVATE fmt::fmt)
shoal_own_code(shoal_readers)

add_library(shoal_command STATIC
    command/command_line.cpp
    command/graph.cpp
    command/inspect.cpp
    command/pairs.cpp
    command/periodic_images.cpp
    command/query.cpp
    command/scenario_commands.cpp
    command/xyz_input.cpp)
target_link_libraries(shoal_command PUBLIC shoal_readers
                                    PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)
target_include_directories(shoal_command PRIVATE ../kernel/src)
target_compile_definitions(shoal_command PRIVATE "SHOAL_VERSION=\"${PROJECT_VERSION}\"")
shoal_own_code(shoal_command)

shoal_simd_sources(shoal_command ${shoal_scenario_sources} versions/exports.cpp versions/pair_search.cpp)
get_target_property(versions shoal_command SHOAL_SIMD_VERSIONS)
# As one file each, since headers are most of their time. clang-tidy needs to see the scenarios just once.
set_target_properties(${versions} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
list(POP_FRONT versions)
set_property(TARGET ${versions} shoal_scenarios PROPERTY EXPORT_COMPILE_COMMANDS OFF)

add_executable(shoal-cli command/main.cpp)
file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(shoal-cli PROPERTIES OUTPUT_NAME shoal INSTALL_RPATH "$ORIGIN/${libraries}"
                                           INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(shoal-cli PRIVATE shoal_command)
shoal_own_code(shoal-cli)
if(SHOAL_INSTALL)
    install(TARGETS shoal-cli)
endif()
