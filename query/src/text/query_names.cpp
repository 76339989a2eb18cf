#include "planning/known_use.hpp"
#include "spelling.hpp"

#include <shoal/kernel/error.hpp>
#include <shoal/query/query_names.hpp>

namespace shoal {
namespace detail {
namespace {

/// flecs writes a dot between namespaces.
std::string with_colons(std::string_view name) {
    std::string spelled;
    for (const char letter : name) {
        spelled += letter == '.' ? std::string("::") : std::string(1, letter);
    }
    return spelled;
}

std::string without_namespaces(const std::string& name) {
    const std::size_t colons = name.rfind("::", name.find('<'));
    return colons == std::string::npos ? name : name.substr(colons + 2);
}

} // namespace
} // namespace detail

using detail::QueryName;

QueryNames::QueryNames() {
    add<ChildOf, SwitchedOff, IsResource>();
    names_.front().use = detail::KnownUse::relation;
}

QueryNames::QueryNames(const World& world) {
    const detail::TypeView types(detail::storage_of(world));
    for (const detail::TypeInfo* info : types.all()) {
        const ComponentType type(*info);
        names_.push_back({type.name(), type, detail::use_in(types, *info)});
    }
}

QueryNames& QueryNames::add(const ComponentType& type) {
    if (std::ranges::none_of(names_, [&](const QueryName& name) { return !name.nearness && name.type == type; })) {
        names_.push_back({type.name(), type});
    }
    return *this;
}

const QueryName& QueryNames::detail_find(std::string_view name) const {
    std::vector<const QueryName*> exact;
    std::vector<const QueryName*> in_a_namespace;
    const std::string spelled = detail::with_colons(name);
    for (const QueryName& known : names_) {
        if (known.text == name || known.text == spelled) {
            exact.push_back(&known);
        } else if (known.text.ends_with("::" + spelled)) {
            in_a_namespace.push_back(&known);
        }
    }
    const std::vector<const QueryName*>& found = exact.empty() ? in_a_namespace : exact;
    if (found.size() > 1) {
        throw Error(std::string(name) + " could be " + found[0]->text + " or " + found[1]->text +
                    ": write its namespace, or rename one");
    }
    if (found.empty()) {
        std::vector<std::string> known;
        std::ranges::transform(names_, std::back_inserter(known), detail::without_namespaces, &QueryName::text);
        throw Error("no component or relation is named " + std::string(name) + ": the nearest is " +
                    detail::nearest_spelling(detail::without_namespaces(spelled), known));
    }
    return *found.front();
}

} // namespace shoal
