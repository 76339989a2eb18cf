# The manual's page on instruction sets holds a whole project, a block for each file.
set(dispatch "${CMAKE_CURRENT_BINARY_DIR}/dispatch")
file(READ "${PROJECT_SOURCE_DIR}/docs/instruction-sets.md" text)
foreach(file IN ITEMS model.hpp model.cpp main.cpp)
    take_block(c++)
    write_if_changed("${dispatch}/${file}" "${block}")
endforeach()
take_block(cmake)
write_if_changed("${dispatch}/CMakeLists.txt" "${block}")
take_block(text)
write_if_changed("${dispatch}/expected.txt" "${block}")

foreach(way IN ITEMS installed packaged fetched dispatch versions components)
    add_test(NAME package/${way} COMMAND "${CMAKE_COMMAND}" -DWAY=${way} "-DSOURCE=${PROJECT_SOURCE_DIR}"
             "-DBUILD=${PROJECT_BINARY_DIR}" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/${way}-work" "-DDISPATCH=${dispatch}"
             "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DPREFIX_PATH=${CMAKE_PREFIX_PATH}"
             "-DLINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}" "-DFIRST_PROGRAM=${PROJECT_BINARY_DIR}/tests/examples/example-README-1"
             -P "${CMAKE_CURRENT_SOURCE_DIR}/check_package.cmake")
    set_tests_properties(package/${way} PROPERTIES COST 20 SKIP_REGULAR_EXPRESSION "Skipped, since")
endforeach()

foreach(flag IN ITEMS -ffast-math -ffinite-math-only)
    add_test(NAME package/refuses${flag} COMMAND "${CMAKE_CXX_COMPILER}" ${flag} -E -x c++
             "${PROJECT_SOURCE_DIR}/kernel/include/shoal/kernel/detail/support/isa.hpp")
    set_tests_properties(package/refuses${flag} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*add -fno-fast-math")
endforeach()
