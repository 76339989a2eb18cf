#include "footprint.hpp"

#include <algorithm>

namespace shoal::detail {

Footprint::Footprint(const System& system, TypeRegistry& types) {
    const auto add_uses = [&](const Routine& routine) {
        for (const Use& use : routine.uses().list) {
            if (use.scope != Scope::own_state) {
                touches_.push_back({types.add(*use.type), use.scope, use.writes, use.only_resource});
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

auto Footprint::find_clash(const Footprint& other, bool is_on_row) const -> std::optional<std::array<Touch, 2>> {
    for (const Touch& mine : touches_) {
        for (const Touch& theirs : other.touches_) {
            const bool same_data =
                mine.type == theirs.type && (mine.scope == Scope::message) == (theirs.scope == Scope::message);
            const bool meet_on_row =
                mine.scope == theirs.scope && (mine.scope == Scope::row || mine.scope == Scope::cell);
            if (same_data && (mine.writes || theirs.writes) && is_on_row == meet_on_row) {
                return std::array{mine, theirs};
            }
        }
    }
    return std::nullopt;
}

auto Footprint::clash_across_rows(const Footprint& other) const -> std::optional<std::array<Touch, 2>> {
    return find_clash(other, false);
}

Conflict Footprint::conflict_with(const Footprint& other) const {
    if (clash_across_rows(other)) {
        return Conflict::across_rows;
    }
    return find_clash(other, true) && !shares_no_rows_with(other) ? Conflict::on_row : Conflict::none;
}

std::string Footprint::Touch::in_words(const TypeRegistry& types) const {
    const std::string name = name_of(types[type]);
    const std::string verb = writes ? "writes " : "reads ";
    switch (scope) {
    case Scope::message:
        return (writes ? "sends " : "receives ") + name;
    case Scope::row:
        return verb + name + " on its rows";
    case Scope::cell:
        return verb + "the cells of " + name;
    case Scope::outside_rows:
        return verb + name + " before or after its rows, as an index or a sum does";
    default:
        return only_resource ? verb + "the resource " + name : verb + name + " of any entity";
    }
}

} // namespace shoal::detail
