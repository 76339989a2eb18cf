include(CMakeFindDependencyMacro)
find_dependency(TBB 2021.8 CONFIG)

include("${CMAKE_CURRENT_LIST_DIR}/XsimdHeaders.cmake")
if(NOT TARGET shoal::xsimd_headers)
    set(shoal_FOUND FALSE)
    set(shoal_NOT_FOUND_MESSAGE "Shoal needs xsimd's headers: install them, or add their prefix to CMAKE_PREFIX_PATH")
    return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/SimdSources.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/shoal-targets.cmake")
