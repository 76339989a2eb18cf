# What the libraries need. The command, the benchmarks and the tests find their own extras.

find_package(TBB 2021.8 REQUIRED CONFIG)
find_path(SHOAL_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)
include("${CMAKE_CURRENT_LIST_DIR}/XsimdHeaders.cmake")
find_path(SHOAL_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Loaded at run time rather than linked, so that it doesn't replace the host's malloc: see kernel/src/support/memory.cpp.
find_package(mimalloc REQUIRED CONFIG)
