# An outside project, which the package test builds against an installed Shoal.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(shoal 0.1 REQUIRED)
foreach(target IN ITEMS shoal native)
    add_executable(with_${target} "${PROGRAM}")
    target_link_libraries(with_${target} PRIVATE shoal::${target})
endforeach()
