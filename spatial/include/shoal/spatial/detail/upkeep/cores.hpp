#pragma once

// The untyped cores of `SpatialIndex` and `WorldTransforms`. All that keeps them in step with a world is compiled into
// the library, for float and double in two and three dimensions. Only what lookups read is defined here.

#include <shoal/kernel/archive.hpp>
#include <shoal/kernel/detail/iteration/match.hpp>
#include <shoal/spatial/detail/index/indirect.hpp>
#include <shoal/spatial/detail/index/point_table.hpp>
#include <shoal/spatial/transform.hpp>
#include <shoal/spatial/upkeep.hpp>

#include <cstring>
#include <vector>

namespace shoal::detail {

/// An index's declaration, without its types.
struct MemberRules {
    RowFilter filter;
    /// This is a `LocalTransform` if `is_nested`.
    const TypeInfo* position = nullptr;
    bool is_nested = false;
    const TypeInfo* extent = nullptr;
    std::vector<const TypeInfo*> carried{}; // NOLINT(readability-redundant-member-init): it may be left out.
};

/// Handles differ from tile to tile, so there it is ids that break ties.
[[nodiscard]] std::uint64_t rank_in_tile(const Storage& tile, Entity entity) noexcept;

/// What an index's lookups read.
template <class Real, std::size_t Dim>
struct IndexContents {
    /// Reads the copy of a carried component, whose columns start at `first_column`.
    template <Value T>
    [[nodiscard]] T carried(std::size_t first_column, std::uint32_t slot) const noexcept {
        auto value = blank<T>();
        const auto load_cell = [&]<class Cell>(Cell& cell, std::size_t field) {
            std::memcpy(static_cast<void*>(&cell), &carried_cells[first_column + field][slot * sizeof(Cell)],
                        sizeof(Cell));
        };
        if constexpr (Split<T>) {
            visit_fields<T>(value, load_cell);
        } else {
            load_cell(value, 0);
        }
        return value;
    }

    PointTable<Real, Dim> table;
    /// The entity in each slot, which is null if the slot was erased.
    Buffer<Entity> occupants;
    /// One column for each field of the carried components, or for each whole value, in the order of the slots.
    std::vector<Buffer<std::byte>> carried_cells;
    /// That of the last update, which comes before any lookup.
    const Storage* world = nullptr;
};

template <class Real, std::size_t Dim>
class IndexCore {
public:
    IndexCore(const SpatialOptions& options, const MemberRules& rules);

    void update(const Storage& storage, const LoopRunner& runner);
    [[nodiscard]] const IndexContents<Real, Dim>& contents() const noexcept { return *builder_; }
    [[nodiscard]] std::size_t left_out() const noexcept;
    [[nodiscard]] UpkeepCounts counts() const noexcept;
    [[nodiscard]] std::vector<Entity> members_below(Entity entity) const;
    void serialize(Archive& archive);

private:
    /// It points to an `IndexBuilder`, which derives from the contents.
    Indirect<IndexContents<Real, Dim>> builder_;
};

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class IndexUpdater;

template <class Real, std::size_t Dim>
class TransformCore {
public:
    explicit TransformCore(const MemberRules& rules);

    void update(const Storage& storage, const LoopRunner& runner);
    [[nodiscard]] LocalTransform<Real, Dim> world_transform(Entity entity) const;
    [[nodiscard]] UpkeepCounts counts() const noexcept;

private:
    Indirect<IndexUpdater<Real, Dim>> updater_;
};

} // namespace shoal::detail
