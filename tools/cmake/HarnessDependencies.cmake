# Finds what a program that links shoal::harness needs, as the target shoal::harness_dependencies. The names of any that
# are absent are left in shoal_harness_lacks.
set(shoal_harness_lacks "")
find_package(fmt QUIET CONFIG)
find_package(ICU QUIET COMPONENTS uc)
find_package(LibArchive QUIET)
find_package(PNG QUIET)
find_package(Threads QUIET)
find_package(ZLIB QUIET)
find_library(SHOAL_CSV_LIBRARY csv)
# CMake's own module for HDF5 needs the language C, which a C++ project may lack.
find_library(SHOAL_HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR)

set(shoal_harness_links fmt::fmt ICU::uc LibArchive::LibArchive PNG::PNG Threads::Threads ZLIB::ZLIB)
foreach(shoal_link IN LISTS shoal_harness_links)
    if(NOT TARGET ${shoal_link})
        string(REGEX REPLACE "::.*" "" shoal_link ${shoal_link})
        list(APPEND shoal_harness_lacks ${shoal_link})
    endif()
endforeach()
foreach(shoal_link IN ITEMS CSV HDF5)
    if(NOT SHOAL_${shoal_link}_LIBRARY)
        list(APPEND shoal_harness_lacks ${shoal_link})
    endif()
endforeach()

if(NOT shoal_harness_lacks AND NOT TARGET shoal::harness_dependencies)
    add_library(shoal::harness_dependencies INTERFACE IMPORTED)
    target_link_libraries(shoal::harness_dependencies
                          INTERFACE ${shoal_harness_links} "${SHOAL_CSV_LIBRARY}" "${SHOAL_HDF5_LIBRARY}")
endif()
unset(shoal_harness_links)
