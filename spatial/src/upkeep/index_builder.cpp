#include "index_builder.hpp"

#include <shoal/kernel/detail/support/wide_loop.hpp>

namespace shoal::detail {
namespace {

// When more than one in so many members is changed, in the second layer or erased, a rebuild is less work.
constexpr std::size_t most_changed = 8;
constexpr std::size_t most_recent = 16;
constexpr std::size_t most_erased = 4;

} // namespace

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::update(const Storage& storage, const LoopRunner& runner) {
    updater_.update(storage, runner, [this](typename IndexUpdater<Real, Dim>::Changes changes) {
        member_count_ = updater_.members().size();
        const std::size_t changed = updater_.mirror().change_count() + updater_.hierarchy().placed().size();
        if (changes.is_first || changed > member_count_ / most_changed || (changed != 0 && !patch())) {
            rebuild();
        } else if (changes.may_carry_new_values && !carried_cells.empty()) {
            renew_carried();
        }
        table.compact_coincident();
    });
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
UpkeepCounts IndexBuilder<Real, Dim>::counts() const noexcept {
    UpkeepCounts counts = updater_.counts();
    counts.rebuilds = rebuilds_;
    counts.patches = patches_;
    return counts;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
Shapes<Real, Dim> IndexBuilder<Real, Dim>::resize_input(std::size_t count) {
    resize_for_overwrite(input_entities_, count);
    resize_for_overwrite(input_centres_, count);
    resize_for_overwrite(input_extents_, count * width_of(updater_.extent_kind(), Dim));
    return {input_centres_, updater_.extent_kind(), input_extents_.data(), input_entities_.data()};
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::set_input(std::size_t index, Entity entity, const Shape<Real, Dim>& shape) noexcept {
    input_entities_[index] = entity;
    input_centres_[index] = shape.centre;
    if (!input_extents_.empty()) {
        const std::size_t width = width_of(updater_.extent_kind(), Dim);
        std::copy_n(shape.half_sizes.begin(), width, &input_extents_[index * width]);
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::read_block(const MemberBlock& block) {
    const auto& rows = updater_.mirror().rows_of(block.archetype.index());
    const std::size_t first_row = block.block * block_rows;
    const std::size_t count = block.entities().size();
    if (block.selection != nullptr || !input_extents_.empty()) {
        std::size_t member = block.first_member;
        (block.selection != nullptr ? *block.selection : RowMask::first(count)).for_each([&](std::size_t row) {
            set_input(member++, rows.entities[first_row + row],
                      updater_.shape_at({block.archetype.index(), static_cast<std::uint32_t>(first_row + row)}));
        });
        return;
    }
    std::ranges::copy(block.entities(), &input_entities_[block.first_member]);
    std::array<Real, Dim>* const centres = &input_centres_[block.first_member];
    on_best_simd([&] {
        std::array<const Real*, Dim> columns{};
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            columns[axis] = &rows.columns[axis][first_row];
        }
        for (std::size_t row = 0; row < count; ++row) {
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                centres[row][axis] = columns[axis][row];
            }
        }
    });
    updater_.hierarchy().place_nested(block.archetype, block.block, centres);
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::rebuild() {
    const MemberRows& members = updater_.members();
    const Shapes<Real, Dim> shapes = resize_input(members.size());
    members.for_each_block([this](const MemberBlock& block) { read_block(block); });
    table.rebuild(shapes, members.runner());

    const std::span<const std::uint32_t> indices = table.indices();
    resize_for_overwrite(occupants, indices.size());
    run_in_pieces(members.runner(), indices.size(), points_per_task, [&](std::size_t first, std::size_t last) {
        std::ranges::transform(indices.subspan(first, last - first), &occupants[first],
                               [from = input_entities_.data()](std::uint32_t index) { return from[index]; });
    });
    if (!carried_cells.empty()) {
        carried_.rebuild(carried_cells, members, indices);
    }
    noted_slots_ = 0;
    resorted_points_ = 0;
    ++rebuilds_;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::note_slots() {
    for (; noted_slots_ < occupants.size(); ++noted_slots_) {
        if (const Entity entity = occupants[noted_slots_]) {
            slots_.reserve(entity.index);
            slots_[entity.index] = {noted_slots_};
        }
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
inline std::uint32_t IndexBuilder<Real, Dim>::slot_of(Entity entity) const noexcept {
    const std::uint32_t slot = slots_.get(entity.index).slot;
    return slot < occupants.size() && occupants[slot] == entity ? slot : not_found;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::erase(std::uint32_t slot) {
    if (slot != not_found) {
        table.erase(slot);
        occupants[slot] = {};
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
auto IndexBuilder<Real, Dim>::find_moved_members() const -> std::vector<MovedMember> {
    const RowMirror<Real>& mirror = updater_.mirror();
    const Hierarchy<Real, Dim>& hierarchy = updater_.hierarchy();
    std::vector<MovedMember> moved;
    moved.reserve(mirror.change_count() + hierarchy.placed().size());
    for (const auto& block : mirror.blocks()) {
        block.changed.for_each([&](std::size_t row) {
            const Location location{block.archetype, static_cast<std::uint32_t>((block.block * block_rows) + row)};
            // It is built in place, since a copy would stall on the narrow stores that made it.
            MovedMember& member = moved.emplace_back();
            member.entity = mirror.rows_of(block.archetype).entities[location.row];
            member.shape = updater_.shape_at(location);
        });
    }
    for (const Entity entity : hierarchy.placed()) {
        moved.push_back({entity, not_found, updater_.shape_at(updater_.rows().entities().find(entity))});
    }
    if (!hierarchy.placed().empty()) {
        // The mirror and the hierarchy may both have named one.
        std::ranges::sort(moved, {}, [](const MovedMember& member) { return order_of(member.entity); });
        moved.erase(std::ranges::unique(moved, {}, &MovedMember::entity).begin(), moved.end());
    }
    for (MovedMember& member : moved) {
        member.slot = slot_of(member.entity);
    }
    return moved;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
bool IndexBuilder<Real, Dim>::patch() {
    note_slots();
    for (const Entity entity : updater_.mirror().departed(updater_.rows().entities(), updater_.members().runner())) {
        erase(slot_of(entity));
    }
    std::vector<MovedMember> arrivals = find_moved_members();
    table.move(arrivals);
    std::erase_if(arrivals, [](const MovedMember& member) { return member.is_done; });
    for (const MovedMember& arrival : arrivals) {
        erase(arrival.slot);
    }
    const bool is_done =
        table.slot_count() - table.size() <= member_count_ / most_erased && (arrivals.empty() || add_recent(arrivals));
    patches_ += is_done ? 1 : 0;
    return is_done;
}

/// The second layer is sorted anew each time. Once that has cost as much as a rebuild, one is due.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
bool IndexBuilder<Real, Dim>::add_recent(std::span<const MovedMember> arrivals) {
    const Storage& storage = updater_.storage();
    const std::uint32_t first_slot = table.layers()[1].first_slot;
    const std::size_t count = arrivals.size() + table.size(1);
    resorted_points_ += count;
    if (count > member_count_ / most_recent || resorted_points_ > member_count_) {
        return false;
    }
    const Shapes<Real, Dim> shapes = resize_input(count);
    std::size_t index = 0;
    for (std::size_t slot = first_slot; slot < occupants.size(); ++slot) {
        if (occupants[slot]) {
            set_input(index++, occupants[slot], table.shape(slot));
        }
    }
    for (const MovedMember& arrival : arrivals) {
        set_input(index++, arrival.entity, arrival.shape);
    }
    table.set_recent(shapes);

    occupants.resize(first_slot);
    carried_.prepare(carried_cells, storage, table.slot_count());
    for (const std::uint32_t from : table.indices(1)) {
        carried_.copy(carried_cells, input_entities_[from], static_cast<std::uint32_t>(occupants.size()));
        occupants.push_back(input_entities_[from]);
    }
    noted_slots_ = first_slot;
    return true;
}

/// Copies the carried values of all blocks that were written. That moves no member, so the values need not be compared
/// first.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::renew_carried() {
    const RowMirror<Real>& mirror = updater_.mirror();
    note_slots();
    carried_.prepare(carried_cells, updater_.storage(), table.slot_count());
    run_in_pieces(updater_.members().runner(), mirror.blocks().size(), points_per_task / block_rows,
                  [&](std::size_t first, std::size_t last) {
                      for (const auto& block : mirror.blocks().subspan(first, last - first)) {
                          mirror.members_in(block.archetype, block.block).for_each([&](std::size_t row) {
                              const Entity entity =
                                  mirror.rows_of(block.archetype).entities[(block.block * block_rows) + row];
                              if (const std::uint32_t slot = slot_of(entity); slot != not_found) {
                                  carried_.copy(carried_cells, entity, slot);
                              }
                          });
                      }
                  });
}

template class IndexBuilder<float, 2>;
template class IndexBuilder<float, 3>;
template class IndexBuilder<double, 2>;
template class IndexBuilder<double, 3>;

} // namespace shoal::detail
