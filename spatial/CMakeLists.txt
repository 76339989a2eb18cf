shoal_library(spatial
    hierarchy/hierarchy.cpp
    hierarchy/moved_nodes.cpp
    hierarchy/pruned_tree.cpp
    hierarchy/pruned_tree_lists.cpp
    index/carried_columns.cpp
    index/contact.cpp
    index/crowd_trees.cpp
    index/follower.cpp
    index/grid.cpp
    index/index_core.cpp
    index/interest_set.cpp
    index/layer.cpp
    index/member_rows.cpp
    index/option_checks.cpp
    index/packing.cpp
    index/point_table.cpp
    index/row_mirror.cpp
    index/run_walker.cpp
    index/seen_blocks.cpp
    index/segment.cpp
    index/shortlist.cpp
    index/survey.cpp
    index/tile_numbers.cpp
    pairs/half_lists.cpp
    snapshot/saved_index.cpp)
shoal_precompile(shoal_spatial PRIVATE <shoal/kernel/world.hpp>)
target_link_libraries(shoal_spatial PUBLIC shoal::scheduler)
