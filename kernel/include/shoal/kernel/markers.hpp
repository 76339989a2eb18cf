#pragma once

// The built-in components and relations.

#include <shoal/kernel/traits.hpp>

namespace shoal {

/// Marks each resource's entity. Only the world makes one, so it serves in `With`, `Without` and `has` alone.
class IsResource {
    IsResource() noexcept {} // NOLINT(modernize-use-equals-default,modernize-use-equals-delete): nothing can call it.
};

/// While an entity has this tag, systems, indices and counts skip it, unless they name the tag or take `OnOrOff`.
struct SwitchedOff {};

/// Marks the entities of a tree that `World::make_prefab` has switched off.
struct Prefab {
    /// It was off before, and so are its clones.
    bool was_off = false;
};

/// A relation from a child to its parent. It is exclusive and acyclic, and children die with their parent.
struct ChildOf {};

} // namespace shoal
