# Copies what no generator expression can pass on. It is called once the whole project has been read.
function(shoal_detail_copy_settings target)
    get_target_property(versions ${target} SHOAL_SIMD_VERSIONS)
    foreach(name IN ITEMS CXX_STANDARD CXX_STANDARD_REQUIRED CXX_EXTENSIONS CXX_VISIBILITY_PRESET COMPILE_FLAGS)
        get_property(is_set TARGET ${target} PROPERTY ${name} SET)
        if(is_set)
            get_target_property(value ${target} ${name})
            set_property(TARGET ${versions} PROPERTY ${name} "${value}")
        endif()
    endforeach()
endfunction()

# shoal_simd_sources(TARGET SOURCES...) adds the sources to the target once for each instruction set. Call it once, in
# the folder that made the target. It makes the object libraries TARGET_sse2 and so on, which it lists in the target's
# property SHOAL_SIMD_VERSIONS.
#
# The linker keeps one copy of an inline function, whatever flags each was compiled with, and that copy could hold
# instructions that the processor lacks. So each version is linked by itself first, and then its code is hidden.
function(shoal_simd_sources target)
    set(versions generic)
    set(generic_flags "")
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
        set(versions sse2 avx2 avx512)
        # A flag such as -mavx2 outlasts any later -march, so each set is spelt out. SHELL keeps CMake from dropping a
        # flag that the target has already.
        set(sse2_flags "SHELL:-march=x86-64 -mno-sse3")
        set(avx2_flags "SHELL:-march=x86-64-v3 -mavx2 -mfma -mno-avx512f")
        set(avx512_flags "SHELL:-march=x86-64-v4 -mfma -mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl")
    endif()
    if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR NOT CMAKE_OBJCOPY OR NOT CMAKE_NM)
        message(FATAL_ERROR "shoal_simd_sources needs an ELF platform with GNU ld, nm and objcopy")
    endif()

    set(all_sealed "")
    foreach(version IN LISTS versions)
        set(objects ${target}_${version})
        add_library(${objects} OBJECT ${ARGN})
        set_property(TARGET ${target} APPEND PROPERTY SHOAL_SIMD_VERSIONS ${objects})
        set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF
                                                    VISIBILITY_INLINES_HIDDEN ON)
        target_link_libraries(${objects} PRIVATE "$<TARGET_PROPERTY:${target},LINK_LIBRARIES>")
        target_include_directories(${objects} PRIVATE "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
        target_compile_features(${objects} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_FEATURES>")
        target_compile_definitions(${objects} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>"
                                                      SHOAL_DETAIL_VERSION_SIMD=${version})
        target_compile_options(${objects} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>" ${${version}_flags}
            "$<$<OR:$<CONFIG:>,$<CONFIG:Release,RelWithDebInfo>>:-O3>" -fno-math-errno -fno-trapping-math -fno-lto
            -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

        set(sealed "${CMAKE_CURRENT_BINARY_DIR}/${objects}-$<CONFIG>.o")
        set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SimdVersion.ld")
        add_custom_command(OUTPUT "${sealed}.whole" DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> "${script}"
            COMMAND "${CMAKE_CXX_COMPILER}" -r -nostdlib -fuse-ld=bfd -Wl,--force-group-allocation -T "${script}"
                    $<TARGET_OBJECTS:${objects}> -o "${sealed}.whole"
            COMMENT "Linking the ${version} version of ${target}" COMMAND_EXPAND_LISTS VERBATIM)
        list(APPEND all_sealed "${sealed}")
    endforeach()

    list(TRANSFORM all_sealed APPEND .whole OUTPUT_VARIABLE all_whole)
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SealVersions.cmake")
    add_custom_command(OUTPUT ${all_sealed} DEPENDS ${all_whole} "${script}"
        COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DSEALED=${all_sealed}" -P "${script}"
        COMMENT "Sealing the versions of ${target}" VERBATIM)
    target_sources(${target} PRIVATE ${all_sealed})
    # A deferred call's arguments are read when it runs, and `target` is gone by then.
    cmake_language(EVAL CODE
        "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL shoal_detail_copy_settings [[${target}]])")
endfunction()
