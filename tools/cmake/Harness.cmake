# shoal::harness. In another project it is built only if a target links it, and its dependencies are needed only then.
include("${CMAKE_CURRENT_LIST_DIR}/HarnessDependencies.cmake")
find_package(CLI11 QUIET CONFIG)
find_package(nlohmann_json QUIET CONFIG)
find_path(SHOAL_CSV_INCLUDE_DIR csv.h)
find_path(SHOAL_HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
find_path(SHOAL_DYGRAPHS_DIR dygraph.min.js PATH_SUFFIXES share/javascript/dygraphs node_modules/dygraphs/dist
          NO_CMAKE_FIND_ROOT_PATH)
foreach(found IN ITEMS CLI11_FOUND nlohmann_json_FOUND SHOAL_CSV_INCLUDE_DIR SHOAL_HDF5_INCLUDE_DIR SHOAL_DYGRAPHS_DIR)
    if(NOT ${found})
        string(REGEX REPLACE "^SHOAL_|_FOUND|_INCLUDE_DIR|_DIR" "" name ${found})
        list(APPEND shoal_harness_lacks ${name})
    endif()
endforeach()

if(shoal_harness_lacks)
    list(REMOVE_DUPLICATES shoal_harness_lacks)
    if(wants_harness)
        list(JOIN shoal_harness_lacks ", " names)
        message(FATAL_ERROR "Shoal's harness and command need ${names}: see docs/building.md")
    endif()
    # Linking it then fails with an error that names them.
    list(JOIN shoal_harness_lacks "_and_" names)
    add_library(shoal_harness INTERFACE)
    add_library(shoal::harness ALIAS shoal_harness)
    target_link_libraries(shoal_harness INTERFACE shoal::harness_needs_${names})
    return()
endif()

add_library(shoal_harness
    formats/text/csv.cpp
    formats/text/decimals.cpp
    formats/text/output_file.cpp
    formats/text/text.cpp
    formats/text/text_file.cpp
    formats/text/twin_file.cpp
    formats/tables/columns.cpp
    formats/tables/csv_table.cpp
    formats/tables/export.cpp
    formats/tables/fields.cpp
    formats/tables/grid_bands.cpp
    formats/tables/grid_images.cpp
    formats/tables/hdf5_file.cpp
    formats/tables/picture.cpp
    formats/tables/scene.cpp
    formats/tables/staged_rows.cpp
    formats/tables/table.cpp
    formats/tables/text_tables.cpp
    formats/tables/vtkhdf.cpp
    harness/ensemble.cpp
    harness/flags.cpp
    harness/frame_files.cpp
    harness/interruption.cpp
    harness/job.cpp
    harness/parameters.cpp
    harness/program.cpp
    harness/progress_bar.cpp
    harness/record_file.cpp
    harness/recorder.cpp
    harness/records.cpp
    harness/run.cpp
    harness/run_flags.cpp
    harness/run_journal.cpp
    harness/run_outputs.cpp
    harness/run_report.cpp
    harness/simulation.cpp
    harness/state.cpp
    harness/state_check.cpp
    harness/statistics.cpp
    harness/statistics_file.cpp
    harness/subject.cpp
    harness/tile_grids.cpp
    harness/tiled_run.cpp
    harness/trajectory_file.cpp
    harness/tune.cpp
    harness/viewer.cpp
    harness/watching.cpp
    viewer/frames.cpp
    viewer/history.cpp
    viewer/inspector.cpp
    viewer/mailbox.cpp
    viewer/messages.cpp
    viewer/probe.cpp
    viewer/query_box.cpp
    viewer/raster.cpp
    viewer/row_choice.cpp
    viewer/sample.cpp
    viewer/schedule_times.cpp
    viewer/server.cpp
    viewer/watcher.cpp)
shoal_library_settings(harness)
include("${CMAKE_CURRENT_LIST_DIR}/ViewerPage.cmake")
target_include_directories(shoal_harness PRIVATE . ../kernel/src ../query/src ../scheduler/src)
target_include_directories(shoal_harness SYSTEM PRIVATE "${SHOAL_CSV_INCLUDE_DIR}" "${SHOAL_HDF5_INCLUDE_DIR}"
                                                        "${SHOAL_XXHASH_INCLUDE_DIR}")
target_link_libraries(shoal_harness PUBLIC shoal::shoal
                      PRIVATE shoal::harness_dependencies TBB::tbb $<BUILD_INTERFACE:CLI11::CLI11>
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(TARGET shoal::mpi)
    target_link_libraries(shoal_harness INTERFACE $<BUILD_INTERFACE:shoal::mpi>)
endif()
shoal_precompile(shoal_harness PRIVATE <shoal/kernel.hpp> <shoal/scheduler/schedule.hpp> <fmt/format.h>)
if(NOT wants_harness)
    set_target_properties(shoal_harness PROPERTIES EXCLUDE_FROM_ALL ON)
elseif(SHOAL_INSTALL)
    # It has a file of its own, which only a project that asks for it reads.
    install(TARGETS shoal_harness EXPORT shoal-harness-targets)
    install(DIRECTORY include/ TYPE INCLUDE)
    install(EXPORT shoal-harness-targets NAMESPACE shoal:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/shoal")
    install(FILES cmake/HarnessDependencies.cmake DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/shoal")
    install(DIRECTORY template DESTINATION "${CMAKE_INSTALL_DATADIR}/shoal")
endif()
