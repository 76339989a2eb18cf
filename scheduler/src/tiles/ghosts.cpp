#include "ghosts.hpp"

#include "member_blocks.hpp"
#include "migration.hpp"

#include <cmath>

namespace shoal::detail {

std::vector<const TypeInfo*> ghost_types(const GhostRules& rules, std::size_t set) {
    std::vector<const TypeInfo*> types{rules.position};
    std::ranges::for_each(rules.sets[set].reads, [&](const TypeInfo* type) { add_once(types, *type); });
    return types;
}

void check_source(const TypeInfo& type, const GhostRules& rules, const TileGrid& grid) {
    const auto refuse = [&type](const std::string& cause) {
        throw Error("tiles can't use " + name_of(type) + ", " + cause);
    };
    if (rules.reach == 0) {
        refuse("since they don't know how far its lookups go: give its SpatialOptions a reach");
    }
    for (std::size_t set = 0; set < rules.sets.size(); ++set) {
        for (const TypeInfo* read : ghost_types(rules, set)) {
            read->is_sparse ? refuse("which reads the sparse component " + name_of(*read) + ": store that in rows")
                            : void();
        }
    }
    const TileGrid::Shape& shape = grid.shape();
    for (std::size_t axis = 0; axis < rules.box.size(); ++axis) {
        if (grid.is_split(axis) && axis >= rules.dimensions) {
            refuse("which has two dimensions, since they are cut along z: give counts for x and y only");
        }
        if (const double side = rules.box[axis];
            grid.is_split(axis) && side != 0 &&
            (!shape.wraps(axis) || std::abs(side - shape.length[axis]) > 1e-6 * side)) {
            refuse("whose periodic box is not theirs: give all indices, lists and fields one box, in populate");
        }
    }
}

GhostExchange::GhostExchange(TileSet& set, std::span<const TypeInfo* const> sources, double slack)
    : set_(set), post_(set) {
    for (const TypeInfo* type : sources) {
        const Source& source = sources_.emplace_back(examine(*type));
        // A list must be built again after a migration, so it asks for one only when it is built anyway.
        const double scale = source.is_list() && source.rules.extent != nullptr ? 2 * source.state->largest_extent : 1;
        slack = std::min(slack, source.is_fresh ? source.state->reach * scale / 4 : unlimited);
        slack = source.has_drifted ? 0 : slack;
    }
    if (slack == unlimited) {
        std::ranges::for_each(sources_, [](const Source& source) { ++source.state->uses; });
        return;
    }
    double overhang = greatest_overhang(set);
    const bool migrates = overhang > slack;
    if (migrates) {
        migrate(set);
        overhang = greatest_overhang(set);
    }
    for (Source& source : sources_) {
        source.is_fresh = source.is_fresh || migrates;
        source.is_fresh ? size_ghosts(source, overhang) : void();
        ++source.state->uses;
    }
}

void GhostExchange::send() {
    double furthest = 0;
    for (const Source& source : sources_) {
        furthest = std::max(furthest, (source.state->width + source.state->overhang) * (1 + 1e-9));
    }
    post_.start_near(furthest, [this] {
        set_.for_each(true, [this](Tile& tile) {
            for (std::size_t source = 0; source < sources_.size() && !tile.is_stand_in(); ++source) {
                for (std::size_t set = 0; set < sources_[source].rules.sets.size(); ++set) {
                    sources_[source].is_fresh ? choose(tile, sources_[source], set) : void();
                    pack(tile, source, set);
                }
            }
        });
    });
}

} // namespace shoal::detail
