# Defines shoal::compression, which is one header and zstd, if zstd is there.
find_path(SHOAL_ZSTD_INCLUDE_DIR zstd.h)
find_library(SHOAL_ZSTD_LIBRARY zstd)
if(SHOAL_ZSTD_INCLUDE_DIR AND SHOAL_ZSTD_LIBRARY AND NOT TARGET shoal::compression)
    add_library(shoal::compression INTERFACE IMPORTED GLOBAL)
    target_include_directories(shoal::compression INTERFACE "${SHOAL_ZSTD_INCLUDE_DIR}")
    target_link_libraries(shoal::compression INTERFACE shoal::kernel "${SHOAL_ZSTD_LIBRARY}")
endif()
