#pragma once

// Keeps an index's table in step with the changes that its `IndexUpdater` reports. A patch rewrites a member that stays
// in its bucket, and otherwise erases it and adds it to the table's small second layer. The choice between patching and
// rebuilding depends on counts alone, so it is deterministic.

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

    /// A world's hash takes in only the options. Loading needs a newly made builder.
    void serialize(Archive& archive);

private:
    struct Slot {
        std::uint32_t slot = not_found;
    };

    using MovedMember = typename PointTable<Real, Dim>::Move;

    struct SavedLayer;

    [[nodiscard]] SavedLayer saved_layer(std::size_t layer) const;
    /// `build` makes the layer from the saved shapes.
    void restore_layer(std::size_t layer, const SavedLayer& saved, FunctionRef<void(const Shapes<Real, Dim>&)> build);
    void rebuild();
    void read_block(const MemberBlock& block);
    void set_input(std::size_t index, Entity entity, const Shape<Real, Dim>& shape) noexcept;
    [[nodiscard]] Shapes<Real, Dim> resize_input(std::size_t count);

    [[nodiscard]] std::vector<MovedMember> find_moved_members() const;
    /// Returns false if a rebuild is needed after all.
    [[nodiscard]] bool patch();
    [[nodiscard]] bool add_recent(std::span<const MovedMember> arrivals);
    void renew_carried();
    void note_slots();
    /// Returns `not_found` if the entity has no slot.
    [[nodiscard]] std::uint32_t slot_of(Entity entity) const noexcept;
    void erase(std::uint32_t slot);

    CarriedColumns carried_;
    IndexUpdater<Real, Dim> updater_;
    std::size_t member_count_ = 0;

    // The input from which the next layer will be built.
    Buffer<Entity> input_entities_;
    Buffer<std::array<Real, Dim>> input_centres_;
    Buffer<Real> input_extents_;

    /// Each entity's slot, by entity index. It is filled only when a patch needs it, and may hold outdated slots.
    PagedArray<Slot> slots_;
    std::uint32_t noted_slots_ = 0;
    /// How many points the second layer has sorted since the last rebuild.
    std::size_t resorted_points_ = 0;
    std::uint64_t rebuilds_ = 0;
    std::uint64_t patches_ = 0;
};

} // namespace shoal::detail
