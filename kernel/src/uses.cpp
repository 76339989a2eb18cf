#include <shoal/kernel/detail/uses.hpp>
#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

bool aliases(const Use& a, const Use& b) {
    // One body's parameters are instantiated together, so a type has one description among them.
    if (a.type != b.type) {
        return false;
    }
    for (const Scope separate : {Scope::message, Scope::own_state}) {
        if (a.scope == separate || b.scope == separate) {
            return a.scope == b.scope && a.writes == b.writes; // Even an inbox: reading empties it.
        }
    }
    const bool take_turns = a.scope == Scope::outside_rows || b.scope == Scope::outside_rows;
    return take_turns ? a.writes && b.writes : a.writes || b.writes;
}

const char* remedy_for(const Use& a, const Use& b) {
    if ((a.scope == Scope::row) != (b.scope == Scope::row)) {
        return "read other entities from a second component, send them messages, or split the system in two";
    }
    return "take it once";
}

} // namespace

void Uses::add_row(const TypeInfo& type, bool writes, bool required) {
    list.push_back({&type, Scope::row, writes});
    filter.columns.push_back(&type);
    if (required) {
        filter.required.push_back(&type);
    }
}

void refuse_aliases(const Uses& uses, std::string_view system) {
    const auto refuse = [&](const std::string& cause) {
        throw Error((system.empty() ? "the body of `each`" : "system \"" + std::string(system) + '"') + cause);
    };
    for (std::size_t i = 0; i < uses.list.size(); ++i) {
        const Use& use = uses.list[i];
        for (const Use& earlier : std::span(uses.list).first(i)) {
            if (aliases(use, earlier)) {
                refuse(" has two parameters that reach " + name_of(*use.type) +
                       ", and one writes it, so they could alias: " + remedy_for(use, earlier));
            }
        }
        if (uses.takes_world && use.scope != Scope::message && use.scope != Scope::own_state) {
            refuse(" takes the World, which aliases its parameter for " + name_of(*use.type) +
                   ": reach that through the World");
        }
    }
    if (uses.takes_world && uses.visits_rows) {
        refuse(" takes the World, which could move the rows that it visits: call World::each in its body");
    }
}

} // namespace shoal::detail
