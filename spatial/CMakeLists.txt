shoal_library(spatial
    grid/diffusion.cpp
    grid/field_columns.cpp
    grid/grid_shape.cpp
    grid/member_slots.cpp
    grid/occupancy.cpp
    hierarchy/hierarchy.cpp
    hierarchy/moved_nodes.cpp
    hierarchy/pruned_tree.cpp
    hierarchy/pruned_tree_lists.cpp
    index/best_hits.cpp
    index/contact.cpp
    index/grid.cpp
    index/interest_set.cpp
    index/layer.cpp
    index/nearest.cpp
    index/option_checks.cpp
    index/overfull_cells.cpp
    index/packing.cpp
    index/point_table.cpp
    index/run_batch.cpp
    index/run_walker.cpp
    index/segment.cpp
    index/survey.cpp
    index/tile_list.cpp
    pairs/groups.cpp
    pairs/member_columns.cpp
    pairs/pair_lists.cpp
    pairs/pair_table.cpp
    snapshot/saved_index.cpp
    upkeep/block_tracker.cpp
    upkeep/carried_columns.cpp
    upkeep/cores.cpp
    upkeep/index_builder.cpp
    upkeep/index_updater.cpp
    upkeep/member_rows.cpp
    upkeep/row_mirror.cpp)
shoal_precompile(shoal_spatial PRIVATE <shoal/kernel/world.hpp>)
target_link_libraries(shoal_spatial PUBLIC shoal::scheduler)
# A law is compiled with its user's flags. If only some processors fused its multiplies and adds, its sums would differ.
target_compile_options(shoal_spatial INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
