include(CMakeFindDependencyMacro)
find_dependency(TBB 2021.8 CONFIG)
find_dependency(xsimd CONFIG)

include("${CMAKE_CURRENT_LIST_DIR}/shoal-targets.cmake")
