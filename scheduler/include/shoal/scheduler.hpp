#pragma once

#include <shoal/kernel.hpp>
#include <shoal/scheduler/claims.hpp>
#include <shoal/scheduler/executor.hpp>
#include <shoal/scheduler/in_random_order.hpp>
#include <shoal/scheduler/messages.hpp>
#include <shoal/scheduler/parallel_for.hpp>
#include <shoal/scheduler/profile.hpp>
#include <shoal/scheduler/random.hpp>
#include <shoal/scheduler/reduce.hpp>
#include <shoal/scheduler/schedule.hpp>
#include <shoal/scheduler/settings.hpp>
#include <shoal/scheduler/system_state.hpp>
#include <shoal/scheduler/tiled_world.hpp>
#include <shoal/scheduler/tune.hpp>
