#pragma once

#include <shoal/kernel/parameter.hpp>

namespace shoal {

/// Visits only entities that have all of these, without reading them.
template <detail::Value... Components>
struct With {};

/// Visits only entities that have none of these.
template <detail::Value... Components>
struct Without {};

template <detail::Value... Components>
struct Parameter<With<Components...>> : ParameterBase {
    static constexpr bool visits_rows = true;

    static void declare(SystemAccess access) {
        (access.detail_uses().filter.required.push_back(&detail::component_info<Components>()), ...);
    }
    static With<Components...> fetch(NoCursor /*cursor*/, RowRange /*rows*/) noexcept { return {}; }
};

template <detail::Value... Components>
struct Parameter<Without<Components...>> : ParameterBase {
    static constexpr bool visits_rows = true;

    static void declare(SystemAccess access) {
        (access.detail_uses().filter.excluded.push_back(&detail::component_info<Components>()), ...);
    }
    static Without<Components...> fetch(NoCursor /*cursor*/, RowRange /*rows*/) noexcept { return {}; }
};

} // namespace shoal
