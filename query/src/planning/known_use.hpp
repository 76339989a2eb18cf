#pragma once

#include <shoal/query/query_names.hpp>

namespace shoal::detail {

/// Taking a relation for a component, or the reverse, would silently match nothing.
inline KnownUse use_in(const Storage& storage, TypeId type) {
    const bool is_relation = storage.relations.find(type) != nullptr || type == storage.child_of;
    const bool is_component = storage.has_as_component(type);
    if (is_component == is_relation) {
        return KnownUse::either;
    }
    return is_component ? KnownUse::component : KnownUse::relation;
}

} // namespace shoal::detail
