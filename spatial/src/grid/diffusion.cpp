#include <shoal/spatial/grid_diffusion.hpp>

#include <cmath>

namespace shoal::detail {

DiffusionScheme::DiffusionScheme(const GridShape& shape, double coefficient, double decay, double dt)
    : rate_in_step_(coefficient * dt / (shape.options.spacing * shape.options.spacing)), decay_in_step_(decay * dt) {
    constexpr double most_substeps = 100'000;
    // A rate that is meant to lie on the limit, and was rounded to a float, still takes one step.
    constexpr double tolerance = 1 - 0x1p-22;
    for (const double number : {coefficient, decay, dt}) {
        if (number < 0 || !std::isfinite(number)) {
            shape.refuse("can diffuse only with a coefficient, a decay and a dt that are finite and not negative");
        }
    }
    const double needed = std::ceil(2 * static_cast<double>(shape.dimensions) * rate_in_step_ * tolerance);
    if (needed > most_substeps) {
        shape.refuse(
            "would need over 100,000 substeps to diffuse stably for one step: shorten dt, or widen the spacing");
    }
    substeps = std::max<std::size_t>(1, static_cast<std::size_t>(needed));
}

void DiffusionScheme::set_substeps(std::size_t count) noexcept {
    substeps = count;
    rate = rate_in_step_ / static_cast<double>(count);
    keep = std::exp(-decay_in_step_ / static_cast<double>(count));
}

} // namespace shoal::detail
