#include <shoal/kernel/math.hpp>
#include <shoal/spatial/grid_diffusion.hpp>

#include <cmath>

namespace shoal::detail {

DiffusionScheme::DiffusionScheme(const GridShape& shape, double coefficient, double decay, double dt)
    : rate(coefficient * dt / (shape.options.spacing * shape.options.spacing)) {
    constexpr double most_substeps = 100'000;
    // At the limit of stability a checkerboard never fades. This also catches a rate that was rounded to just below it.
    constexpr double nearly_one = 1 - 0x1p-20;
    for (const double number : {coefficient, decay, dt}) {
        if (number < 0 || !std::isfinite(number)) {
            shape.refuse("can diffuse only with a coefficient, a decay and a dt that are finite and not negative");
        }
    }
    // The share of a cell that would leave it. Substeps keep that to a half, at which no pattern changes its sign.
    const double outflow = 2 * static_cast<double>(shape.dimensions) * rate;
    const double needed = outflow < nearly_one ? 1 : std::ceil(2 * outflow * nearly_one);
    if (needed > most_substeps) {
        shape.refuse(
            "would need over 100,000 substeps to diffuse stably for one step: shorten dt, or widen the spacing");
    }
    substeps = static_cast<std::size_t>(needed);
    // Next to 1, a float would round a slow decay away.
    constexpr double slowest_as_factor = 0.01;
    if (decay * dt < slowest_as_factor) {
        loss = -math::expm1(-decay * dt);
    } else {
        keep = math::exp(-decay * dt);
    }
}

} // namespace shoal::detail
