include(CMakeFindDependencyMacro)
find_dependency(TBB 2021.8 CONFIG)

include("${CMAKE_CURRENT_LIST_DIR}/XsimdHeaders.cmake")
if(NOT TARGET shoal::xsimd_headers)
    set(shoal_FOUND FALSE)
    set(shoal_NOT_FOUND_MESSAGE "Shoal needs xsimd's headers: install them, or add their prefix to CMAKE_PREFIX_PATH")
    return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/SimdSources.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/shoal-targets.cmake")

# A component is a target of that name.
foreach(shoal_component IN LISTS shoal_FIND_COMPONENTS)
    set(shoal_${shoal_component}_FOUND FALSE)
    if(TARGET shoal::${shoal_component})
        set(shoal_${shoal_component}_FOUND TRUE)
    elseif(shoal_FIND_REQUIRED_${shoal_component})
        set(shoal_FOUND FALSE)
        set(shoal_NOT_FOUND_MESSAGE
            "Shoal has no component ${shoal_component}: choose from kernel, scheduler, spatial, query and native")
    endif()
endforeach()
unset(shoal_component)
