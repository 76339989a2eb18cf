include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/shoal")
install(TARGETS shoal shoal_native EXPORT shoal-targets)
install(EXPORT shoal-targets NAMESPACE shoal:: DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/shoal-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/shoal-config.cmake" "${CMAKE_CURRENT_LIST_DIR}/XsimdHeaders.cmake"
              "${CMAKE_CURRENT_LIST_DIR}/SimdSources.cmake" "${CMAKE_CURRENT_LIST_DIR}/SimdVersion.ld"
              "${CMAKE_CURRENT_LIST_DIR}/Compression.cmake"
              "${CMAKE_CURRENT_LIST_DIR}/SealVersions.cmake" "${PROJECT_BINARY_DIR}/shoal-config-version.cmake"
        DESTINATION "${package_dir}")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/CHANGELOG.md"
        TYPE DOC)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_CONTACT "The Shoal project")
    set(CPACK_PACKAGE_FILE_NAME "shoal-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
    set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
    set(CPACK_SOURCE_IGNORE_FILES "/build/" "/[.]git/")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    # No tool can see these: a user's build needs the first two, and the last is loaded at run time.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libtbb-dev, libxsimd-dev, libmimalloc-dev")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libarchive-dev, libcpp-httplib-dev, libcsv-dev, libfmt-dev, libhdf5-dev, libicu-dev, libpng-dev, libzstd-dev, pkgconf")
    include(CPack)
endif()
