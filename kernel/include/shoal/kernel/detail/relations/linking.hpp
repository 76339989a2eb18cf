#pragma once

// The immediate operations on relations. Each bundle has one type, which names the relation.

#include <shoal/kernel/detail/storage/storage.hpp>

#include <vector>

namespace shoal::detail {

void declare_relation(Storage& storage, const TypeInfo& relation, const RelationRules& rules);
/// Moves from `payload`.
void relate(Storage& storage, Entity source, Entity target, const Bundle& relation, void* payload);
void unrelate(Storage& storage, Entity source, Entity target, const Bundle& relation);

/// Null if there is no such link, as with a dead entity.
[[nodiscard]] const void* find_payload(const Storage& storage, Entity source, Entity target, const TypeInfo& relation);
/// Throws if there is no such link.
[[nodiscard]] const void* require_payload(const Storage& storage, Entity source, Entity target,
                                          const TypeInfo& relation);
/// The far ends of the links that have `entity` at `end`, oldest first. Throws if it is dead.
[[nodiscard]] std::vector<Entity> linked(const Storage& storage, Entity entity, LinkEnd end, const TypeInfo& relation);

} // namespace shoal::detail
