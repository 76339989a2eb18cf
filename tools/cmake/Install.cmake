include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/shoal")
install(TARGETS shoal shoal_native EXPORT shoal-targets)
install(EXPORT shoal-targets NAMESPACE shoal:: DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/shoal-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/shoal-config.cmake" "${CMAKE_CURRENT_LIST_DIR}/XsimdHeaders.cmake"
              "${PROJECT_BINARY_DIR}/shoal-config-version.cmake"
        DESTINATION "${package_dir}")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)
