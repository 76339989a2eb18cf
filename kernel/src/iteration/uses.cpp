#include <shoal/kernel/detail/iteration/uses.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

/// The total is a resource, and so would be one of the rows that go into the next total.
bool totals_own_rows(const Use& a, const Use& b) {
    const auto is_total = [](const Use& use) { return use.scope == Scope::outside_rows && use.writes; };
    return (is_total(a) && b.scope == Scope::row) || (is_total(b) && a.scope == Scope::row);
}

bool meet_only_on_resource(const Use& a, const Use& b) {
    return (a.only_resource && b.scope == Scope::row) || (b.only_resource && a.scope == Scope::row);
}

bool aliases(const Use& a, const Use& b, bool rows_skip_resources) {
    if (!same_type(*a.type, *b.type) || (a.refresh != nullptr && b.refresh != nullptr) ||
        (rows_skip_resources && meet_only_on_resource(a, b))) {
        return false;
    }
    for (const Scope separate : {Scope::message, Scope::own_state}) {
        if (a.scope == separate || b.scope == separate) {
            return a.scope == b.scope && a.writes == b.writes; // Two inboxes clash too, since reading empties one.
        }
    }
    // A row's ticks are read before it is marked.
    if ((a.only_ticks || b.only_ticks) &&
        (a.scope == b.scope || a.scope == Scope::outside_rows || b.scope == Scope::outside_rows)) {
        return false;
    }
    const bool take_turns = a.scope == Scope::outside_rows || b.scope == Scope::outside_rows;
    return take_turns ? (a.writes && b.writes) || totals_own_rows(a, b) : a.writes || b.writes;
}

const char* remedy_for(const Use& a, const Use& b) {
    if (totals_own_rows(a, b)) {
        return "give the total a type of its own";
    }
    if ((a.cells != nullptr || b.cells != nullptr) && a.scope != Scope::outside_rows &&
        b.scope != Scope::outside_rows) {
        return "take the field once, as one StencilOf if the body writes a cell and reads those around it";
    }
    if (meet_only_on_resource(a, b)) {
        return "the resource is one of the rows, so leave it out with Without<IsResource>";
    }
    if ((a.scope == Scope::row) != (b.scope == Scope::row)) {
        return "read other entities from a second component, send them messages, or split the system in two";
    }
    return "take it once, or split the system in two";
}

/// In a system whose rows take turns, says why an index would miss what earlier turns did. Empty if none would.
std::string stale_index_in(const Uses& uses) {
    for (const Use& read : uses.list) {
        const auto is_missed = [&](const Use& write) {
            return write.writes && same_type(*write.type, *read.type) &&
                   (write.scope == Scope::anywhere ||
                    (write.scope == Scope::row && read.indexed == Use::Indexed::once));
        };
        if (read.indexed == Use::Indexed::once && (uses.takes_commands || std::ranges::any_of(uses.list, is_missed))) {
            return "its SpatialIndex or neighbour list would not show what earlier turns did, by Commands or to " +
                   name_of(*read.type) + ": use an OccupancyGrid, or look around in a system before it";
        }
        if (read.indexed == Use::Indexed::after_each_turn && std::ranges::any_of(uses.list, is_missed)) {
            return "its OccupancyGrid would not show a write to another entity's " + name_of(*read.type) +
                   ": write a position only on the entity's own turn, and don't Carry what a Lookup writes";
        }
    }
    return {};
}

} // namespace

void Uses::add(const Use& use) { list.push_back(use); }

void Uses::add_row(const TypeInfo& type, RowUse use, bool required) {
    list.push_back({&type, Scope::row, use != RowUse::read});
    if (use != RowUse::read) {
        row_writes.push_back({&type, use});
    }
    if (!type.is_sparse || filter.walks_sparse_set) {
        filter.columns.push_back({&type, use == RowUse::write_some});
    }
    if (required) {
        filter.required.push_back(&type);
    }
}

void Uses::add_resource(const TypeInfo& type, bool writes) {
    list.push_back({.type = &type, .scope = Scope::anywhere, .writes = writes, .only_resource = true});
    is_serial = is_serial || writes;
}

void Uses::add_indexed(const TypeInfo& type, Use::Indexed how) {
    list.push_back({.type = &type, .scope = Scope::outside_rows, .writes = false, .indexed = how});
}

void Uses::add_ticks(const TypeInfo& type, Scope scope, Detect kinds) {
    keeps_state = true;
    reads_row_ticks = reads_row_ticks || scope == Scope::row;
    list.push_back({&type, scope, false, true});
    if (kinds != Detect::nothing) {
        detected.push_back({&type, kinds});
        if (scope == Scope::row) {
            filter.required.push_back(&type);
        }
    }
}

void Uses::add_tick_filter(const TypeInfo& type, Detect kind) {
    add_ticks(type, Scope::row, kind);
    filter.newer.push_back({&type, kind});
}

void check_parameters(const Uses& uses, std::string_view system) {
    const auto refuse = [&](const std::string& cause) {
        throw Error((system.empty() ? "the body of `each`" : "system \"" + std::string(system) + '"') + cause);
    };
    uses.filter.refuse_built_in_relation();
    const bool rows_skip_resources = std::ranges::any_of(
        uses.filter.excluded, [](const TypeInfo* type) { return same_type(*type, type_info_of<IsResource>); });
    for (std::size_t i = 0; i < uses.list.size(); ++i) {
        const Use& use = uses.list[i];
        for (const Use& earlier : std::span(uses.list).first(i)) {
            if (aliases(use, earlier, rows_skip_resources)) {
                refuse(" has two parameters that reach " + name_of(*use.type) +
                       ", and one writes it, so they could alias: " + remedy_for(use, earlier));
            }
        }
        if (uses.takes_world && !use.only_ticks && use.scope != Scope::message && use.scope != Scope::own_state) {
            refuse(" takes the World, which aliases its parameter for " + name_of(*use.type) +
                   ": reach that through the World");
        }
    }
    const auto contradiction =
        std::ranges::find_first_of(uses.filter.required, uses.filter.excluded,
                                   [](const TypeInfo* a, const TypeInfo* b) { return same_type(*a, *b); });
    if (contradiction != uses.filter.required.end()) {
        refuse(" both requires and excludes " + name_of(**contradiction) + ", so no row could match: drop one of them" +
               uses.note_on_filters);
    }
    if (uses.takes_parallel_loop && uses.advances_random) {
        refuse(" takes a Random that the threads of its ParallelFor could race on: take `const Random&`, and draw from "
               "`keyed(i)`");
    }
    if (uses.takes_turns && uses.takes_parallel_loop) {
        refuse(" takes InRandomOrder and a ParallelFor: run the loop in a system of its own");
    }
    if (const std::string cause = uses.takes_turns ? stale_index_in(uses) : ""; !cause.empty()) {
        refuse(" takes InRandomOrder, but " + cause);
    }
    if (uses.takes_world && uses.visits_rows) {
        refuse(" takes the World, which could move the rows that it visits: call World::each in its body");
    }
}

} // namespace shoal::detail
