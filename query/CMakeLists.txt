# clang-tidy looks for its settings beside the unity files.
configure_file(.clang-tidy .clang-tidy COPYONLY)

shoal_library(query
    planning/chain_builder.cpp
    planning/comparison.cpp
    planning/compiled_query.cpp
    planning/estimates.cpp
    planning/explain.cpp
    planning/moves.cpp
    planning/pattern.cpp
    planning/planner.cpp
    planning/scopes.cpp
    planning/type_names.cpp
    search/binding_steps.cpp
    search/check_steps.cpp
    search/driver.cpp
    search/lists.cpp
    search/path_ends.cpp
    search/path_steps.cpp
    search/plan_runner.cpp
    search/preview.cpp
    search/reachability.cpp
    search/request.cpp
    search/search.cpp
    search/search_task.cpp
    search/sharded_visit.cpp
    search/source_rows.cpp
    search/strong_components.cpp
    text/lexer.cpp
    text/parser.cpp
    text/query_names.cpp
    text/query_terms.cpp)
shoal_precompile(shoal_query PRIVATE <shoal/kernel/world.hpp> <shoal/query/detail/nearness.hpp>)
target_link_libraries(shoal_query PUBLIC shoal::spatial)
