#pragma once

#include <shoal/kernel/detail/storage/component_io.hpp>
#include <shoal/kernel/detail/storage/entity_table.hpp>

namespace shoal::detail {

/// Where one component's cells lie in all of a world's blocks. It holds for as long as the `memory_version` of the
/// directory does, however the entities move.
struct CellTable {
    /// Stands for the origin of a block that lacks the component. A real origin is even, and may be 0.
    static constexpr std::uintptr_t absent = 1;

    /// A tag counts as one field, as a whole value does.
    static constexpr std::size_t fields_of(const TypeInfo& type) noexcept {
        return type.fields.empty() ? 1 : type.fields.size();
    }

    /// By the block's number, and then by field. The address of a cell is `origin + place * size`.
    const std::uintptr_t* origins = nullptr;
    std::size_t block_count = 0;
    std::uint64_t memory_version = 0;
};

/// Brings `table` up to date, which costs nothing if it is. Returns the slots to use it with.
EntityTable::View refresh_cell_table(const Storage& storage, const TypeInfo& type, CellTable& table);
/// As `throw_missing`, from a handle's index and claimed place, so that a loop need keep no copy of the handle.
[[noreturn]] void throw_missing_at(const Storage& storage, std::size_t index, std::uint64_t claimed_place,
                                   const TypeInfo& type);

/// Reads the T in any entity's row, for as long as the world's structure stays the same. Reads of scattered entities
/// wait for memory, and the fewer instructions each takes, the more of them wait at once. It fits in registers.
template <Value T>
class CellReader {
public:
    CellReader() = default;
    CellReader(EntityTable::View slots, CellTable table) noexcept : slots_(slots), table_(table) {}

    [[nodiscard]] bool has(Entity entity) const noexcept {
        return slots_.has_slot(entity.index) && has_cells_at(slots_.claimed_place(entity));
    }

    /// Throws if the entity is dead, or its row has no T.
    [[nodiscard]] ReadOnly<T> load(const Storage& storage, Entity entity) const {
        const CellReader self = *this; // Before any branch, so that the caller's loop reads it only once.
        if (!self.slots_.has_slot(entity.index)) [[unlikely]] {
            throw_missing(storage, bits_of(entity), component_info<T>());
        }
        const std::uint64_t place = self.slots_.claimed_place(entity);
        if (!self.has_cells_at(place)) [[unlikely]] {
            throw_missing_at(storage, entity.index, place, component_info<T>());
        }
        return load_cells<T>(self.cells_at_place(place));
    }

    // A read waits for the entity's slot, and then for its cells. These prefetch each, and accept dead handles.
    void prefetch_slot(Entity entity) const noexcept { slots_.prefetch(entity.index); }
    void prefetch_cells(Entity entity) const noexcept {
        if (has(entity)) {
            fetch_cells<T>(cells_at_place(slots_.claimed_place(entity)));
        }
    }

private:
    static constexpr std::size_t fields = CellTable::fields_of(type_info_of<T>);

    [[nodiscard]] const std::uintptr_t* origins_of(std::uint64_t place) const noexcept {
        return table_.origins + (place / block_rows * fields);
    }
    [[nodiscard]] bool has_cells_at(std::uint64_t place) const noexcept {
        return place / block_rows < table_.block_count && *origins_of(place) != CellTable::absent;
    }
    /// Returns the function that `load_cells` takes.
    [[nodiscard]] auto cells_at_place(std::uint64_t place) const noexcept {
        return [place, origins = origins_of(place)]<class Cell>(std::type_identity<Cell>,
                                                                std::size_t field) -> const Cell& {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): an origin lies outside its block, where no pointer may.
            return *reinterpret_cast<const Cell*>(origins[field] + (place * sizeof(Cell)));
        };
    }

    EntityTable::View slots_;
    CellTable table_;
};

} // namespace shoal::detail
