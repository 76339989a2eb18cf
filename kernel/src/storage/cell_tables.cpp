#include <shoal/kernel/detail/storage/cell_tables.hpp>

#include <map>
#include <mutex>

namespace shoal::detail {
namespace {

/// What it costs to make even the smallest table.
constexpr std::size_t least_reads = 16;

void enter_blocks(const Archetype& archetype, TypeId component, const TypeInfo& type,
                  std::span<std::uintptr_t> origins) noexcept {
    const std::size_t fields = CellTable::fields_of(type);
    for (std::size_t field = 0; field < fields; ++field) {
        const Column column = type.is_tag ? Column{} : archetype.columns()[archetype.first_column(component) + field];
        for (std::size_t row = 0; row < archetype.capacity(); row += block_rows) {
            const auto place = static_cast<std::size_t>(archetype.place_of(row));
            origins[(place / block_rows * fields) + field] =
                reinterpret_cast<std::uintptr_t>(archetype.cell(column, row)) - (place * column.size);
        }
    }
}

} // namespace

class OwnedCellTable {
public:
    CellTable up_to_date(const ArchetypeTable& archetypes, TypeId component, const TypeInfo& type) {
        const BlockDirectory& directory = archetypes.directory();
        if (memory_version_ != directory.memory_version()) {
            origins_.assign(directory.place_count() / block_rows * CellTable::fields_of(type), CellTable::absent);
            // Not just those in storage order: one may have its memory before its first row.
            for (std::uint32_t index = 0; index < archetypes.size(); ++index) {
                if (archetypes[index].has(component)) {
                    enter_blocks(archetypes[index], component, type, origins_);
                }
            }
            memory_version_ = directory.memory_version();
        }
        return {origins_.data(), origins_.size() / CellTable::fields_of(type)};
    }

private:
    std::vector<std::uintptr_t> origins_;
    std::uint64_t memory_version_ = 0;
};

struct CellTables::Tables {
    std::mutex mutex;
    std::map<TypeId, OwnedCellTable> by_component;
    /// By shortcut. Threads may lose each other's counts, which only delays a table.
    std::array<std::atomic<std::size_t>, shortcut_count> reads{};
};

CellTables::CellTables(const ArchetypeTable& archetypes) : archetypes_(archetypes), tables_(make_owned<Tables>()) {}
CellTables::~CellTables() = default;

CellTable CellTables::table_of(TypeId component, const TypeInfo& type) const {
    if (component == not_found || type.is_sparse) {
        return {};
    }
    const std::scoped_lock lock(tables_->mutex);
    return tables_->by_component[component].up_to_date(archetypes_, component, type);
}

void CellTables::note_read(TypeId component, const TypeInfo& type) const noexcept {
    const BlockDirectory& directory = archetypes_.directory();
    Shortcut& shortcut = shortcuts_[shortcut_of(type)];
    const auto is_claimed = [&] {
        return shortcut.memory_version.load(std::memory_order_relaxed) == directory.memory_version();
    };
    if (is_claimed()) {
        return;
    }
    std::atomic<std::size_t>& reads = tables_->reads[shortcut_of(type)];
    const std::size_t count = reads.load(std::memory_order_relaxed) + 1;
    const bool is_due = count > least_reads + archetypes_.size() + (directory.place_count() / block_rows);
    reads.store(is_due ? 0 : count, std::memory_order_relaxed);
    if (!is_due) {
        return;
    }
    try {
        const CellTable table = table_of(component, type);
        if (const std::scoped_lock lock(tables_->mutex); !is_claimed()) {
            shortcut.type = &type;
            shortcut.table = table;
            shortcut.memory_version.store(directory.memory_version(), std::memory_order_release);
        }
    } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): reads do without the table.
    }
}

void CellTables::clear() noexcept { tables_->by_component.clear(); }

} // namespace shoal::detail
