#include "footprint.hpp"

#include <algorithm>

namespace shoal::detail {

Footprint::Footprint(const System& system, TypeRegistry& types) {
    const auto add_uses = [&](const Routine& routine) {
        for (const Use& use : routine.uses().list) {
            if (use.scope != Scope::own_state) {
                touches_.push_back({types.add(*use.type), use.scope, use.writes});
            }
        }
    };
    add_uses(*system.routine);
    for (const auto& condition : system.conditions) {
        add_uses(*condition);
    }
    for (const TypeInfo* type : system.routine->uses().filter.required) {
        // Rows that differ in a sparse component share blocks, and with them vectors and summaries.
        if (!type->is_sparse) {
            required_.push_back(types.add(*type));
        }
    }
    for (const TypeInfo* type : system.routine->uses().filter.excluded) {
        excluded_.push_back(types.add(*type));
    }
}

bool Footprint::shares_no_rows_with(const Footprint& other) const {
    return std::ranges::find_first_of(required_, other.excluded_) != required_.end() ||
           std::ranges::find_first_of(excluded_, other.required_) != excluded_.end();
}

Conflict Footprint::conflict_with(const Footprint& other) const {
    bool meets_on_row = false;
    for (const Touch& mine : touches_) {
        for (const Touch& theirs : other.touches_) {
            const bool same_data =
                mine.type == theirs.type && (mine.scope == Scope::message) == (theirs.scope == Scope::message);
            if (!same_data || (!mine.writes && !theirs.writes)) {
                continue;
            }
            if (mine.scope != Scope::row || theirs.scope != Scope::row) {
                return Conflict::across_rows;
            }
            meets_on_row = true;
        }
    }
    return meets_on_row && !shares_no_rows_with(other) ? Conflict::on_row : Conflict::none;
}

} // namespace shoal::detail
