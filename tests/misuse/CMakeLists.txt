add_library(shoal_misuse_control OBJECT misuse.cpp)
shoal_program_settings(shoal_misuse_control)
set_target_properties(shoal_misuse_control PROPERTIES UNITY_BUILD OFF)
shoal_precompile(shoal_misuse_control PRIVATE <shoal/shoal.hpp>)

set(compile "${CMAKE_CXX_COMPILER}" -std=c++20 "-I${CMAKE_CURRENT_BINARY_DIR}"
            "-I$<JOIN:$<TARGET_PROPERTY:shoal_misuse_control,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")

# g++ takes this in place of the header.
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/shoal")
add_test(NAME misuse/headers COMMAND_EXPAND_LISTS
         COMMAND ${compile} -x c++-header "${PROJECT_SOURCE_DIR}/query/include/shoal/shoal.hpp" -o shoal/shoal.hpp.gch)
set_tests_properties(misuse/headers PROPERTIES FIXTURES_SETUP misuse_headers)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cpp)
file(STRINGS misuse.cpp cases REGEX "defined\\(.*// says: ")
foreach(case IN LISTS cases)
    string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// says: (.*)" case "${case}")
    add_test(NAME misuse/${CMAKE_MATCH_1} COMMAND_EXPAND_LISTS
             COMMAND ${compile} -fsyntax-only -D${CMAKE_MATCH_1} "${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp")
    set_tests_properties(misuse/${CMAKE_MATCH_1} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${CMAKE_MATCH_2}"
                                                            FIXTURES_REQUIRED misuse_headers)
endforeach()
