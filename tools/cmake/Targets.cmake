# Under CMAKE_UNITY_BUILD, each folder of a target's sources is compiled as one file. Headers and their templates
# dominate the time of clang-tidy and of a clean build, so that makes both much quicker.
function(shoal_group_sources target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(GET source PARENT_PATH folder)
        if(NOT folder MATCHES "^src/")
            # Tests go by their library alone, since each file of them takes long to compile.
            string(REGEX REPLACE "^([a-z]+)/[a-z]+$" "\\1" folder "${folder}")
        endif()
        string(MAKE_C_IDENTIFIER "${folder}" folder)
        # Clang's analyser follows included .cpp files only from a file with this in its name.
        set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "UnifiedSource_${folder}")
    endforeach()
endfunction()

function(shoal_own_code target)
    shoal_group_sources(${target})
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                           $<$<BOOL:${SHOAL_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Parsing headers is most of a build's time. A unity build parses them once for each target anyway.
function(shoal_precompile target)
    get_target_property(is_unity ${target} UNITY_BUILD)
    if(PROJECT_IS_TOP_LEVEL AND NOT is_unity AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
        target_precompile_headers(${target} ${ARGN})
        # A precompiled header loses the pragmas that quieten g++ 12 inside its own AVX-512 headers.
        target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    endif()
endfunction()

# Makes shoal::NAME of the library shoal_NAME, whose headers are in this folder's include/.
function(shoal_library_settings name)
    add_library(shoal::${name} ALIAS shoal_${name})
    set_target_properties(shoal_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON
                          VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                          CXX_VISIBILITY_PRESET default INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
    target_compile_features(shoal_${name} PUBLIC cxx_std_20)
    # Position-independent code would otherwise not inline its own functions.
    target_compile_options(shoal_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
    # These let its loops vectorise.
    target_compile_options(shoal_${name} PRIVATE -fno-math-errno -fno-trapping-math)
    target_include_directories(shoal_${name} PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                                                    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
    shoal_own_code(shoal_${name})
endfunction()

# shoal_library(NAME SOURCES...) makes shoal::NAME from this folder's include/ and src/.
function(shoal_library name)
    list(TRANSFORM ARGN PREPEND src/ OUTPUT_VARIABLE sources)
    add_library(shoal_${name} ${sources})
    shoal_library_settings(${name})
    target_include_directories(shoal_${name} PRIVATE src)
    if(SHOAL_INSTALL)
        install(TARGETS shoal_${name} EXPORT shoal-targets)
        install(DIRECTORY include/ TYPE INCLUDE)
    endif()
endfunction()

# For the benchmarks, the tests and the libraries that only they use.
function(shoal_program_settings target)
    target_link_libraries(${target} PUBLIC $<IF:$<BOOL:${SHOAL_NATIVE}>,shoal::native,shoal::shoal>)
    shoal_own_code(${target})
endfunction()
