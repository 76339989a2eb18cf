shoal_library(spatial
    carried_columns.cpp
    contact.cpp
    crowd_trees.cpp
    follower.cpp
    grid.cpp
    half_lists.cpp
    hierarchy.cpp
    index_core.cpp
    interest_set.cpp
    layer.cpp
    member_rows.cpp
    moved_nodes.cpp
    option_checks.cpp
    packing.cpp
    point_table.cpp
    pruned_tree.cpp
    pruned_tree_lists.cpp
    row_mirror.cpp
    run_walker.cpp
    seen_blocks.cpp
    segment.cpp
    shortlist.cpp
    snapshot/saved_index.cpp
    survey.cpp
    tile_numbers.cpp)
shoal_precompile(shoal_spatial PRIVATE <shoal/kernel/world.hpp>)
target_link_libraries(shoal_spatial PUBLIC shoal::scheduler)
