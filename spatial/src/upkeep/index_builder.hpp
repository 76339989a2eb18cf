#pragma once

// An index's table, and how it catches up with its follower. A patch rewrites a member that stays in its bucket, and
// otherwise erases it and adds it to the table's small second layer. Counts alone decide between that and a rebuild.

#include "carried_columns.hpp"
#include "index_updater.hpp"

#include <shoal/spatial/detail/index/point_table.hpp>
#include <shoal/spatial/detail/upkeep/cores.hpp>

namespace shoal::detail {

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
class IndexBuilder : public IndexContents<Real, Dim> {
public:
    using IndexContents<Real, Dim>::table;
    using IndexContents<Real, Dim>::occupants;
    using IndexContents<Real, Dim>::carried_cells;

    IndexBuilder(const SpatialOptions& options, const MemberRules& rules)
        : IndexContents<Real, Dim>{PointTable<Real, Dim>(options), {}, {}}, carried_(rules.carried), updater_(rules) {
        carried_cells.resize(carried_.size());
    }

    void update(const Storage& storage, const LoopRunner& runner);

    [[nodiscard]] const IndexUpdater<Real, Dim>& updater() const noexcept { return updater_; }
    [[nodiscard]] std::size_t left_out() const noexcept { return member_count_ - table.size(); }
    [[nodiscard]] UpkeepCounts counts() const noexcept;

    /// A hash gets the options alone. What is loaded into is new.
    void serialize(Archive& archive);

private:
    struct Slot {
        std::uint32_t slot = not_found;
    };

    struct MovedMember {
        Entity entity;
        std::uint32_t slot;
        Shape<Real, Dim> shape;
    };

    struct SavedLayer;

    [[nodiscard]] SavedLayer saved_layer(std::size_t layer) const;
    /// `build` makes the layer from the saved shapes.
    void restore_layer(std::size_t layer, const SavedLayer& saved, FunctionRef<void(const Shapes<Real, Dim>&)> build);
    void rebuild();
    void read_block(const MemberBlock& block);
    void set_input(std::size_t index, Entity entity, const Shape<Real, Dim>& shape) noexcept;
    [[nodiscard]] Shapes<Real, Dim> resize_input(std::size_t count);

    [[nodiscard]] std::vector<MovedMember> find_moved_members() const;
    /// False if a rebuild is needed after all.
    [[nodiscard]] bool patch();
    [[nodiscard]] bool add_recent(std::span<const MovedMember> arrivals);
    void renew_carried();
    void note_slots();
    /// `not_found` if it has none.
    [[nodiscard]] std::uint32_t slot_of(Entity entity) const noexcept;
    void erase(std::uint32_t slot);

    CarriedColumns carried_;
    IndexUpdater<Real, Dim> updater_;
    std::size_t member_count_ = 0;

    // What a layer is about to be made from.
    Buffer<Entity> input_entities_;
    Buffer<std::array<Real, Dim>> input_centres_;
    Buffer<Real> input_extents_;

    /// By entity index. It is filled only when a patch needs it, and may hold old slots.
    PagedArray<Slot> slots_;
    std::uint32_t noted_slots_ = 0;
    /// How many points the second layer has sorted since the last rebuild.
    std::size_t resorted_points_ = 0;
    std::uint64_t rebuilds_ = 0;
    std::uint64_t patches_ = 0;
};

} // namespace shoal::detail
