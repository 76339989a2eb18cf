shoal_library(kernel
    address_map.cpp
    apply_commands.cpp
    archetype.cpp
    archetype_memory.cpp
    archetype_table.cpp
    bucket_sort.cpp
    command_buffer.cpp
    entity.cpp
    entity_table.cpp
    inspect.cpp
    loop_runner.cpp
    match.cpp
    memory.cpp
    move_rows.cpp
    random.cpp
    routine.cpp
    sort_rows.cpp
    storage.cpp
    structure.cpp
    system_records.cpp
    type_registry.cpp
    uses.cpp
    world.cpp)
target_link_libraries(shoal_kernel PUBLIC shoal::xsimd_headers PRIVATE ${CMAKE_DL_LIBS})

target_include_directories(shoal_kernel SYSTEM PRIVATE "${SHOAL_XXHASH_INCLUDE_DIR}"
                           "$<TARGET_PROPERTY:mimalloc,INTERFACE_INCLUDE_DIRECTORIES>")
set_source_files_properties(src/memory.cpp PROPERTIES COMPILE_DEFINITIONS
    "SHOAL_MIMALLOC_PATH=\"$<TARGET_SONAME_FILE:mimalloc>\";SHOAL_MIMALLOC_NAME=\"$<TARGET_SONAME_FILE_NAME:mimalloc>\"")
