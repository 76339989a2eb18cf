# shoal::mpi, if there is an MPI. In another project it is built only if a target links it.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
    return()
endif()

# It is always static, so that a linker can't drop it for being referred to only weakly.
add_library(shoal_mpi STATIC src/mpi.cpp)
shoal_library_settings(mpi)
target_link_libraries(shoal_mpi PUBLIC shoal::scheduler MPI::MPI_CXX)
target_link_options(shoal_mpi INTERFACE "LINKER:--undefined=shoal_detail_join_job")
if(SHOAL_INSTALL)
    # It has a file of its own, which is read only where there is an MPI too.
    install(TARGETS shoal_mpi EXPORT shoal-mpi-targets)
    install(DIRECTORY include/ TYPE INCLUDE)
    install(EXPORT shoal-mpi-targets NAMESPACE shoal:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/shoal")
elseif(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(shoal_mpi PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
