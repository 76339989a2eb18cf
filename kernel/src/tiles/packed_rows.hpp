#pragma once

// Entities taken out of one tile in bulk, column by column, and appended to another. No hook hears of it, since they
// neither die nor are born.

#include "storage/storage.hpp"

#include <shoal/kernel/detail/tiles/bytes.hpp>

#include <map>
#include <mutex>
#include <string>

namespace shoal::detail {

/// Ranks know types by their names. Threads may use it at once.
class TypeNames {
public:
    /// Throws if values of the type can't go from one tile to another.
    [[nodiscard]] std::string_view name(const TypeInfo& type);
    [[nodiscard]] const TypeInfo& find(const Storage& storage, std::string_view name);

private:
    std::mutex lock_;
    std::map<const TypeInfo*, std::string> names_;
    std::map<std::string, const TypeInfo*, std::less<>> types_;
};

/// Packs their keys, values and ticks, and the `ChildOf` links between them.
void pack_rows(const Storage& storage, std::span<const Entity> entities, TypeNames& names, Bytes& out);

/// Returns their new handles, in the order in which they were packed. Without `keeps_ticks`, all count as added now.
std::vector<Entity> append_rows(Storage& tile, Unpacker& in, TypeNames& names, bool keeps_ticks);

void link_child(Storage& tile, Entity child, Entity parent);

void remove_rows(Storage& tile, std::span<const Entity> entities, const LoopRunner& runner);

/// Packs one of a trivial component's columns. All these rows have the component.
void pack_column(const Storage& storage, std::span<const Location> rows, TypeId component, std::size_t field,
                 Bytes& out);
/// Fills `count` cells of a trivial column, from the row `first` on.
void unpack_column(const Archetype& archetype, std::size_t column, std::size_t first, std::size_t count, Unpacker& in);

} // namespace shoal::detail
