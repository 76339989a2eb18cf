#pragma once

#include <shoal/kernel/parameter.hpp>

namespace shoal::detail {

/// A parameter that keeps something between steps, in its system's record in the world.
struct StatefulParameter : ParameterBase {
    static constexpr bool detail_needs_schedule = true;

    static void declare(SystemAccess access) { access.detail_uses().keeps_state = true; }
};

} // namespace shoal::detail
