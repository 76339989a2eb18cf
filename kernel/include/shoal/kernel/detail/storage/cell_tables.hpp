#pragma once

#include <shoal/kernel/detail/storage/archetype_table.hpp>

#include <array>
#include <atomic>
#include <cstdint>

namespace shoal::detail {

/// Where one component's cells lie in all of a world's blocks. It holds for as long as the `memory_version` of the
/// directory does, however the entities move.
struct CellTable {
    /// The origin in a block that lacks the component. Real ones are even, and may be 0.
    static constexpr std::uintptr_t absent = 1;

    /// A tag counts as one field, as a whole value does.
    static constexpr std::size_t fields_of(const TypeInfo& type) noexcept {
        return type.fields.empty() ? 1 : type.fields.size();
    }

    /// By the block's number, and then by field. A cell lies as many cells past its origin as its place says.
    const std::uintptr_t* origins = nullptr;
    std::size_t block_count = 0;
};

/// The tables of the components that are read through handles, each made when it is asked for. Threads may call the
/// const functions at once.
class CellTables {
public:
    explicit CellTables(const ArchetypeTable& archetypes);
    CellTables(const CellTables&) = delete;
    CellTables& operator=(const CellTables&) = delete;
    ~CellTables();

    [[nodiscard]] CellTable table_of(TypeId component, const TypeInfo& type) const;

    /// For a reader with nowhere to keep a table. Null until `note_read` has been called often enough.
    [[nodiscard]] const CellTable* at_hand(const TypeInfo& type, std::uint64_t memory_version) const noexcept {
        const Shortcut& shortcut = shortcuts_[shortcut_of(type)];
        return shortcut.memory_version.load(std::memory_order_acquire) == memory_version && shortcut.type == &type
                   ? &shortcut.table
                   : nullptr;
    }
    /// Counts a read that found no table at hand, and makes one once such reads have cost about as much.
    void note_read(TypeId component, const TypeInfo& type) const noexcept;

    /// Frees them, once the memory's version has moved on.
    void clear() noexcept;

private:
    /// The first type to claim it keeps it until the version moves on.
    struct Shortcut {
        /// Written last. The rest may be read only by one who saw the present version here.
        std::atomic<std::uint64_t> memory_version;
        const TypeInfo* type;
        CellTable table;
    };
    struct Tables;

    static constexpr unsigned shortcut_bits = 6;
    static constexpr std::size_t shortcut_count = std::size_t{1} << shortcut_bits;

    static std::size_t shortcut_of(const TypeInfo& type) noexcept { return scatter_address(&type, shortcut_bits); }

    const ArchetypeTable& archetypes_;
    OwningPointer<Tables> tables_;
    mutable std::array<Shortcut, shortcut_count> shortcuts_{};
};

} // namespace shoal::detail
