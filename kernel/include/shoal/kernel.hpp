#pragma once

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/columns.hpp>
#include <shoal/kernel/commands.hpp>
#include <shoal/kernel/entity.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/kernel/fields.hpp>
#include <shoal/kernel/filters.hpp>
#include <shoal/kernel/lanes.hpp>
#include <shoal/kernel/lookup.hpp>
#include <shoal/kernel/loop_runner.hpp>
#include <shoal/kernel/parameter.hpp>
#include <shoal/kernel/random.hpp>
#include <shoal/kernel/resource.hpp>
#include <shoal/kernel/world.hpp>
