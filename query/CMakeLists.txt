# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

shoal_library(query
    chain_builder.cpp
    comparison.cpp
    compiled_query.cpp
    driver.cpp
    estimates.cpp
    explain.cpp
    lexer.cpp
    lists.cpp
    machine.cpp
    machine_checks.cpp
    machine_lists.cpp
    machine_paths.cpp
    moves.cpp
    parser.cpp
    path_ends.cpp
    pattern.cpp
    piece.cpp
    planner.cpp
    query_names.cpp
    query_terms.cpp
    reachability.cpp
    request.cpp
    scopes.cpp
    search.cpp
    sharded_visit.cpp
    source_rows.cpp
    strong_components.cpp)
shoal_precompile(shoal_query PRIVATE <shoal/kernel/world.hpp> <shoal/query/detail/nearness.hpp>)
target_link_libraries(shoal_query PUBLIC shoal::spatial)
