# Installs Shoal from BUILD into WORK, then builds and runs PROGRAM as an outside project.
function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE "${WORK}")
run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${WORK}/prefix")
run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${WORK}/build" -G "${GENERATOR}" "-DPROGRAM=${PROGRAM}"
    "-DCMAKE_CXX_COMPILER=${COMPILER}" "-Dshoal_ROOT=${WORK}/prefix" "-DCMAKE_PREFIX_PATH=${PREFIX_PATH}")
run("${CMAKE_COMMAND}" --build "${WORK}/build")
foreach(target IN ITEMS shoal native)
    run("${CMAKE_COMMAND}" "-DPROGRAM=${WORK}/build/with_${target}" "-DEXPECTED=${EXPECTED}"
        -P "${CMAKE_CURRENT_LIST_DIR}/../support/check_output.cmake")
endforeach()
run("${WORK}/prefix/bin/shoal" run swarm --entities 1000)
