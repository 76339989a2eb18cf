#pragma once

#include <shoal/kernel/parameter.hpp>
#include <shoal/kernel/world.hpp>

namespace shoal {

/// A system that takes the world runs alone.
template <>
struct Parameter<const World&> : ParameterBase {
    static void declare(SystemAccess access) { access.detail_uses().takes_world = true; }
    void attach(SystemContext context) noexcept { world_ = &context.world(); }
    [[nodiscard]] World& fetch(NoCursor /*cursor*/, RowRange /*rows*/) const noexcept { return *world_; }

private:
    World* world_ = nullptr;
};

template <>
struct Parameter<World&> : Parameter<const World&> {
    static constexpr bool writes = true;
    static constexpr bool detail_needs_schedule = true;
};

template <class W>
    requires std::same_as<W, World>
struct Parameter<W> : Parameter<const World&> {
    static_assert(sizeof(W) == 0, "a system would get a copy of the world: take `World&` or `const World&`");
};

} // namespace shoal
