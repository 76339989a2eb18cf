#pragma once

#include <shoal/kernel/resource.hpp>
#include <shoal/spatial/grid_field.hpp>

namespace shoal::detail {

template <class T>
inline constexpr bool is_grid_field = false;
template <class T, std::size_t Dim, int Reach>
inline constexpr bool is_grid_field<GridField<T, Dim, Reach>> = true;

/// A `GridField`, const or not.
template <class F>
concept AnyGridField = is_grid_field<std::remove_const_t<F>>;

/// The world's field for one run of a system. Unless it is const, it is marked as changed.
template <AnyGridField F>
F& field_for_run(SystemContext context) {
    const ResourceRef resource = require_resource<std::remove_const_t<F>>(context);
    F& field = whole_resource<std::remove_const_t<F>>(resource);
    FieldAccess::shape_of(field).require_cells();
    FieldAccess::columns_of(field).require_memory();
    if constexpr (!std::is_const_v<F>) {
        mark_changed(*context.detail_state().storage, resource.component, resource.type);
    }
    return field;
}

} // namespace shoal::detail
