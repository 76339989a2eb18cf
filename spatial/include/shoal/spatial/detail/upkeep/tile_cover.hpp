#pragma once

// In a tile, an index has all members only within some box. A lookup that leaves it would miss some, and is refused.

#include <shoal/kernel/detail/tiles/tiling.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace shoal::detail {

[[noreturn]] void throw_beyond_cover(const Cover& cover, double radius);
/// `call` is one whose answer concerns all members.
[[noreturn]] void throw_whole_in_tile(const char* call);

/// `half_sizes` are those of a box around the centre. A centre that is not finite finds nothing, and passes.
template <class Real, std::size_t Dim>
[[gnu::noinline]] void require_covered(const Cover& cover, std::array<Real, Dim> centre,
                                       std::array<Real, Dim> half_sizes) {
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        double offset = centre[axis] - cover.centre[axis];
        if (const double period = cover.period[axis]; period != 0 && std::abs(offset) > period / 2) {
            offset = std::remainder(offset, period);
        }
        if ((offset + half_sizes[axis] > cover.above[axis] || half_sizes[axis] - offset > cover.below[axis]) &&
            std::ranges::all_of(centre, [](Real x) { return std::isfinite(x); })) {
            throw_beyond_cover(cover, half_sizes[axis]);
        }
    }
}

/// For a sum over an index's pairs. With `is_sized`, the cutoff is a factor on the sum of two radii.
void require_pairs_covered(const Cover& cover, double cutoff, bool is_sized);

/// The sides that an index or a list of this precision really wraps at.
template <class Real>
[[nodiscard]] Coordinates3 rounded_box(Coordinates3 box) noexcept {
    for (double& side : box) {
        side = static_cast<Real>(side);
    }
    return box;
}

} // namespace shoal::detail
