cmake_minimum_required(VERSION 3.25)
project(outbreak CXX)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

# Shoal is either installed, or fetched: -DSHOAL_GIT_URL=URL -DSHOAL_GIT_TAG=COMMIT
if(SHOAL_GIT_URL)
    include(FetchContent)
    FetchContent_Declare(shoal GIT_REPOSITORY "${SHOAL_GIT_URL}" GIT_TAG "${SHOAL_GIT_TAG}")
    FetchContent_MakeAvailable(shoal)
else()
    find_package(shoal REQUIRED COMPONENTS harness)
endif()

add_executable(outbreak main.cpp)
target_link_libraries(outbreak PRIVATE shoal::harness shoal::native)
