add_library(shoal_vector_loops OBJECT EXCLUDE_FROM_ALL keyed_loop.cpp marking_loop.cpp math_loop.cpp)
shoal_program_settings(shoal_vector_loops)

# A body's stamp is stored in the same loop as its value, so a vector multiply shows that both are vectorised.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    foreach(loop IN ITEMS keyed marking math)
        add_test(NAME codegen/${loop}_is_vectorised COMMAND_EXPAND_LISTS
                 COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -O3 -mavx2 -fno-trapping-math -S -o -
                         "-I$<JOIN:$<TARGET_PROPERTY:shoal_vector_loops,INCLUDE_DIRECTORIES>,;-I>"
                         "${CMAKE_CURRENT_SOURCE_DIR}/${loop}_loop.cpp")
        set_tests_properties(codegen/${loop}_is_vectorised PROPERTIES PASS_REGULAR_EXPRESSION "vmulps[^\n]*ymm")
    endforeach()
endif()

# A source's own flags come last, and so win over those of Shoal's targets.
set_source_files_properties(loose_rounding.cpp PROPERTIES COMPILE_OPTIONS "-O2;$<TARGET_PROPERTY:LOOSE_FLAG>"
                                                          SKIP_UNITY_BUILD_INCLUSION ON)
foreach(flag IN ITEMS -ffp-contract=fast -freciprocal-math)
    string(MAKE_C_IDENTIFIER "shoal${flag}" program)
    add_executable(${program} loose_rounding.cpp)
    set_target_properties(${program} PROPERTIES LOOSE_FLAG ${flag})
    shoal_program_settings(${program})
    target_link_libraries(${program} PRIVATE shoal::scheduler)
    add_test(NAME codegen/catches${flag} COMMAND ${program})
    set_tests_properties(codegen/catches${flag} PROPERTIES PASS_REGULAR_EXPRESSION "add -ffp-contract=off"
                                                           SKIP_REGULAR_EXPRESSION "Skipped, since")
endforeach()
