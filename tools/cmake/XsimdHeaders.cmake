# xsimd's own target is not used: Debian's build of it links xtl, which it neither needs nor installs.
find_path(SHOAL_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)
if(SHOAL_XSIMD_INCLUDE_DIR AND NOT TARGET shoal::xsimd_headers)
    add_library(shoal::xsimd_headers INTERFACE IMPORTED)
    target_include_directories(shoal::xsimd_headers INTERFACE "${SHOAL_XSIMD_INCLUDE_DIR}")
endif()
