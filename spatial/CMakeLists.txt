shoal_library(spatial
    grid.cpp
    member_rows.cpp
    option_checks.cpp
    point_table.cpp)
target_link_libraries(shoal_spatial PUBLIC shoal::scheduler)
