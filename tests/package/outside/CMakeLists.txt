# An outside project, which finds Shoal or with GIT_URL fetches it.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(shoal GIT_REPOSITORY "${GIT_URL}" GIT_TAG "${GIT_TAG}")
    FetchContent_MakeAvailable(shoal)
    foreach(target IN ITEMS shoal-cli shoal-bench shoal-tests shoal_scenarios)
        if(TARGET ${target})
            message(FATAL_ERROR "As a subproject, Shoal added ${target}")
        endif()
    endforeach()
    if(CMAKE_BUILD_TYPE OR EXISTS "${CMAKE_BINARY_DIR}/CPackConfig.cmake")
        message(FATAL_ERROR "As a subproject, Shoal chose the build type or added a package")
    endif()
    # As a part of this project, the template needs no second build of Shoal.
    if(SHOAL_GIT_URL)
        add_subdirectory("${shoal_SOURCE_DIR}/tools/template" template)
    endif()
else()
    find_package(shoal 0.1 REQUIRED)
endif()

add_executable(first "${PROGRAM}" host_check.cpp)
target_link_libraries(first PRIVATE ${SHOAL_TARGET} ${CMAKE_DL_LIBS})
file(GENERATE OUTPUT flags.txt
     CONTENT "${CMAKE_CXX_FLAGS}$<TARGET_PROPERTY:first,COMPILE_OPTIONS>$<TARGET_PROPERTY:first,COMPILE_DEFINITIONS>$<TARGET_PROPERTY:first,LINK_OPTIONS>")
