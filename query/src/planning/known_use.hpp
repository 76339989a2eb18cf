#pragma once

// Tells whether a world uses a type as a component or as a relation.

#include <shoal/kernel/detail/views/type_view.hpp>
#include <shoal/query/query_names.hpp>

namespace shoal::detail {

/// Taking a relation for a component, or the reverse, would silently match nothing.
inline KnownUse use_in(TypeView types, const TypeInfo& type) {
    const bool is_relation = types.is_relation(type);
    const bool is_component = types.is_component(type);
    if (is_component == is_relation) {
        return KnownUse::either;
    }
    return is_component ? KnownUse::component : KnownUse::relation;
}

} // namespace shoal::detail
