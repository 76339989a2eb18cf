shoal_library(kernel
    changes/batch.cpp
    changes/batch_chains.cpp
    changes/batch_sequence.cpp
    changes/change_scope.cpp
    changes/clones.cpp
    changes/command_buffer.cpp
    changes/deaths.cpp
    changes/direct.cpp
    changes/direct_links.cpp
    changes/placeholders.cpp
    changes/row_mover.cpp
    changes/spawn_many.cpp
    events/dispatcher.cpp
    events/listeners.cpp
    iteration/each.cpp
    iteration/match.cpp
    iteration/routine.cpp
    iteration/row_marker.cpp
    iteration/row_selector.cpp
    iteration/row_turns.cpp
    iteration/uses.cpp
    relations/link_cut_forest.cpp
    relations/link_cycles.cpp
    relations/link_table.cpp
    relations/order_list.cpp
    relations/sorted_links.cpp
    relations/topological_order.cpp
    replication/delta_reader.cpp
    replication/delta_writer.cpp
    snapshot/access.cpp
    snapshot/byte_streams.cpp
    snapshot/census.cpp
    snapshot/difference.cpp
    snapshot/files.cpp
    snapshot/format_1_parts.cpp
    snapshot/load.cpp
    snapshot/manifest.cpp
    snapshot/member_matching.cpp
    snapshot/save.cpp
    snapshot/saved_schemas.cpp
    snapshot/stand_ins.cpp
    snapshot/tiled_file.cpp
    snapshot/type_matching.cpp
    snapshot/value_decoder.cpp
    snapshot/value_encoder.cpp
    snapshot/values.cpp
    storage/access.cpp
    storage/archetype.cpp
    storage/archetype_copy.cpp
    storage/archetype_edges.cpp
    storage/archetype_memory.cpp
    storage/archetype_stamps.cpp
    storage/archetype_table.cpp
    storage/block_directory.cpp
    storage/bundle_table.cpp
    storage/cell_tables.cpp
    storage/column_map.cpp
    storage/entity.cpp
    storage/entity_allocator.cpp
    storage/hash.cpp
    storage/resource_table.cpp
    storage/rows.cpp
    storage/sort_rows.cpp
    storage/sparse_set.cpp
    storage/staged_copy.cpp
    storage/storage.cpp
    storage/system_records.cpp
    storage/validate.cpp
    storage/world.cpp
    storage/world_copy.cpp
    support/bucket_sort.cpp
    support/distributions.cpp
    support/loop_runner.cpp
    support/memory.cpp
    support/paged_array.cpp
    support/random.cpp
    support/simd.cpp
    support/wide_sum.cpp
    support/zero_pages.cpp
    ticks/absences.cpp
    ticks/backlog.cpp
    ticks/change_clock.cpp
    ticks/detection.cpp
    ticks/removal_log.cpp
    ticks/removal_reader.cpp
    tiles/bytes.cpp
    tiles/ghost_rows.cpp
    tiles/identity.cpp
    tiles/logged_links.cpp
    tiles/packed_rows.cpp
    tiles/shared_rows.cpp
    tiles/shared_spawns.cpp
    tiles/staging.cpp
    tiles/table_share.cpp
    tiles/tile_state.cpp
    types/archive.cpp
    types/component_type.cpp
    types/flat_layout.cpp
    types/numbers.cpp
    types/program_types.cpp
    types/schemas.cpp
    types/type_registry.cpp
    untyped/untyped.cpp
    untyped/untyped_cells.cpp
    untyped/untyped_reader.cpp
    untyped/untyped_rows.cpp
    untyped/untyped_value.cpp
    views/link_view.cpp
    views/row_view.cpp
    views/sorted_link_view.cpp
    views/type_view.cpp
    views/version_view.cpp)
shoal_precompile(shoal_kernel PRIVATE src/storage/storage.hpp)
# Only some processors can fuse a multiply and an add, which rounds differently. Before 12.3, g++ fuses some in spite of
# the first flag.
target_compile_options(shoal_kernel PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
    $<$<AND:$<COMPILE_LANG_AND_ID:CXX,GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,12.3>>:-fno-tree-slp-vectorize>)
target_link_libraries(shoal_kernel PUBLIC shoal::xsimd_headers PRIVATE ${CMAKE_DL_LIBS})

target_include_directories(shoal_kernel SYSTEM PRIVATE "${SHOAL_XXHASH_INCLUDE_DIR}"
                           "$<TARGET_PROPERTY:mimalloc,INTERFACE_INCLUDE_DIRECTORIES>")
set_source_files_properties(src/support/memory.cpp PROPERTIES COMPILE_DEFINITIONS
    "SHOAL_MIMALLOC_PATH=\"$<TARGET_SONAME_FILE:mimalloc>\";SHOAL_MIMALLOC_NAME=\"$<TARGET_SONAME_FILE_NAME:mimalloc>\"")

# Pairing an entity's halves in a vector register makes each direct change wait longer.
set_source_files_properties(src/changes/direct.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize
                            SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
