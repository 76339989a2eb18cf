#include "hierarchy.hpp"

#include <shoal/kernel/detail/iteration/read_ahead.hpp>
#include <shoal/kernel/detail/support/isa.hpp>
#include <shoal/kernel/markers.hpp>
#include <shoal/kernel/math.hpp>

#include <algorithm>
#include <numeric>

namespace shoal::detail {
namespace {

constexpr std::size_t blocks_per_inspection = 8;
constexpr std::size_t nodes_per_reading = 64;
constexpr std::size_t tops_per_task = 256;
constexpr std::size_t members_per_task = 8192;
/// An estimate of the members below a moved node, by which lists are reserved.
constexpr std::size_t members_per_top = 4;

template <class Real>
PreparedTransform<Real, 2> prepare(const LocalTransform<Real, 2>& transform) noexcept {
    return {transform, math::cos(transform.angle), math::sin(transform.angle)};
}
template <class Real>
PreparedTransform<Real, 3> prepare(const LocalTransform<Real, 3>& transform) noexcept {
    return {transform};
}

// Each of these is compiled once, so that a node gets the same bits whichever caller places it.
template <class Real>
SHOAL_DETAIL_ONE_COPY void compose(const PreparedTransform<Real, 2>& parent, const PreparedTransform<Real, 2>& child,
                                   PreparedTransform<Real, 2>& result) noexcept {
    const auto& [x, y, angle] = child.transform;
    result = {{parent.transform.x + ((parent.cosine * x) - (parent.sine * y)),
               parent.transform.y + ((parent.sine * x) + (parent.cosine * y)), parent.transform.angle + angle},
              (parent.cosine * child.cosine) - (parent.sine * child.sine),
              (parent.sine * child.cosine) + (parent.cosine * child.sine)};
}
template <class Real>
SHOAL_DETAIL_ONE_COPY SHOAL_DETAIL_FLATTEN void compose(const PreparedTransform<Real, 3>& parent,
                                                        const PreparedTransform<Real, 3>& child,
                                                        PreparedTransform<Real, 3>& result) noexcept {
    result.transform = parent.transform * child.transform;
}

/// An ancestor with no transform passes its parent's on.
template <class Transform>
Transform local_transform(ComponentRef ref) noexcept {
    return ref ? load<Transform>(ref) : Transform{};
}

/// Returns a function that reads the local transform of each row of one block.
template <class Transform>
auto local_transforms(const Archetype& archetype, ComponentView transform, std::size_t block) noexcept {
    std::array<const std::byte*, type_info_of<Transform>.fields.size()> columns{};
    for (std::size_t field = 0; field < columns.size(); ++field) {
        columns[field] = transform.column(archetype, block, field);
    }
    return [columns](std::size_t row) -> Transform {
        const auto cell = [&]<class Cell>(std::type_identity<Cell>, std::size_t field) {
            return reinterpret_cast<const Cell*>(columns[field])[row];
        };
        return columns[0] != nullptr ? load_cells<Transform>(cell) : Transform{};
    };
}

} // namespace

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::update(const Storage& storage, const Match& members, const RowMirror<Real>& mirror,
                                  BlockTracker& seen, bool may_be_relinked, const LoopRunner& runner) {
    placed_.clear();
    const LinkView links(storage, type_info_of<ChildOf>);
    if (tree_.size() == 0 && (!may_be_relinked || links.size() == 0)) {
        return;
    }
    ++round_;
    const UpdateContext context{storage,        members, RowView(storage),
                                links,          mirror,  ComponentView(storage, type_info_of<Transform>),
                                may_be_relinked};
    BlockChanges changes = inspect(context, seen, runner);
    if (may_be_relinked) {
        restructure(context, changes, runner);
    }
    place_subtrees(moved_.take_topmost(tree_, changes.moved, runner), runner);
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
std::span<const NodeId> Hierarchy<Real, Dim>::nodes_in(const Archetype& archetype, std::size_t block) const {
    std::vector<NodeId>& nodes = block_nodes_[archetype.index()][block];
    tree_.find_all(archetype.entities_in(block), nodes);
    return nodes;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
std::vector<const Archetype*> Hierarchy<Real, Dim>::relevant_archetypes(const UpdateContext& context) {
    const std::span<Archetype* const> all = context.rows.in_storage_order();
    if (all.size() <= tree_.id_limit()) {
        return {all.begin(), all.end()};
    }
    // An ancestor may be in any archetype, and here the nodes are fewer to go through than the archetypes.
    const auto rank_of = [&](std::uint32_t index) {
        if (index >= ranks_.size() || ranks_[index] >= all.size() || all[ranks_[index]]->index() != index) {
            ranks_.resize(context.rows.archetype_count());
            for (std::uint32_t rank = 0; rank < all.size(); ++rank) {
                ranks_[all[rank]->index()] = rank;
            }
        }
        return ranks_[index];
    };
    std::vector<std::size_t> ranks;
    std::ranges::transform(context.members.archetypes(), std::back_inserter(ranks), &MatchedArchetype::rank);
    for (NodeId node = 0; node < tree_.id_limit(); ++node) {
        if (const Location location = context.rows.entities().find(tree_.entity(node))) {
            if (const std::size_t rank = rank_of(location.archetype); ranks.empty() || ranks.back() != rank) {
                ranks.push_back(rank);
            }
        }
    }
    std::ranges::sort(ranks);
    ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
    std::vector<const Archetype*> relevant(ranks.size());
    std::ranges::transform(ranks, relevant.begin(), [&](std::size_t rank) { return all[rank]; });
    return relevant;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
auto Hierarchy<Real, Dim>::inspect(const UpdateContext& context, BlockTracker& seen, const LoopRunner& runner)
    -> BlockChanges {
    std::vector<std::pair<const Archetype*, std::size_t>> blocks;
    block_nodes_.resize(context.rows.archetype_count());
    for (const Archetype* archetype : relevant_archetypes(context)) {
        block_nodes_[archetype->index()].resize(archetype->block_count());
        seen.take_new(context.storage, *archetype, [&](std::size_t block) { blocks.emplace_back(archetype, block); });
    }
    std::vector<BlockChanges> by_task(divide_up(blocks.size(), blocks_per_inspection));
    run_in_pieces(runner, blocks.size(), blocks_per_inspection, [&](std::size_t first, std::size_t last) {
        BlockChanges changes;
        for (const auto& [archetype, block] : std::span(blocks).subspan(first, last - first)) {
            inspect_block(context, *archetype, block, changes);
        }
        by_task[first / blocks_per_inspection] = std::move(changes);
    });
    BlockChanges all;
    all.edits.reserve(std::transform_reduce(by_task.begin(), by_task.end(), std::size_t{0}, std::plus{},
                                            [](const BlockChanges& part) { return part.edits.size(); }));
    all.moved.reserve(by_task.size() + 1);
    for (BlockChanges& part : by_task) {
        std::ranges::move(part.moved, std::back_inserter(all.moved));
        all.edits.insert(all.edits.end(), part.edits.begin(), part.edits.end());
    }
    return all;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::inspect_block(const UpdateContext& context, const Archetype& archetype, std::size_t block,
                                         BlockChanges& changes) {
    const std::span<const NodeId> nodes = nodes_in(archetype, block);
    for (const NodeId node : nodes) {
        if (node != not_found) {
            fetch_soon(&frames_[node]);
        }
    }
    const auto locals = local_transforms<Transform>(archetype, context.transform, block);
    for (std::size_t row = 0; row < nodes.size(); ++row) {
        if (nodes[row] != not_found) {
            const Transform local = locals(row);
            if (!same_value(local, frames_[nodes[row]].local.transform)) {
                frames_[nodes[row]].local = prepare(local);
                moved_.add(nodes[row], changes.moved);
            }
        }
    }
    if (context.may_be_relinked) {
        tree_.find_edits(context.links, archetype.entities_in(block), nodes,
                         context.mirror.members_in(archetype.index(), block), changes.edits);
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::restructure(const UpdateContext& context, BlockChanges& changes, const LoopRunner& runner) {
    const EntityTable& entities = context.rows.entities();
    const auto is_member = [&](Entity entity) { return context.mirror.is_member(entities, entity); };
    const std::vector<NodeId> added = tree_.update(entities, context.links, context.mirror.departed(entities, runner),
                                                   changes.edits, is_member, runner);
    frames_.resize(tree_.id_limit());
    moved_.cover(tree_.id_limit());
    const auto note_move = [&](NodeId node) { moved_.add(node, changes.moved); };
    run_in_pieces(runner, added.size(), nodes_per_reading, [&](std::size_t first, std::size_t last) {
        read_locals(context, std::span(added).subspan(first, last - first));
    });
    std::ranges::for_each(added, note_move);
    for (const PrunedTree::Edit& edit : changes.edits) {
        note_move(edit.node);
        if (edit.is_member && !tree_.entity(edit.node)) {
            placed_.push_back(edit.entity); // It has left its parent, and needs no node any more.
        }
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::read_locals(const UpdateContext& context, std::span<const NodeId> nodes) noexcept {
    const EntityTable& entities = context.rows.entities();
    const auto local_of = [&](std::size_t i) { return context.transform.find(tree_.entity(nodes[i])); };
    const auto fetch_local = [&](std::size_t i) {
        fetch_soon(&frames_[nodes[i]]);
        if (const ComponentRef ref = local_of(i)) {
            fetch_cells<Transform>(cells_at(ref));
        }
    };
    constexpr std::size_t lead = 32;
    run_staggered(
        nodes.size(), lead, [&](std::size_t i) { entities.prefetch(tree_.entity(nodes[i])); }, fetch_local,
        [&](std::size_t i) { frames_[nodes[i]].local = prepare(local_transform<Transform>(local_of(i))); });
}

/// Works in waves: the children of one wave's wide nodes are the tops of the next.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::place_subtrees(Buffer<NodeId> tops, const LoopRunner& runner) {
    while (!tops.empty()) {
        // Even a few tops are shared among tasks, since each may have a large subtree.
        const std::size_t per_task = std::clamp<std::size_t>(tops.size() / 16, 8, tops_per_task);
        const std::size_t tasks = divide_up(tops.size(), per_task);
        Buffer<PlacedNodes> placed_by_task(tasks);
        run_in_pieces(runner, tops.size(), per_task, [&](std::size_t first, std::size_t last) {
            place_tops(std::span(tops).subspan(first, last - first), placed_by_task[first / per_task]);
        });
        std::size_t count = placed_.size();
        std::size_t next_count = 0;
        for (PlacedNodes& placed : placed_by_task) {
            placed.first_member = std::exchange(count, count + placed.members.size());
            placed.first_next = std::exchange(next_count, next_count + placed.next.size());
        }
        const bool are_many = count - placed_.size() + next_count > members_per_task;
        resize_for_overwrite(tops, next_count);
        placed_.resize(count);
        const LoopRunner serial;
        (are_many ? runner : serial).run(tasks, [&](std::size_t task) {
            const PlacedNodes placed = std::move(placed_by_task[task]); // So that its memory is freed in parallel too.
            std::ranges::copy(placed.members, placed_.data() + placed.first_member);
            std::ranges::copy(placed.next, tops.data() + placed.first_next);
        });
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::place_tops(std::span<const NodeId> tops, PlacedNodes& placed) {
    placed.members.reserve(members_per_top * tops.size());
    std::vector<NodeId> path;
    const auto place_top = [&](std::size_t i) {
        const PrunedTree::Node& top = tree_[tops[i]];
        place(tops[i]);
        if (top.is_member) {
            placed.members.push_back(tree_.entity(tops[i]));
        }
        for (const NodeId member : top.members_below) {
            if (const NodeId parent = tree_.parent(member); !is_placed(parent)) {
                is_placed(tree_.parent(parent)) ? place(parent) : place_below_placed(parent, path);
            }
            place(member);
            placed.members.push_back(tree_.entity(member));
        }
        if (top.is_wide) {
            placed.next.insert(placed.next.end(), top.children.begin(), top.children.end());
        }
    };
    constexpr std::size_t lead = 8;
    run_staggered(
        tops.size(), lead, [&](std::size_t i) { fetch_soon(&tree_[tops[i]]); },
        [&](std::size_t i) { fetch_soon(tree_[tops[i]].members_below.begin()); }, place_top);
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::place_nested(const Archetype& archetype, std::size_t block,
                                        std::array<Real, Dim>* positions) const {
    const std::span<const NodeId> nodes = tree_.size() != 0 ? nodes_in(archetype, block) : std::span<const NodeId>();
    for (std::size_t row = 0; row < nodes.size(); ++row) {
        if (nodes[row] != not_found) {
            positions[row] = frames_[nodes[row]].world.transform.translation();
        }
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::place_all(std::span<const Transform> locals) {
    frames_.resize(locals.size());
    moved_.cover(locals.size());
    for (NodeId node = 0; node < locals.size(); ++node) {
        frames_[node].local = prepare(locals[node]);
        place(node);
    }
}

/// The parent's world transform must be up to date.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
inline void Hierarchy<Real, Dim>::place(NodeId node) noexcept {
    Frame& frame = frames_[node];
    const NodeId parent = tree_.parent(node);
    if (parent != not_found) {
        compose(frames_[parent].world, frame.local, frame.world);
    } else {
        frame.world = frame.local;
    }
    frame.placed_in = round_;
}

/// Places a node along with its ancestors, from the nearest one that this update has already placed.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
[[gnu::noinline]] void Hierarchy<Real, Dim>::place_below_placed(NodeId node, std::vector<NodeId>& path) {
    for (NodeId above = tree_.parent(node); !is_placed(above); above = tree_.parent(above)) {
        path.push_back(above);
    }
    for (; !path.empty(); path.pop_back()) {
        place(path.back());
    }
    place(node);
}

template class Hierarchy<float, 2>;
template class Hierarchy<float, 3>;
template class Hierarchy<double, 2>;
template class Hierarchy<double, 3>;

} // namespace shoal::detail
