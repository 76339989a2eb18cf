#pragma once

// Many values of a type that has constructors of its own, on their way between tiles.

#include "snapshot/values.hpp"

#include <shoal/kernel/detail/tiles/bytes.hpp>

namespace shoal::detail {

/// Throws if values of the type could not be packed, or would mean nothing in another tile.
void require_packable(const TypeInfo& type);

void put_values(Bytes& bytes, const TypeInfo& type, std::size_t count, FunctionRef<const void*(std::size_t)> value_at);
/// Replaces values that exist.
void get_values(Unpacker& in, const TypeInfo& type, std::size_t count, FunctionRef<void*(std::size_t)> value_at);

} // namespace shoal::detail
