#pragma once

#include "bench/contest.hpp"

#include <span>

namespace shoal::bench {

/// Measures each target with its sides in alternation, and prints a table or one JSON object of the ratios.
void report(std::span<const Target> targets, bool as_json);

/// Registers each side as a plain benchmark named TARGET/SIDE.
void register_sides(const Target& target);

} // namespace shoal::bench
