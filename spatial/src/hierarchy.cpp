#include <shoal/kernel/detail/isa.hpp>
#include <shoal/spatial/detail/hierarchy.hpp>

namespace shoal::detail {
namespace {

constexpr std::size_t blocks_per_inspection = 8;
constexpr std::size_t members_per_task = 1024;

template <class Real>
PreparedTransform<Real, 2> prepare(const LocalTransform<Real, 2>& transform) noexcept {
    return {transform, std::cos(transform.angle), std::sin(transform.angle)};
}
template <class Real>
PreparedTransform<Real, 3> prepare(const LocalTransform<Real, 3>& transform) noexcept {
    return {transform};
}

// One copy of each, so that a node gets the same bits however it is reached.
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

} // namespace

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::update(const Storage& storage, const RowMirror<Real>& mirror, SeenBlocks& seen,
                                  bool may_be_relinked, const LoopRunner& runner) {
    placed_.clear();
    const LinkTable* links = storage.relations.find(storage.child_of);
    if (tree_.size() == 0 && (!may_be_relinked || links == nullptr || links->size() == 0)) {
        return;
    }
    ++round_;
    const Inspection inspection{storage, mirror, storage.types.find(type_info_of<Transform>), may_be_relinked};
    Findings findings = inspect(inspection, seen, runner);
    if (may_be_relinked) {
        restructure(inspection, findings);
    }
    place_subtrees(topmost(findings.moved), runner);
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
auto Hierarchy<Real, Dim>::inspect(const Inspection& inspection, SeenBlocks& seen, const LoopRunner& runner)
    -> Findings {
    std::vector<std::pair<const Archetype*, std::size_t>> blocks;
    block_nodes_.resize(inspection.storage.archetypes.size());
    for (const Archetype* archetype : inspection.storage.archetypes.in_storage_order()) {
        block_nodes_[archetype->index()].resize(archetype->block_count());
        seen.take_new(inspection.storage, *archetype,
                      [&](std::size_t block) { blocks.emplace_back(archetype, block); });
    }
    std::vector<Findings> pieces(divide_up(blocks.size(), blocks_per_inspection));
    run_in_pieces(runner, blocks.size(), blocks_per_inspection, [&](std::size_t first, std::size_t last) {
        Findings findings;
        for (const auto& [archetype, block] : std::span(blocks).subspan(first, last - first)) {
            inspect_block(inspection, *archetype, block, findings);
        }
        pieces[first / blocks_per_inspection] = std::move(findings);
    });
    Findings all;
    for (const Findings& piece : pieces) {
        all.moved.insert(all.moved.end(), piece.moved.begin(), piece.moved.end());
        all.edits.insert(all.edits.end(), piece.edits.begin(), piece.edits.end());
    }
    return all;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::inspect_block(const Inspection& inspection, const Archetype& archetype, std::size_t block,
                                         Findings& findings) {
    const auto first_row = static_cast<std::uint32_t>(block * block_rows);
    const std::span<const NodeId> nodes = nodes_in(archetype, block);
    const std::uint32_t column = archetype.first_column(inspection.transform);
    for (std::uint32_t row = 0; row < nodes.size(); ++row) {
        if (nodes[row] != not_found) {
            const auto local = local_transform<Transform>({&archetype, column, first_row + row});
            if (!same_value(local, frames_[nodes[row]].local.transform)) {
                frames_[nodes[row]].local = prepare(local);
                findings.moved.push_back(nodes[row]);
            }
        }
    }
    if (inspection.may_be_relinked) {
        tree_.find_edits(inspection.storage, archetype.entities_in(block), nodes,
                         inspection.mirror.members_in(archetype.index(), block), findings.edits);
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::restructure(const Inspection& inspection, Findings& findings) {
    const Storage& storage = inspection.storage;
    const auto is_member = [&](Entity entity) { return inspection.mirror.is_member(storage, entity); };
    const std::vector<NodeId> added =
        tree_.update(storage, inspection.mirror.departed(storage), findings.edits, is_member);
    frames_.resize(tree_.id_limit());
    motions_.resize(tree_.id_limit());
    for (const NodeId node : added) {
        frames_[node].local =
            prepare(local_transform<Transform>(storage.find(tree_.entity(node), inspection.transform)));
        findings.moved.push_back(node);
    }
    for (const PrunedTree::Edit& edit : findings.edits) {
        findings.moved.push_back(edit.node);
        if (edit.is_member && !tree_.entity(edit.node)) {
            placed_.push_back(edit.entity); // It has left its parent, and needs no node any more.
        }
    }
    std::erase_if(findings.moved, [this](NodeId node) { return !tree_.entity(node); });
}

/// Those that no other carries, each once. Remembering each climb's answer along its way keeps this linear.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
std::vector<NodeId> Hierarchy<Real, Dim>::topmost(std::span<const NodeId> moved) {
    std::vector<NodeId> known;
    for (const NodeId node : moved) {
        if (std::exchange(motions_[node], Motion::moved) == Motion::unknown) {
            known.push_back(node);
        }
    }
    std::vector<NodeId> tops;
    for (std::size_t i = 0, distinct = known.size(); i < distinct; ++i) {
        const std::size_t first_climbed = known.size();
        NodeId above = tree_.parent(known[i]);
        for (; above != not_found && motions_[above] == Motion::unknown; above = tree_.parent(above)) {
            known.push_back(above);
        }
        const bool is_top = above == not_found || motions_[above] == Motion::still;
        for (const NodeId climbed : std::span(known).subspan(first_climbed)) {
            motions_[climbed] = is_top ? Motion::still : Motion::carried;
        }
        if (is_top) {
            tops.push_back(known[i]);
        }
    }
    for (const NodeId node : known) {
        motions_[node] = Motion::unknown;
    }
    return tops;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::place_subtrees(std::vector<NodeId> tops, const LoopRunner& runner) {
    struct Task {
        std::size_t first_top;
        std::size_t first_placed;
    };
    std::vector<Task> tasks;
    std::size_t placed_count = placed_.size();
    for (std::size_t i = 0; i < tops.size(); ++i) {
        if (tasks.empty() || placed_count - tasks.back().first_placed >= members_per_task) {
            tasks.push_back({i, placed_count});
        }
        constexpr std::size_t lead = 16;
        fetch_soon(&tree_[tops[std::min(i + lead, tops.size() - 1)]]);
        const PrunedTree::Node& top = tree_[tops[i]];
        placed_count += (top.is_member ? 1 : 0) + top.members_below.size();
        if (top.is_wide) {
            place(tops[i]);
            tops.insert(tops.end(), top.children.begin(), top.children.end());
        }
    }
    placed_.resize(placed_count);
    runner.run(tasks.size(), [&](std::size_t task) {
        const std::size_t end = task + 1 < tasks.size() ? tasks[task + 1].first_top : tops.size();
        std::size_t next = tasks[task].first_placed;
        std::vector<NodeId> path;
        for (std::size_t i = tasks[task].first_top; i < end; ++i) {
            const PrunedTree::Node& top = tree_[tops[i]];
            if (!top.is_wide) {
                place(tops[i]);
            }
            if (top.is_member) {
                placed_[next++] = tree_.entity(tops[i]);
            }
            for (const NodeId member : top.members_below) {
                place_below_placed(member, path);
                placed_[next++] = tree_.entity(member);
            }
        }
    });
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
    motions_.resize(locals.size());
    for (NodeId node = 0; node < locals.size(); ++node) {
        frames_[node].local = prepare(locals[node]);
        place(node);
    }
}

/// Its parent's world transform is up to date.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::place(NodeId node) noexcept {
    Frame& frame = frames_[node];
    const NodeId parent = tree_.parent(node);
    if (parent != not_found) {
        compose(frames_[parent].world, frame.local, frame.world);
    } else {
        frame.world = frame.local;
    }
    frame.placed_in = round_;
}

/// Some ancestor has been placed in this round, and those in between may not have been.
template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void Hierarchy<Real, Dim>::place_below_placed(NodeId node, std::vector<NodeId>& path) {
    for (NodeId above = tree_.parent(node); frames_[above].placed_in != round_; above = tree_.parent(above)) {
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
