// Saves and loads an index. The order of its results follows from its history, so it can't be built afresh from the
// world. Its tables are not saved either, since lookups trust them without checks. Instead, their input is saved, and
// loading builds them again.

#include "upkeep/index_builder.hpp"

#include <shoal/kernel/error.hpp>

namespace shoal::detail {
namespace {

void check_index(bool holds) {
    if (!holds) {
        throw Error("the index's parts don't fit together, so the file is damaged");
    }
}

/// Whether the numbers lie within the range that a survey can give.
bool is_surveyed(const Bounds& core, const Triple& largest_extent, double cell_size) noexcept {
    constexpr double limit = 0x1p1002;
    bool fits = cell_size >= 0 && std::isfinite(cell_size);
    for (std::size_t axis = 0; axis < largest_extent.size(); ++axis) {
        fits = fits && -limit <= core.low[axis] && core.low[axis] <= core.high[axis] && core.high[axis] <= limit &&
               largest_extent[axis] >= 0 && largest_extent[axis] <= limit;
    }
    return fits;
}

} // namespace

std::vector<NodeId> PrunedTree::serialize(Archive& archive, std::span<const Entity> members) {
    std::vector<NodeId> order;
    for (NodeId node = 0; node < id_limit(); ++node) {
        if (entities_[node] && parents_[node] == not_found) {
            order.push_back(node);
        }
    }
    std::ranges::sort(order, {}, [this](NodeId node) { return order_of(entities_[node]); });
    std::vector<Entity> entities;
    std::vector<std::uint8_t> are_members;
    std::vector<NodeId> parents(order.size(), not_found);
    for (NodeId place = 0; place < order.size(); ++place) {
        const Node& node = nodes_[order[place]];
        entities.push_back(entities_[order[place]]);
        are_members.push_back(node.is_member ? 1 : 0);
        order.insert(order.end(), node.children.begin(), node.children.end());
        parents.resize(order.size(), place);
    }
    std::uint64_t lists_rebuilt = lists_rebuilt_;
    archive(entities, are_members, parents, lists_rebuilt);
    if (!archive.is_loading()) {
        return order;
    }

    check_index(are_members.size() == entities.size() && parents.size() == entities.size());
    for (NodeId node = 0; node < entities.size(); ++node) {
        check_index(
            entities[node] && places_.get(entities[node].index).node == not_found &&
            (parents[node] < node || parents[node] == not_found) &&
            (are_members[node] == 0 || std::ranges::binary_search(members, order_of(entities[node]), {}, order_of)));
        order.push_back(add_node(entities[node], are_members[node] != 0));
        if (parents[node] != not_found) {
            attach(node, parents[node]);
        }
    }
    rebuild_lists(LoopRunner{});
    lists_rebuilt_ = lists_rebuilt;
    return order;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::serialize(Archive& archive, std::span<const Entity> members) {
    const std::vector<NodeId> order = tree_.serialize(archive, members);
    std::vector<Real> numbers;
    for (std::size_t i = 0; !archive.is_loading() && i < order.size(); ++i) {
        visit_fields<Transform>(frames_[order[i]].local.transform,
                                [&](Real field, std::size_t) { numbers.push_back(field); });
    }
    archive(numbers);
    if (archive.is_loading()) {
        check_index(numbers.size() == order.size() * FieldsOf<Transform>::count);
        std::vector<Transform> locals(order.size());
        auto next = numbers.begin();
        for (Transform& local : locals) {
            visit_fields<Transform>(local, [&](Real& field, std::size_t) { field = *next++; });
        }
        place_all(locals);
    }
}

template <std::floating_point Real>
std::vector<Entity> RowMirror<Real>::members() const {
    std::vector<Entity> entities;
    for (const Rows& rows : archetypes_) {
        std::ranges::copy_if(rows.entities, std::back_inserter(entities), &Entity::operator bool);
    }
    std::ranges::sort(entities, {}, order_of);
    return entities;
}

// Archetypes are saved by their place in storage order, which is their index in a loaded world.
template <std::floating_point Real>
void RowMirror<Real>::serialize(Archive& archive, std::size_t column_count) {
    std::vector<std::pair<std::vector<Entity>, std::vector<Buffer<Real>>>> by_rank;
    for (const Rows& rows : archetypes_) {
        if (!rows.entities.empty()) {
            by_rank.resize(std::max(by_rank.size(), rows.rank + 1));
            by_rank[rows.rank] = {rows.entities, rows.columns};
        }
    }
    archive(by_rank);
    for (std::size_t rank = 0; archive.is_loading() && rank < by_rank.size(); ++rank) {
        const Rows& rows =
            archetypes_.emplace_back(Rows{std::move(by_rank[rank].first), std::move(by_rank[rank].second), rank});
        if (!rows.entities.empty()) {
            occupied_.push_back(static_cast<std::uint32_t>(rank));
        }
        check_index(rows.columns.size() == (rows.entities.empty() ? 0 : column_count) &&
                    std::ranges::all_of(rows.columns, [&](const Buffer<Real>& column) {
                        return column.size() == rows.entities.size();
                    }));
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexUpdater<Real, Dim>::serialize(Archive& archive) {
    archive(is_intact_, trims_, members_placed_);
    if (is_intact_) {
        mirror_.serialize(archive, rules_.position->fields.size() + width_of(extent_kind(), Dim));
        hierarchy_.serialize(archive,
                             archive.is_loading() && rules_.is_nested ? mirror_.members() : std::vector<Entity>());
        check_index(rules_.is_nested || hierarchy_.tree().size() == 0);
    }
}

/// One layer's points, in the order in which they were given to the table. One that has moved since is still in its
/// bucket.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
struct IndexBuilder<Real, Dim>::SavedLayer {
    /// An entity is null if its slot has been erased.
    std::vector<Entity> entities;
    /// A centre is NaN if its shape was left out.
    std::vector<Real> centres;
    std::vector<Real> extents;
};

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
auto IndexBuilder<Real, Dim>::saved_layer(std::size_t layer) const -> SavedLayer {
    const bool is_built = layer == 0 || !table.marks().empty();
    const std::size_t count = is_built ? table.layers()[layer].buckets.order().size() : 0;
    const std::size_t width = width_of(updater_.extent_kind(), Dim);
    SavedLayer saved{std::vector<Entity>(count), std::vector(count * Dim, std::numeric_limits<Real>::quiet_NaN()),
                     std::vector<Real>(count * width)};
    const std::span<const std::uint32_t> indices = table.indices(layer);
    const std::size_t first_slot = table.layers()[layer].first_slot;
    for (std::size_t i = 0; i < indices.size(); ++i) {
        const Shape<Real, Dim> shape = table.shape(first_slot + i);
        saved.entities[indices[i]] = occupants[first_slot + i];
        std::ranges::copy(shape.centre, &saved.centres[indices[i] * Dim]);
        std::copy_n(shape.half_sizes.begin(), width, saved.extents.data() + (indices[i] * width));
    }
    for (const auto& [slot, x] : table.erasures(layer)) {
        saved.centres[indices[slot - first_slot] * Dim] = x;
    }
    return saved;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::restore_layer(std::size_t layer, const SavedLayer& saved,
                                            FunctionRef<void(const Shapes<Real, Dim>&)> build) {
    const std::size_t count = saved.entities.size();
    check_index(saved.centres.size() == count * Dim &&
                saved.extents.size() == count * width_of(updater_.extent_kind(), Dim));
    const Shapes<Real, Dim> shapes = resize_input(count);
    std::ranges::copy(saved.entities, input_entities_.begin());
    std::ranges::copy(saved.extents, input_extents_.begin());
    for (std::size_t i = 0; i < count; ++i) {
        std::copy_n(&saved.centres[i * Dim], Dim, input_centres_[i].begin());
    }
    build(shapes);
    for (const std::uint32_t index : table.indices(layer)) {
        occupants.push_back(saved.entities[index]);
        if (!occupants.back()) {
            erase(static_cast<std::uint32_t>(occupants.size() - 1));
        }
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void IndexBuilder<Real, Dim>::serialize(Archive& archive) {
    const std::uint32_t version = archive.version(1);
    SpatialOptions options = table.options();
    archive(options.cell_size, options.box); // Member by member, so that the options can gain one.
    if (archive.is_hashing()) {
        return;
    }
    if (version >= 1) {
        archive(options.reach);
    }
    if (archive.is_loading()) {
        table = PointTable<Real, Dim>(options);
    }
    archive(rebuilds_, patches_);
    updater_.serialize(archive);
    if (!updater_.is_intact()) {
        return;
    }
    typename PointTable<Real, Dim>::Fit fit = table.fit();
    std::vector<std::uint8_t> marks = table.marks().bytes();
    std::array layers{saved_layer(0), saved_layer(1)};
    archive(resorted_points_, fit.core.low, fit.core.high, fit.largest_extent, fit.cell_size, marks);
    for (SavedLayer& layer : layers) {
        archive(layer.entities, layer.centres, layer.extents);
    }
    if (!archive.is_loading()) {
        return;
    }

    check_index(is_surveyed(fit.core, fit.largest_extent, fit.cell_size));
    restore_layer(0, layers[0], [&](const Shapes<Real, Dim>& shapes) { table.rebuild(shapes, fit, LoopRunner{}); });
    if (!marks.empty()) {
        restore_layer(1, layers[1], [&](const Shapes<Real, Dim>& shapes) { table.set_recent(shapes); });
        table.marks().add_marks(marks);
    }
    const std::vector<Entity> members = updater_.mirror().members();
    std::vector<Entity> held;
    std::ranges::copy_if(occupants, std::back_inserter(held), &Entity::operator bool);
    std::ranges::sort(held, {}, order_of);
    check_index(std::ranges::adjacent_find(held) == held.end() &&
                std::ranges::includes(members, held, {}, order_of, order_of));
    member_count_ = members.size();
}

template void IndexBuilder<float, 2>::serialize(Archive&);
template void IndexBuilder<float, 3>::serialize(Archive&);
template void IndexBuilder<double, 2>::serialize(Archive&);
template void IndexBuilder<double, 3>::serialize(Archive&);

} // namespace shoal::detail
