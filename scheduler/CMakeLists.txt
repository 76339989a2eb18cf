shoal_library(scheduler
    execution/cpu_quota.cpp
    execution/executor.cpp
    execution/forks.cpp
    execution/group.cpp
    execution/parallel_for.cpp
    execution/prefetch_plan.cpp
    execution/stage.cpp
    execution/task_graph.cpp
    execution/upkeep.cpp
    messages/contest.cpp
    messages/delivery.cpp
    plan/footprint.cpp
    plan/ordering.cpp
    plan/plan.cpp
    plan/plan_text.cpp
    plan/schedule.cpp
    plan/schedule_core.cpp
    plan/system.cpp
    profile/profile.cpp
    profile/quoting.cpp
    profile/tune.cpp
    tiles/balance.cpp
    tiles/checkpoint.cpp
    tiles/claims.cpp
    tiles/fields.cpp
    tiles/ghosts.cpp
    tiles/layout.cpp
    tiles/letters.cpp
    tiles/mail.cpp
    tiles/migration.cpp
    tiles/pages.cpp
    tiles/populate.cpp
    tiles/positions.cpp
    tiles/post.cpp
    tiles/refusals.cpp
    tiles/step.cpp
    tiles/team.cpp
    tiles/tile_grid.cpp
    tiles/tile_set.cpp
    tiles/tiled_world.cpp)
shoal_precompile(shoal_scheduler PRIVATE <shoal/kernel/world.hpp>)
# The scheduler drives the kernel's routines and batches, and so is the one library that sees its private headers.
target_include_directories(shoal_scheduler PRIVATE "${PROJECT_SOURCE_DIR}/kernel/src")
target_link_libraries(shoal_scheduler PUBLIC shoal::kernel PRIVATE TBB::tbb)
