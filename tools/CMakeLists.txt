find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(PNG REQUIRED)
find_path(SHOAL_CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(SHOAL_CSV_LIBRARY csv REQUIRED)

add_library(shoal_readers STATIC
    readers/cell.cpp
    readers/csv.cpp
    readers/csv_ids.cpp
    readers/csv_points.cpp
    readers/edge_list.cpp
    readers/id_layout.cpp
    readers/key_values.cpp
    readers/particle_file.cpp
    readers/point_file.cpp
    readers/text.cpp
    readers/text_file.cpp
    readers/xyz.cpp
    readers/xyz_header.cpp)
target_include_directories(shoal_readers PUBLIC .)
target_include_directories(shoal_readers SYSTEM PRIVATE "${SHOAL_CSV_INCLUDE_DIR}")
target_link_libraries(shoal_readers PUBLIC shoal::shoal
                                    PRIVATE fmt::fmt ICU::uc LibArchive::LibArchive ZLIB::ZLIB "${SHOAL_CSV_LIBRARY}")
shoal_own_code(shoal_readers)

add_library(shoal_command STATIC
    command/command_line.cpp
    command/flags.cpp
    command/graph.cpp
    command/inspect.cpp
    command/interruption.cpp
    command/output_file.cpp
    command/pairs.cpp
    command/periodic_images.cpp
    command/picture.cpp
    command/progress_bar.cpp
    command/query.cpp
    command/record_file.cpp
    command/run.cpp
    command/run_flags.cpp
    command/run_outputs.cpp
    command/run_report.cpp
    command/simulation.cpp
    command/state_check.cpp
    command/statistics_file.cpp
    command/trajectory_file.cpp
    command/tune.cpp)
target_link_libraries(shoal_command PUBLIC shoal_readers
                                    PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PNG::PNG TBB::tbb)
# Its files are replaced as snapshots are.
target_include_directories(shoal_command PRIVATE ../kernel/src)
target_include_directories(shoal_command SYSTEM PRIVATE "${SHOAL_XXHASH_INCLUDE_DIR}")
target_compile_definitions(shoal_command PRIVATE "SHOAL_VERSION=\"${PROJECT_VERSION}\"")
shoal_own_code(shoal_command)

shoal_simd_sources(shoal_command ${shoal_scenario_sources} versions/exports.cpp versions/pair_search.cpp)
get_target_property(versions shoal_command SHOAL_SIMD_VERSIONS)
# As one file each, since headers are most of their time. clang-tidy needs to see just one.
set_target_properties(${versions} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
list(POP_FRONT versions)
set_property(TARGET ${versions} PROPERTY EXPORT_COMPILE_COMMANDS OFF)

add_executable(shoal-cli command/main.cpp)
file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(shoal-cli PROPERTIES OUTPUT_NAME shoal INSTALL_RPATH "$ORIGIN/${libraries}"
                                           INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(shoal-cli PRIVATE shoal_command)
shoal_own_code(shoal-cli)
if(SHOAL_INSTALL)
    install(TARGETS shoal-cli)
endif()
