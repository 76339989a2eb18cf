#pragma once

#include <cstdint>

namespace shoal {

/// What becomes of a link's source when its target is despawned. The link itself always goes.
enum class OnTargetDeath : std::uint8_t { unlink, despawn_source };

/// The defaults are those of a relation that was never declared.
struct RelationRules {
    /// A source has at most one target, and a new link replaces the old.
    bool exclusive = false;
    /// A link that would close a loop of this relation is refused.
    bool acyclic = false;
    OnTargetDeath on_target_death = OnTargetDeath::unlink;

    friend bool operator==(const RelationRules&, const RelationRules&) = default;
};

} // namespace shoal
