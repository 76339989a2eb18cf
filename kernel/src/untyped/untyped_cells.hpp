#pragma once

// One entity's component as an `UntypedValue`.

#include "storage/storage.hpp"

#include <shoal/kernel/mut.hpp>
#include <shoal/kernel/untyped_value.hpp>

#include <functional>

namespace shoal::detail {

[[nodiscard]] UntypedValue read_untyped(const Storage& storage, Entity entity, const ComponentType& type);
/// The world must be frozen.
void modify_untyped(Storage& storage, Entity entity, const ComponentType& type,
                    const std::function<void(Mut<UntypedValue>)>& change);
[[nodiscard]] ChangeTicks untyped_ticks(const Storage& storage, Entity entity, const ComponentType& type,
                                        ChangeTick since);
void refuse_placeholder_fields(const UntypedValue& value);

} // namespace shoal::detail
