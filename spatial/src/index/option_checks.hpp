#pragma once

// Checks of the options and arguments that users give to indices and lookups.

#include <shoal/spatial/options.hpp>

#include <array>
#include <concepts>
#include <cstddef>

namespace shoal::detail {

/// Unless `is_valid`, throws "NAME is VALUE: it must be RULE".
void check_option(bool is_valid, const char* name, double value, const char* rule);

/// Throws unless it is 0 or a length that leaves room for sums in `Real`. `zero_means` is null if 0 is refused too.
template <std::floating_point Real>
void check_length(const char* name, double length, const char* zero_means);

template <std::floating_point Real>
void check_box(const std::array<double, 3>& box, std::size_t axes);

/// For members with radii, the cutoff is a factor and no length.
template <std::floating_point Real>
void check_list_options(const NeighborListOptions& options, std::size_t axes, bool is_sized);

} // namespace shoal::detail
