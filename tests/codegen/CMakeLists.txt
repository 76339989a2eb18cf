add_library(shoal_marking_loop OBJECT EXCLUDE_FROM_ALL marking_loop.cpp)
shoal_program_settings(shoal_marking_loop)

# A body's stamp is stored in the same loop as its value, so a vector multiply shows that both are vectorised.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_test(NAME codegen/mut_is_vectorised COMMAND_EXPAND_LISTS
             COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -O3 -mavx2 -fno-trapping-math -S -o -
                     "-I$<JOIN:$<TARGET_PROPERTY:shoal_marking_loop,INCLUDE_DIRECTORIES>,;-I>"
                     "${CMAKE_CURRENT_SOURCE_DIR}/marking_loop.cpp")
    set_tests_properties(codegen/mut_is_vectorised PROPERTIES PASS_REGULAR_EXPRESSION "vmulps[^\n]*ymm")
endif()
