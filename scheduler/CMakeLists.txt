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
    profile/tune.cpp)
shoal_precompile(shoal_scheduler PRIVATE <shoal/kernel/world.hpp>)
target_link_libraries(shoal_scheduler PUBLIC shoal::kernel PRIVATE TBB::tbb)
