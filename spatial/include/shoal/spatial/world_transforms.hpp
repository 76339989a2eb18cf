#pragma once

// The world transforms of nested entities.

#include <shoal/spatial/detail/index/members.hpp>
#include <shoal/spatial/detail/upkeep/cores.hpp>
#include <shoal/spatial/detail/upkeep/held_parameter.hpp>

namespace shoal {

/// Where each entity that has a `LocalTransform` is in the world. Insert it as a resource, and take it by const
/// reference in a body: it then shows the world as it was when that body began.
template <class Real, std::size_t Dim>
    requires detail::Space<Real, Dim>
class WorldTransforms {
    using Transform = LocalTransform<Real, Dim>;

public:
    WorldTransforms()
        : core_({.filter = detail::member_filter(detail::TypeList<Transform>{}, detail::TypeList<OnOrOff>{}),
                 .position = &detail::component_info<Transform>(),
                 .is_nested = true}) {}

    /// The transform that would put the entity in the same place with no parent. Throws if it has none of its own.
    [[nodiscard]] Transform of(Entity entity) const {
        holds_.require("WorldTransforms");
        return core_.world_transform(entity);
    }

    [[nodiscard]] UpkeepCounts upkeep() const noexcept { return core_.counts(); }

    /// It is a cache, and no part of a world's hash or snapshot.
    friend void shoal_serialize(Archive& /*archive*/, WorldTransforms& /*transforms*/) {}

private:
    friend detail::CoreAccess;

    [[nodiscard]] detail::TransformCore<Real, Dim>& core() noexcept { return core_; }
    [[nodiscard]] detail::HoldCount& holds() noexcept { return holds_; }

    detail::TransformCore<Real, Dim> core_;
    detail::HoldCount holds_;
};

template <class Real, std::size_t Dim>
struct Parameter<const WorldTransforms<Real, Dim>&>
    : detail::HeldParameter<WorldTransforms<Real, Dim>, detail::TypeList<LocalTransform<Real, Dim>>> {};

template <class Real, std::size_t Dim>
struct Parameter<WorldTransforms<Real, Dim>> : Parameter<const WorldTransforms<Real, Dim>&> {
    static_assert(sizeof(Real) == 0, "a system can't copy or change WorldTransforms: take it by const reference");
};

} // namespace shoal
