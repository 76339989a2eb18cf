add_library(shoal_misuse_control OBJECT misuse.cpp)
shoal_program_settings(shoal_misuse_control)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cpp)
file(STRINGS misuse.cpp cases REGEX "defined\\(.*// says: ")
foreach(case IN LISTS cases)
    string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// says: (.*)" case "${case}")
    add_test(NAME misuse/${CMAKE_MATCH_1} COMMAND_EXPAND_LISTS
             COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -D${CMAKE_MATCH_1}
                     "-I$<JOIN:$<TARGET_PROPERTY:shoal_misuse_control,INCLUDE_DIRECTORIES>,;-I>"
                     "${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp")
    set_tests_properties(misuse/${CMAKE_MATCH_1} PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*${CMAKE_MATCH_2}")
endforeach()
