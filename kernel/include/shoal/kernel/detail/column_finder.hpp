#pragma once

#include <shoal/kernel/detail/component_io.hpp>

namespace shoal::detail {

/// Where one component lies in each archetype, for as long as the world's structure stays the same. Reads of scattered
/// entities wait for memory, and the fewer instructions each takes, the more of them wait at once.
class ColumnFinder {
    /// One entity's, for `load_cells`.
    struct Cells {
        const std::byte* block;
        std::size_t row;
        std::size_t first_offset;
        const Column* columns;

        template <class Cell>
        const Cell& operator()(std::type_identity<Cell> /*type*/, std::size_t field) const noexcept {
            return reinterpret_cast<const Cell*>(block + (field == 0 ? first_offset : columns[field].offset))[row];
        }
    };

public:
    /// Small enough to stay in registers.
    class View {
    public:
        /// Throws if the entity is dead, or its row has no T.
        template <Value T>
        [[nodiscard]] ReadOnly<T> load(const Storage& storage, Entity entity) const {
            const View self = *this; // Before any branch, so that the caller's loop reads it only once.
            if (!self.has(entity)) [[unlikely]] {
                storage.throw_missing(entity, component_info<T>());
            }
            return load_cells<T>(self.cells_of(entity));
        }

        // A read waits for the entity's slot, and then for its cells. These take any handle.
        void prefetch_slot(Entity entity) const noexcept { slots_.prefetch(entity.index); }
        template <Value T>
        void prefetch_cells(Entity entity) const noexcept {
            if (has(entity)) {
                fetch_cells<T>(cells_of(entity));
            }
        }

    private:
        friend ColumnFinder;

        [[nodiscard]] std::ptrdiff_t archetype_of(Entity entity) const noexcept {
            return static_cast<std::int32_t>(slots_.location_at(entity.index).archetype);
        }
        [[nodiscard]] bool has(Entity entity) const noexcept {
            return slots_.matches(entity) && blocks_[archetype_of(entity)] != nullptr;
        }
        [[nodiscard]] Cells cells_of(Entity entity) const noexcept {
            const std::ptrdiff_t archetype = archetype_of(entity);
            const std::size_t row = slots_.location_at(entity.index).row;
            return {blocks_[archetype][row / block_rows], row % block_rows, first_offsets_[archetype],
                    columns_[archetype]};
        }

        EntityTable::View slots_;
        // By archetype, from the -1 that a free slot has. `blocks_` is null where the component is absent.
        std::byte* const* const* blocks_ = nullptr;
        const std::size_t* first_offsets_ = nullptr;
        const Column* const* columns_ = nullptr;
    };

    void forget() noexcept { structure_version_ = 0; }

    [[nodiscard]] View view(const Storage& storage, TypeId component);

private:
    std::vector<std::byte* const*> blocks_;
    std::vector<std::size_t> first_offsets_;
    std::vector<const Column*> columns_;
    std::uint64_t structure_version_ = 0;
};

} // namespace shoal::detail
