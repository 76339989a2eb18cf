#include "option_checks.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/point_table.hpp>
#include <shoal/spatial/neighbor_list.hpp>

#include <sstream>

namespace shoal::detail {
namespace {

[[noreturn]] void throw_bad_option(const char* name, double value, const std::string& rule) {
    std::ostringstream message;
    message << name << " is " << value << ": it must be " << rule;
    throw Error(message.str());
}

} // namespace

void check_option(bool is_valid, const char* name, double value, const char* rule) {
    if (!is_valid) {
        throw_bad_option(name, value, rule);
    }
}

void throw_bad_radius(double radius) { throw_bad_option("a lookup's radius", radius, "at least 0"); }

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
