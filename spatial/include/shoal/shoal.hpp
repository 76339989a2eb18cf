#pragma once

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>
#include <shoal/spatial.hpp>
