#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/spatial/detail/index/index_core.hpp>

namespace shoal::detail {
namespace {

// Each is the share of the members, as one in so many, beyond which a rebuild is less work.
constexpr std::size_t most_changed = 8;
constexpr std::size_t most_recent = 16;
constexpr std::size_t most_erased = 4;

} // namespace

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexCore<Real, Dim>::hold(const Storage& storage, const LoopRunner& runner) {
    follower_.hold(storage, runner, [this](typename Follower<Real, Dim>::Changes changes) {
        member_count_ = follower_.members().size();
        const std::size_t changed = follower_.mirror().change_count() + follower_.hierarchy().placed().size();
        if (changes.is_first || changed > member_count_ / most_changed || (changed != 0 && !patch())) {
            rebuild();
        } else if (changes.may_carry_new_values && !carried_.empty()) {
            renew_carried();
        }
        table_.tidy_stacks();
    });
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
UpkeepCounts IndexCore<Real, Dim>::counts() const noexcept {
    UpkeepCounts counts = follower_.counts();
    counts.rebuilds = rebuilds_;
    counts.patches = patches_;
    return counts;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
Shapes<Real, Dim> IndexCore<Real, Dim>::resize_input(std::size_t count) {
    resize_for_overwrite(input_entities_, count);
    resize_for_overwrite(input_centres_, count);
    resize_for_overwrite(input_extents_, count * width_of(follower_.extent_kind(), Dim));
    return {input_centres_, follower_.extent_kind(), input_extents_.data(), input_entities_.data()};
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexCore<Real, Dim>::set_input(std::size_t index, Entity entity, const Shape<Real, Dim>& shape) noexcept {
    input_entities_[index] = entity;
    input_centres_[index] = shape.centre;
    if (!input_extents_.empty()) {
        const std::size_t width = width_of(follower_.extent_kind(), Dim);
        std::copy_n(shape.half_sizes.begin(), width, &input_extents_[index * width]);
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexCore<Real, Dim>::read_block(const MemberBlock& block) {
    const auto& rows = follower_.mirror().rows_of(block.archetype.index());
    const std::size_t first_row = block.block * block_rows;
    const std::size_t count = block.entities().size();
    if (block.selection != nullptr || !input_extents_.empty()) {
        std::size_t member = block.first_member;
        (block.selection != nullptr ? *block.selection : RowMask::first(count)).for_each([&](std::size_t row) {
            set_input(member++, rows.entities[first_row + row],
                      follower_.shape_at({block.archetype.index(), static_cast<std::uint32_t>(first_row + row)}));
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
    follower_.hierarchy().place_nested(block.archetype, block.block, centres);
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexCore<Real, Dim>::rebuild() {
    const MemberRows& members = follower_.members();
    const Shapes<Real, Dim> shapes = resize_input(members.size());
    members.for_each_block([this](const MemberBlock& block) { read_block(block); });
    table_.rebuild(shapes, members.runner());

    const std::span<const std::uint32_t> indices = table_.indices();
    resize_for_overwrite(entities_, indices.size());
    run_in_pieces(members.runner(), indices.size(), points_per_task, [&](std::size_t first, std::size_t last) {
        std::ranges::transform(indices.subspan(first, last - first), &entities_[first],
                               [from = input_entities_.data()](std::uint32_t index) { return from[index]; });
    });
    if (!carried_.empty()) {
        carried_.rebuild(members, indices);
    }
    noted_slots_ = 0;
    wear_ = 0;
    ++rebuilds_;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexCore<Real, Dim>::note_slots() {
    for (; noted_slots_ < entities_.size(); ++noted_slots_) {
        if (const Entity entity = entities_[noted_slots_]) {
            slots_.reserve(entity.index);
            slots_[entity.index] = {noted_slots_};
        }
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
std::uint32_t IndexCore<Real, Dim>::slot_of(Entity entity) const noexcept {
    const std::uint32_t slot = slots_.get(entity.index).slot;
    return slot < entities_.size() && entities_[slot] == entity ? slot : not_found;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexCore<Real, Dim>::erase(std::uint32_t slot) {
    if (slot != not_found) {
        table_.erase(slot);
        entities_[slot] = {};
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
auto IndexCore<Real, Dim>::find_movers() const -> std::vector<Mover> {
    const RowMirror<Real>& mirror = follower_.mirror();
    const Hierarchy<Real, Dim>& hierarchy = follower_.hierarchy();
    std::vector<Mover> movers;
    movers.reserve(mirror.change_count() + hierarchy.placed().size());
    for (const auto& block : mirror.blocks()) {
        block.changed.for_each([&](std::size_t row) {
            const Location location{block.archetype, static_cast<std::uint32_t>((block.block * block_rows) + row)};
            // In place: a copy would wait for each of the narrow stores that made it.
            Mover& mover = movers.emplace_back();
            mover.entity = mirror.rows_of(block.archetype).entities[location.row];
            mover.shape = follower_.shape_at(location);
        });
    }
    for (const Entity entity : hierarchy.placed()) {
        movers.push_back({entity, not_found, follower_.shape_at(follower_.rows().entities().find(entity))});
    }
    if (!hierarchy.placed().empty()) {
        std::ranges::sort(movers, {}, &Mover::entity); // The mirror and the hierarchy may both have named one.
        movers.erase(std::ranges::unique(movers, {}, &Mover::entity).begin(), movers.end());
    }
    for (Mover& mover : movers) {
        mover.slot = slot_of(mover.entity);
    }
    return movers;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
bool IndexCore<Real, Dim>::patch() {
    note_slots();
    for (const Entity entity : follower_.mirror().departed(follower_.rows().entities(), follower_.members().runner())) {
        erase(slot_of(entity));
    }
    const std::vector<Mover> movers = find_movers();
    std::vector<Mover> arrivals;
    for (std::size_t i = 0; i < movers.size(); ++i) {
        constexpr std::size_t lead = 8;
        if (i + lead < movers.size() && movers[i + lead].slot != not_found) {
            table_.prefetch(movers[i + lead].slot);
        }
        if (const Mover& mover = movers[i]; mover.slot == not_found || !table_.move(mover.slot, mover.shape)) {
            erase(mover.slot);
            arrivals.push_back(mover);
        }
    }
    const bool is_done = table_.slot_count() - table_.size() <= member_count_ / most_erased &&
                         (arrivals.empty() || add_recent(arrivals));
    patches_ += is_done ? 1 : 0;
    return is_done;
}

/// The second layer is sorted anew each time. Once that has cost as much as a rebuild, one is due.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
bool IndexCore<Real, Dim>::add_recent(std::span<const Mover> arrivals) {
    const Storage& storage = follower_.storage();
    const std::uint32_t first_slot = table_.layers()[1].first_slot;
    const std::size_t count = arrivals.size() + table_.size(1);
    wear_ += count;
    if (count > member_count_ / most_recent || wear_ > member_count_) {
        return false;
    }
    const Shapes<Real, Dim> shapes = resize_input(count);
    std::size_t index = 0;
    for (std::size_t slot = first_slot; slot < entities_.size(); ++slot) {
        if (entities_[slot]) {
            set_input(index++, entities_[slot], table_.shape(slot));
        }
    }
    for (const Mover& arrival : arrivals) {
        set_input(index++, arrival.entity, arrival.shape);
    }
    table_.set_recent(shapes);

    entities_.resize(first_slot);
    carried_.prepare(storage, table_.slot_count());
    for (const std::uint32_t from : table_.indices(1)) {
        carried_.copy(input_entities_[from], static_cast<std::uint32_t>(entities_.size()));
        entities_.push_back(input_entities_[from]);
    }
    noted_slots_ = first_slot;
    return true;
}

/// It moves no member, so it needs no comparison, which could not look past padding.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexCore<Real, Dim>::renew_carried() {
    const RowMirror<Real>& mirror = follower_.mirror();
    note_slots();
    carried_.prepare(follower_.storage(), table_.slot_count());
    run_in_pieces(follower_.members().runner(), mirror.blocks().size(), points_per_task / block_rows,
                  [&](std::size_t first, std::size_t last) {
                      for (const auto& block : mirror.blocks().subspan(first, last - first)) {
                          mirror.members_in(block.archetype, block.block).for_each([&](std::size_t row) {
                              const Entity entity =
                                  mirror.rows_of(block.archetype).entities[(block.block * block_rows) + row];
                              if (const std::uint32_t slot = slot_of(entity); slot != not_found) {
                                  carried_.copy(entity, slot);
                              }
                          });
                      }
                  });
}

template class IndexCore<float, 2>;
template class IndexCore<float, 3>;
template class IndexCore<double, 2>;
template class IndexCore<double, 3>;

} // namespace shoal::detail
