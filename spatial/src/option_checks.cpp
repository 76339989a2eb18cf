#include "option_checks.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/spatial/neighbor_list.hpp>
#include <shoal/spatial/spatial_hash.hpp>

#include <sstream>

namespace shoal::detail {

void throw_bad_option(const char* name, double value, const std::string& rule) {
    std::ostringstream message;
    message << name << " is " << value << ": it must be " << rule;
    throw Error(message.str());
}

void check_option(bool is_valid, const char* name, double value, const char* rule) {
    if (!is_valid) {
        throw_bad_option(name, value, rule);
    }
}

void throw_bad_radius(double radius) { throw_bad_option("a lookup's radius or half size", radius, "at least 0"); }

void throw_bad_corners(std::size_t axis, double low, double high) {
    std::ostringstream message;
    message << "a lookup's box runs from " << low << " down to " << high << " along " << "xyz"[axis]
            << ": give the low corner first, and let the high one lie past the edge of a periodic box";
    throw Error(message.str());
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

SpatialOptions hash_options_for(const NeighborListOptions& options) {
    check_option(options.cutoff > 0 && std::isfinite(options.cutoff), "the cutoff", options.cutoff,
                 "positive and finite");
    check_option(options.skin >= 0 && std::isfinite(options.skin), "the skin", options.skin, "finite and at least 0");
    for (const double side : options.box) {
        if (side > 0 && options.cutoff > side / 2) {
            std::ostringstream rule;
            rule << "at most half the box, whose side is " << side << ", or an entity would meet two images of another";
            throw_bad_option("the cutoff", options.cutoff, rule.str());
        }
    }
    return {.cell_size = options.cutoff + options.skin, .box = options.box};
}

} // namespace shoal::detail
