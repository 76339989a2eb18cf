shoal_library(kernel
    apply_commands.cpp
    archetype.cpp
    archetype_memory.cpp
    archetype_stamps.cpp
    archetype_table.cpp
    archive.cpp
    block_directory.cpp
    bucket_sort.cpp
    cell_tables.cpp
    change_clock.cpp
    change_set.cpp
    change_set_commit.cpp
    column_map.cpp
    command_buffer.cpp
    component_type.cpp
    detection.cpp
    dispatcher.cpp
    entity.cpp
    entity_table.cpp
    event_log.cpp
    hash.cpp
    link_cut_forest.cpp
    link_cycles.cpp
    link_table.cpp
    linking.cpp
    listeners.cpp
    loop_runner.cpp
    match.cpp
    memory.cpp
    migration.cpp
    move_shortcut.cpp
    move_rows.cpp
    numbers.cpp
    order_list.cpp
    paged_array.cpp
    placeholders.cpp
    quiet_changes.cpp
    random.cpp
    relinking.cpp
    relinking_overlaps.cpp
    removal_log.cpp
    removal_reader.cpp
    resource_table.cpp
    rewiring.cpp
    route.cpp
    routine.cpp
    row_marker.cpp
    row_selector.cpp
    schemas.cpp
    simd.cpp
    snapshot/access.cpp
    snapshot/byte_streams.cpp
    snapshot/census.cpp
    snapshot/files.cpp
    snapshot/format_1_parts.cpp
    snapshot/load.cpp
    snapshot/manifest.cpp
    snapshot/member_matching.cpp
    snapshot/save.cpp
    snapshot/saved_schemas.cpp
    snapshot/type_matching.cpp
    snapshot/value_decoder.cpp
    snapshot/value_encoder.cpp
    snapshot/values.cpp
    sort_rows.cpp
    sorted_links.cpp
    sparse_set.cpp
    spawning.cpp
    storage.cpp
    structure.cpp
    system_records.cpp
    target_codes.cpp
    topological_order.cpp
    turnover.cpp
    type_registry.cpp
    untyped.cpp
    untyped_cells.cpp
    untyped_reader.cpp
    untyped_rows.cpp
    untyped_value.cpp
    uses.cpp
    validate.cpp
    world.cpp)
shoal_precompile(shoal_kernel PRIVATE <shoal/kernel/detail/storage.hpp>)
target_link_libraries(shoal_kernel PUBLIC shoal::xsimd_headers PRIVATE ${CMAKE_DL_LIBS})

target_include_directories(shoal_kernel SYSTEM PRIVATE "${SHOAL_XXHASH_INCLUDE_DIR}"
                           "$<TARGET_PROPERTY:mimalloc,INTERFACE_INCLUDE_DIRECTORIES>")
set_source_files_properties(src/memory.cpp PROPERTIES COMPILE_DEFINITIONS
    "SHOAL_MIMALLOC_PATH=\"$<TARGET_SONAME_FILE:mimalloc>\";SHOAL_MIMALLOC_NAME=\"$<TARGET_SONAME_FILE_NAME:mimalloc>\"")

# Pairing an entity's halves in a vector register makes each of these changes wait longer.
set_source_files_properties(src/move_shortcut.cpp src/quiet_changes.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize SKIP_PRECOMPILE_HEADERS ON)
