shoal_library(scheduler
    cpu_quota.cpp
    delivery.cpp
    executor.cpp
    footprint.cpp
    forks.cpp
    group.cpp
    ordering.cpp
    parallel_for.cpp
    plan.cpp
    plan_text.cpp
    prefetch_plan.cpp
    profile.cpp
    quoting.cpp
    schedule.cpp
    schedule_core.cpp
    stage.cpp
    system.cpp
    task_graph.cpp
    tune.cpp
    upkeep.cpp)
shoal_precompile(shoal_scheduler PRIVATE <shoal/kernel/world.hpp>)
target_link_libraries(shoal_scheduler PUBLIC shoal::kernel PRIVATE TBB::tbb)
