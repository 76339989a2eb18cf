#pragma once

#include <shoal/kernel/detail/storage/component_io.hpp>

namespace shoal::detail {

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
            storage.throw_missing(entity, component_info<T>());
        }
        const std::uint64_t place = self.slots_.claimed_place(entity);
        if (!self.has_cells_at(place)) [[unlikely]] {
            storage.throw_missing_at(entity.index, place, component_info<T>());
        }
        return load_cells<T>(self.cells_at_place(place));
    }

    // A read waits for the entity's slot, and then for its cells. These take any handle.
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
    /// For `load_cells`.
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

/// For a caller that keeps no reader. Throws if the entity is dead or has no T.
template <Value T>
ReadOnly<T> load(const Storage& storage, Entity entity) {
    const TypeInfo& type = component_info<T>();
    if constexpr (Sparse<T>) {
        return load<T>(storage.require(entity, storage.types.find(type), type));
    } else {
        if (const CellTable* table = storage.cell_tables.at_hand(type, storage.entities.directory().memory_version()))
            [[likely]] {
            return CellReader<T>(storage.entities.view(), *table).load(storage, entity);
        }
        return load<T>(storage.require_to_read(entity, type));
    }
}

} // namespace shoal::detail
