#pragma once

#include <shoal/kernel/parameter.hpp>

namespace shoal {

/// Visits only entities that have all of these, without reading them.
template <detail::Value... Components>
struct With {};

/// Visits only entities that have none of these.
template <detail::Value... Components>
struct Without {};

/// Visits only entities that gained their T since the system last ran. It turns on T's `added` ticks.
template <detail::Value T>
struct Added {};

/// Visits only entities whose T was added or changed since the system last ran. It turns on T's `changed` ticks.
template <detail::Value T>
struct Changed {};

/// Visits entities that are `SwitchedOff` too.
struct OnOrOff {};

namespace detail {

template <class Filter, bool SelectsRows>
struct FilterParameter : ParameterBase {
    static constexpr bool visits_rows = true;
    static constexpr bool detail_selects_rows = SelectsRows;

    static Filter fetch(NoCursor /*cursor*/, RowRange /*rows*/) noexcept { return {}; }
};

template <class Filter, Value T, Detect Kind>
struct TickFilterParameter : FilterParameter<Filter, true> {
    static constexpr bool detail_reads_ticks = true;

    static void declare(SystemAccess access) { access.detail_uses().add_tick_filter(component_info<T>(), Kind); }
};

} // namespace detail

template <detail::Value... Components>
struct Parameter<With<Components...>>
    : detail::FilterParameter<With<Components...>, (detail::Sparse<Components> || ...)> {

    static void declare(SystemAccess access) {
        (access.detail_uses().filter.required.push_back(&detail::component_info<Components>()), ...);
    }
};

template <detail::Value... Components>
struct Parameter<Without<Components...>>
    : detail::FilterParameter<Without<Components...>, (detail::Sparse<Components> || ...)> {

    static void declare(SystemAccess access) {
        (access.detail_uses().filter.excluded.push_back(&detail::component_info<Components>()), ...);
    }
};

template <detail::Value T>
struct Parameter<Added<T>> : detail::TickFilterParameter<Added<T>, T, Detect::added> {};

template <detail::Value T>
struct Parameter<Changed<T>> : detail::TickFilterParameter<Changed<T>, T, Detect::changed> {};

template <>
struct Parameter<OnOrOff> : detail::FilterParameter<OnOrOff, false> {
    static void declare(SystemAccess access) { access.detail_uses().filter.includes_off = true; }
};

} // namespace shoal
