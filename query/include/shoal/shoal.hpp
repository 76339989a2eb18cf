#pragma once

#include <shoal/kernel.hpp>
#include <shoal/query.hpp>
#include <shoal/scheduler.hpp>
#include <shoal/spatial.hpp>
