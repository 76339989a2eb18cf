#include "option_checks.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/kernel/math.hpp>
#include <shoal/spatial/spatial_hash.hpp>
#include <shoal/spatial/transform.hpp>

#include <charconv>
#include <sstream>

namespace shoal::detail {
namespace {

/// Writes the fewest digits that identify the number.
std::string shortest_text(std::floating_point auto number) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

/// Writes a number as a float if it is one, so that 0.1F shows as 0.1.
std::string to_text(double number) {
    const bool is_float = std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) == number;
    return is_float ? shortest_text(static_cast<float>(number)) : shortest_text(number);
}

[[noreturn]] void throw_bad_option(const char* name, double value, const std::string& rule) {
    throw Error(name + (" is " + to_text(value)) + ": it must be " + rule);
}

} // namespace

void check_option(bool is_valid, const char* name, double value, const char* rule) {
    if (!is_valid) {
        throw_bad_option(name, value, rule);
    }
}

template <std::floating_point Real>
void check_length(const char* name, double length, const char* zero_means) {
    constexpr double shortest = std::numeric_limits<Real>::min();
    constexpr double longest = std::numeric_limits<Real>::max() / 8;
    if ((length >= shortest && length <= longest) || (length == 0 && zero_means != nullptr)) {
        return;
    }
    std::ostringstream rule;
    if (length > 0 && std::isfinite(length)) {
        rule << "from " << shortest << " to " << longest << " for coordinates of type "
             << (std::same_as<Real, float> ? "float" : "double");
    } else {
        rule << "positive and finite";
    }
    if (zero_means != nullptr) {
        rule << ", or 0 " << zero_means;
    }
    throw_bad_option(name, length, rule.str());
}

template <std::floating_point Real>
void check_box(const std::array<double, 3>& box, std::size_t axes) {
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
        constexpr std::array names{"the box's side along x", "the box's side along y", "the box's side along z"};
        check_length<Real>(names[axis], box[axis], "for an open axis");
        check_option(box[axis] == 0 || axis < axes, names[axis], box[axis], "0, since the points have two axes");
    }
}

void throw_bad_radius(double radius) { throw_bad_option("a lookup's radius or half size", radius, "at least 0"); }

template <class Real, std::size_t Dim>
[[gnu::noinline]] void check_odd_radius(const PointTable<Real, Dim>& table, std::optional<std::array<Real, Dim>> centre,
                                        Real radius) {
    if (!(radius >= 0)) {
        throw_bad_radius(radius);
    }
    if (radius >= std::numeric_limits<Real>::max() || (centre && !is_finite(*centre))) {
        return;
    }
    Triple sides{};
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        double low = centre ? (*centre)[axis] : unbounded;
        double high = centre ? (*centre)[axis] : -unbounded;
        for (std::uint32_t slot = 0; slot < table.slot_count(); ++slot) {
            low = std::fmin(low, table.point(slot)[axis]);
            high = std::fmax(high, table.point(slot)[axis]);
        }
        sides[axis] = std::clamp<double>(high - low, 0, table.half_box()[axis]);
    }
    if (!(math::hypot(sides[0], sides[1], sides[2]) <= radius)) {
        throw Error("a lookup's radius is " + shortest_text(radius) +
                    ", whose square overflows, and its members lie further apart than that: use larger units, or "
                    "an infinite radius to find them all");
    }
}

template void check_odd_radius(const PointTable<float, 2>&, std::optional<std::array<float, 2>>, float);
template void check_odd_radius(const PointTable<float, 3>&, std::optional<std::array<float, 3>>, float);
template void check_odd_radius(const PointTable<double, 2>&, std::optional<std::array<double, 2>>, double);
template void check_odd_radius(const PointTable<double, 3>&, std::optional<std::array<double, 3>>, double);

template <FloatOrDouble Real>
void throw_bad_corners(std::size_t axis, Real low, Real high) {
    throw Error("a lookup's box runs from " + shortest_text(low) + " down to " + shortest_text(high) + " along " +
                "xyz"[axis] + ": give the low corner first, and let the high one lie past the edge of a periodic box");
}

void throw_zero_axis() {
    throw Error(
        "can't turn a transform by an angle other than 0 about an axis of length 0: pass an axis that has a direction");
}

void throw_unpaired_corners(std::size_t lows, std::size_t highs) {
    throw Error("in_box_each was given " + std::to_string(lows) + " low corners and " + std::to_string(highs) +
                " high ones: give one of each for every box");
}

void throw_no_extents() {
    throw Error("this lookup is for objects with an extent, and these are points: declare the index with SizedBy<T>, "
                "or rebuild the hash with radii or half sizes");
}

void throw_rebuilt_in_visitor() {
    throw Error(
        "can't rebuild a spatial hash from a visitor of its own lookup: do it afterwards, or use a second hash");
}

void check_extent_count(std::size_t points, std::size_t extents) {
    if (points != extents) {
        throw Error("a spatial hash was given " + std::to_string(points) + " centres and " + std::to_string(extents) +
                    " extents: give one for each");
    }
}

template <std::floating_point Real>
void check_list_options(const NeighborListOptions& options, std::size_t axes, bool is_sized) {
    check_option(options.cutoff > 0 && std::isfinite(options.cutoff), "the cutoff", options.cutoff,
                 "positive and finite");
    check_option(options.skin >= 0 && std::isfinite(options.skin), "the skin", options.skin, "finite and at least 0");
    check_length<Real>("the cutoff plus the skin", options.cutoff + options.skin, nullptr);
    check_box<Real>(options.box, axes);
    for (const double side : options.box) {
        if (!is_sized && side > 0 && options.cutoff > side / 2) {
            throw_bad_option("the cutoff", options.cutoff,
                             "at most half the box, whose side is " + to_text(side) +
                                 ", or an entity would meet two images of another");
        }
    }
}

template void throw_bad_corners(std::size_t, float, float);
template void throw_bad_corners(std::size_t, double, double);
template void check_length<float>(const char*, double, const char*);
template void check_length<double>(const char*, double, const char*);
template void check_box<float>(const std::array<double, 3>&, std::size_t);
template void check_box<double>(const std::array<double, 3>&, std::size_t);
template void check_list_options<float>(const NeighborListOptions&, std::size_t, bool);
template void check_list_options<double>(const NeighborListOptions&, std::size_t, bool);

} // namespace shoal::detail
