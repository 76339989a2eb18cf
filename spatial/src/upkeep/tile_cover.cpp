#include <shoal/spatial/detail/upkeep/tile_cover.hpp>

#include <shoal/kernel/error.hpp>

#include <sstream>

namespace shoal::detail {

void throw_beyond_cover(const Cover& cover, double radius) {
    std::ostringstream text;
    text << "a lookup goes beyond what this tile knows of the others, which is all within " << cover.reach
         << " of its entities, and would miss members. This one reaches " << radius
         << " from its centre: look around where the entity was when the system began, and raise the index's "
            "SpatialOptions::reach";
    throw Error(text.str());
}

void throw_whole_in_tile(const char* call) {
    throw Error(std::string(call) + " would show only one tile's members: have each entity look around itself, take a "
                                    "PairSum, or count with Reduce");
}

void require_pairs_covered(const Cover& cover, double cutoff, bool is_sized) {
    if (const double range = cutoff * (is_sized ? 2 * cover.largest_extent : 1);
        range > cover.reach + cover.largest_extent) {
        std::ostringstream text;
        text << "a law reaches " << range << ", and tiles share their members only within " << cover.reach
             << ": raise the index's SpatialOptions::reach";
        throw Error(text.str());
    }
}

} // namespace shoal::detail
