# Builds and runs an outside project in WORK, which gets Shoal in the given WAY.
function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(build_and_check source program expected)
    run("${CMAKE_COMMAND}" -S "${source}" -B "${WORK}/build" -G "${GENERATOR}" "-DCMAKE_CXX_COMPILER=${COMPILER}"
        "-DCMAKE_PREFIX_PATH=${PREFIX_PATH}" "-DCMAKE_EXE_LINKER_FLAGS=${LINKER_FLAGS}" ${ARGN})
    run("${CMAKE_COMMAND}" --build "${WORK}/build" --parallel 2)
    run("${CMAKE_COMMAND}" "-DPROGRAM=${WORK}/build/${program}" "-DEXPECTED=${expected}"
        -P "${CMAKE_CURRENT_LIST_DIR}/../support/check_output.cmake")
endfunction()

function(check_first_program target)
    build_and_check("${CMAKE_CURRENT_LIST_DIR}/outside" first "${FIRST_PROGRAM}.txt" "-DPROGRAM=${FIRST_PROGRAM}.cpp"
                    -DSHOAL_TARGET=${target} ${ARGN})
    file(READ "${WORK}/build/flags.txt" flags)
    if(target STREQUAL "shoal::shoal" AND NOT flags STREQUAL "$ENV{CXXFLAGS}")
        message(FATAL_ERROR "Shoal leaks flags into the program that links it: ${flags}")
    endif()
endfunction()

file(REMOVE_RECURSE "${WORK}")
if(WAY STREQUAL "fetched")
    execute_process(COMMAND git -C "${SOURCE}" rev-parse HEAD OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT commit OR NOT EXISTS "${SOURCE}/.git")
        message("Skipped, since the source is no git repository")
        return()
    endif()
    check_first_program(shoal::shoal "-DGIT_URL=file://${SOURCE}" -DGIT_TAG=${commit} -DBUILD_SHARED_LIBS=ON
                        -DCMAKE_UNITY_BUILD=ON)
    return()
endif()

if(WAY STREQUAL "packaged")
    run("${CMAKE_CPACK_COMMAND}" --config "${BUILD}/CPackConfig.cmake" -B "${WORK}/package")
    file(GLOB archive "${WORK}/package/*.tar.gz")
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${WORK}/unpacked")
    file(REMOVE_RECURSE "${WORK}/package")
    file(GLOB prefix "${WORK}/unpacked/*")
else()
    set(prefix "${WORK}/prefix")
    run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${prefix}")
endif()
run("${prefix}/bin/shoal" run swarm --entities 1000)

if(WAY STREQUAL "dispatch")
    build_and_check("${DISPATCH}" drifting "${DISPATCH}/expected.txt" "-Dshoal_ROOT=${prefix}")
elseif(WAY STREQUAL "packaged")
    check_first_program(shoal::shoal "-Dshoal_ROOT=${prefix}")
else()
    check_first_program(shoal::native "-Dshoal_ROOT=${prefix}")
endif()
