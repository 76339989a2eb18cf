#pragma once

// The hashes of single values. They are the same on every processor.

#include "storage.hpp"

namespace shoal::detail {

/// Of a component's values in some rows of one block, from `first` on. They leave out the entity and the type.
void hash_cells(ComponentRef first, const TypeInfo& type, std::span<std::uint64_t> hashes);
/// The same for a value that lies whole, as a link's does.
[[nodiscard]] std::uint64_t hash_whole(const TypeInfo& type, const void* value);
[[nodiscard]] std::uint64_t hash_part(const Schema& schema, const void* value);

/// Each type's share of the world's hash, by its id, and then the share of the handles.
[[nodiscard]] std::vector<std::uint64_t> hash_shares(const Storage& storage, const LoopRunner& runner);

} // namespace shoal::detail
