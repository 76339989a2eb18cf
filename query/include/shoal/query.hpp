#pragma once

#include <shoal/query/matches.hpp>
#include <shoal/query/matches_of.hpp>
#include <shoal/query/query.hpp>
#include <shoal/query/query_names.hpp>
#include <shoal/query/query_terms.hpp>
