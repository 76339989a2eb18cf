#pragma once

#include <shoal/kernel/detail/component_io.hpp>

namespace shoal::detail {

/// Where one component lies in each archetype, for as long as the world's structure stays the same. Reads of scattered
/// entities wait for memory, and the fewer instructions each takes, the more of them wait at once.
class ColumnFinder {
public:
    struct Home {
        /// Null if the archetype lacks the component.
        const Archetype::Block* blocks = nullptr;
        const Column* columns = nullptr;
    };

    /// Small enough to stay in registers.
    class View {
    public:
        /// Throws if the entity is dead, or its row has no T.
        template <Value T>
        [[nodiscard]] ReadOnly<T> load(const Storage& storage, Entity entity) const {
            const Location* location = slots_.find_unless_free(entity);
            const Home* home = location != nullptr ? &homes_[location->archetype + 1U] : homes_;
            if (location == nullptr || home->blocks == nullptr) [[unlikely]] {
                storage.throw_missing(entity, component_info<T>());
            }
            const std::byte* block = home->blocks[location->row / block_rows].columns;
            return load_cells<T>([&]<class Cell>(std::type_identity<Cell>, std::size_t field) -> const Cell& {
                return reinterpret_cast<const Cell*>(block + home->columns[field].offset)[location->row % block_rows];
            });
        }

    private:
        friend ColumnFinder;

        EntityTable::View slots_;
        const Home* homes_ = nullptr;
    };

    void forget() noexcept { structure_version_ = 0; }

    [[nodiscard]] View view(const Storage& storage, TypeId component) {
        if (structure_version_ != storage.structure_version()) {
            homes_.assign(storage.archetypes.size() + 1, {});
            for (const Archetype* archetype : storage.archetypes.in_storage_order()) {
                if (archetype->has(component)) {
                    homes_[archetype->index() + 1] = {archetype->blocks(),
                                                      archetype->columns().data() + archetype->first_column(component)};
                }
            }
            structure_version_ = storage.structure_version();
        }
        View view;
        view.slots_ = storage.entities.view();
        view.homes_ = homes_.data();
        return view;
    }

private:
    /// One place up, so that a free slot's `not_found` wraps around to an empty one.
    std::vector<Home> homes_;
    std::uint64_t structure_version_ = 0;
};

} // namespace shoal::detail
