add_library(shoal_vector_loops OBJECT EXCLUDE_FROM_ALL marking_loop.cpp math_loop.cpp)
shoal_program_settings(shoal_vector_loops)

# A body's stamp is stored in the same loop as its value, so a vector multiply shows that both are vectorised.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    foreach(loop IN ITEMS marking math)
        add_test(NAME codegen/${loop}_is_vectorised COMMAND_EXPAND_LISTS
                 COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -O3 -mavx2 -fno-trapping-math -S -o -
                         "-I$<JOIN:$<TARGET_PROPERTY:shoal_vector_loops,INCLUDE_DIRECTORIES>,;-I>"
                         "${CMAKE_CURRENT_SOURCE_DIR}/${loop}_loop.cpp")
        set_tests_properties(codegen/${loop}_is_vectorised PROPERTIES PASS_REGULAR_EXPRESSION "vmulps[^\n]*ymm")
    endforeach()
endif()

add_executable(shoal-contracted contracted.cpp)
shoal_program_settings(shoal-contracted)
target_link_libraries(shoal-contracted PRIVATE shoal::scheduler)
set_source_files_properties(contracted.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast" SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME codegen/contraction_is_caught COMMAND shoal-contracted)
set_tests_properties(codegen/contraction_is_caught PROPERTIES PASS_REGULAR_EXPRESSION "add -ffp-contract=off"
                                                              SKIP_REGULAR_EXPRESSION "Skipped, since")
