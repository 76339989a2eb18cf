#pragma once

#include <shoal/scheduler.hpp>
#include <shoal/spatial/interest_set.hpp>
#include <shoal/spatial/neighbor_force.hpp>
#include <shoal/spatial/neighbor_list.hpp>
#include <shoal/spatial/neighbors.hpp>
#include <shoal/spatial/options.hpp>
#include <shoal/spatial/pair_law.hpp>
#include <shoal/spatial/pair_sum.hpp>
#include <shoal/spatial/sort_rows.hpp>
#include <shoal/spatial/spatial_hash.hpp>
#include <shoal/spatial/spatial_index.hpp>
#include <shoal/spatial/transform.hpp>
#include <shoal/spatial/world_transforms.hpp>
