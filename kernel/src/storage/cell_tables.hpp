#pragma once

#include "archetype_table.hpp"

#include <shoal/kernel/detail/storage/cell_reader.hpp>

#include <map>
#include <mutex>

namespace shoal::detail {

/// The `CellTable` of each component that a `Lookup` reads.
class CellTables {
public:
    explicit CellTables(const ArchetypeTable& archetypes) noexcept : archetypes_(archetypes) {}

    /// Makes the table, or brings it up to date. Threads may call it at once.
    [[nodiscard]] CellTable table_of(TypeId component, const TypeInfo& type) const;
    void clear() noexcept { by_component_.clear(); }

private:
    struct Table {
        std::vector<std::uintptr_t> origins;
        std::uint64_t memory_version = 0;
    };

    const ArchetypeTable& archetypes_;
    mutable std::mutex mutex_;
    mutable std::map<TypeId, Table> by_component_;
};

} // namespace shoal::detail
