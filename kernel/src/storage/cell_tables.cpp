#include "cell_tables.hpp"

namespace shoal::detail {
namespace {

void enter_blocks(const Archetype& archetype, TypeId component, const TypeInfo& type,
                  std::span<std::uintptr_t> origins) noexcept {
    const std::size_t fields = CellTable::fields_of(type);
    for (std::size_t field = 0; archetype.has(component) && field < fields; ++field) {
        const Column column = type.is_tag ? Column{} : archetype.columns()[archetype.first_column(component) + field];
        for (std::size_t row = 0; row < archetype.capacity(); row += block_rows) {
            const auto place = static_cast<std::size_t>(archetype.place_of(row));
            origins[(place / block_rows * fields) + field] =
                reinterpret_cast<std::uintptr_t>(archetype.cell(column, row)) - (place * column.size);
        }
    }
}

} // namespace

CellTable CellTables::table_of(TypeId component, const TypeInfo& type) const {
    const BlockDirectory& directory = archetypes_.directory();
    const std::uint64_t now = directory.memory_version();
    if (component == not_found || type.is_sparse) {
        return {};
    }
    const std::scoped_lock lock(mutex_);
    auto& [origins, version] = by_component_[component];
    const bool is_in_journal = now - version <= BlockDirectory::journal_size;
    if (!is_in_journal) {
        origins.clear();
    }
    const std::size_t blocks = directory.place_count() / block_rows;
    origins.resize(version != now ? blocks * CellTable::fields_of(type) : origins.size(), CellTable::absent);
    for (auto seen = version; is_in_journal && seen != now; ++seen) {
        enter_blocks(archetypes_[directory.changed_after(seen)], component, type, origins);
    }
    // Not just those in storage order, since an archetype may have its memory before its first row.
    for (std::uint32_t index = 0; !is_in_journal && index < archetypes_.size(); ++index) {
        enter_blocks(archetypes_[index], component, type, origins);
    }
    version = now;
    return {origins.data(), origins.size() / CellTable::fields_of(type), now};
}

} // namespace shoal::detail
