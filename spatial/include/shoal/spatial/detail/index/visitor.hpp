#pragma once

// The convention by which a visitor stops a lookup or a query.

#include <type_traits>

namespace shoal::detail {

/// Calls a visitor that returns nothing, or false to stop. Returns whether to go on.
template <class Visitor, class... Args>
bool visit_and_continue(Visitor&& visitor, const Args&... args) {
    if constexpr (std::is_void_v<std::invoke_result_t<Visitor&, const Args&...>>) {
        visitor(args...);
        return true;
    } else {
        return visitor(args...);
    }
}

} // namespace shoal::detail
