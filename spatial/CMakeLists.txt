shoal_library(spatial
    grid.cpp
    member_rows.cpp
    option_checks.cpp
    point_table.cpp)
shoal_precompile(shoal_spatial PRIVATE <shoal/kernel/world.hpp>)
target_link_libraries(shoal_spatial PUBLIC shoal::scheduler)
