# shoal_simd_sources(TARGET SOURCES...) adds the sources to the target once for each instruction set. Call it once, in
# the folder that made the target. It makes the object libraries TARGET_sse2 and so on, which it lists in the target's
# property SHOAL_SIMD_VERSIONS.
#
# The linker keeps one copy of an inline function, whatever flags each was compiled with, and that copy could hold
# instructions that the processor lacks. So each version is linked by itself first, and all but its exports are hidden.
function(shoal_simd_sources target)
    set(versions generic)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
        set(versions sse2 avx2 avx512)
        set(sse2_flags -march=x86-64)
        set(avx2_flags -march=x86-64-v3)
        set(avx512_flags -march=x86-64-v4)
    endif()
    if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR NOT CMAKE_OBJCOPY)
        message(FATAL_ERROR "shoal_simd_sources needs an ELF platform with GNU ld and objcopy")
    endif()

    foreach(version IN LISTS versions)
        set(objects ${target}_${version})
        add_library(${objects} OBJECT ${ARGN})
        set_property(TARGET ${target} APPEND PROPERTY SHOAL_SIMD_VERSIONS ${objects})
        set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
        target_link_libraries(${objects} PRIVATE "$<TARGET_PROPERTY:${target},LINK_LIBRARIES>")
        target_include_directories(${objects} PRIVATE "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
        target_compile_definitions(${objects} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>"
                                                      SHOAL_DETAIL_IS_VERSION)
        target_compile_options(${objects} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>" ${${version}_flags}
            "$<$<OR:$<CONFIG:>,$<CONFIG:Release,RelWithDebInfo>>:-O3>" -fno-math-errno -fno-trapping-math -fno-lto
            -fvisibility=hidden $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

        set(sealed "${CMAKE_CURRENT_BINARY_DIR}/${objects}-$<CONFIG>.o")
        set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SimdVersion.ld")
        add_custom_command(OUTPUT "${sealed}" DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> "${script}"
            COMMAND "${CMAKE_CXX_COMPILER}" -r -nostdlib -fuse-ld=bfd -Wl,--force-group-allocation -T "${script}"
                    $<TARGET_OBJECTS:${objects}> -o "${sealed}.whole"
            COMMAND "${CMAKE_OBJCOPY}" --wildcard "--keep-global-symbol=*shoal_simd_version_*" "${sealed}.whole" "${sealed}"
            COMMENT "Sealing the ${version} version of ${target}" COMMAND_EXPAND_LISTS VERBATIM)
        target_sources(${target} PRIVATE "${sealed}")
    endforeach()
endfunction()
