#include "tree_builder.hpp"

#include <shoal/kernel/detail/address_map.hpp>

namespace shoal::detail {
namespace {

/// A subtree of at most this many points is one task.
constexpr std::uint32_t task_slots = 8192;

} // namespace

template <class Real, std::size_t Dim>
void CrowdTrees::build(std::span<const SlotRun> crowds, const LayerSlots<Real, Dim>& slots,
                       const Shapes<Real, Dim>& shapes, const LoopRunner& runner) {
    using Builder = TreeBuilder<Real, Dim>;
    roots_.clear();
    std::uint32_t node_count = 0;
    std::size_t item_count = 0;
    for (const SlotRun crowd : crowds) {
        roots_.push_back(node_count);
        node_count += (2 * leaves_for(crowd.size())) - 1;
        item_count += crowd.size();
    }
    resize_for_overwrite(nodes_, node_count);
    if (crowds.empty()) {
        return;
    }
    Buffer<typename Builder::Item> items(item_count);
    std::vector<typename Builder::Subtree> level;
    for (std::span<typename Builder::Item> rest(items); const SlotRun crowd : crowds) {
        nodes_[roots_[level.size()]].slots = crowd;
        level.push_back({roots_[level.size()], rest.first(crowd.size())});
        run_in_pieces(runner, crowd.size(), task_slots, [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                rest[i] = {slots.tiles.point(slots.first_slot + crowd.first + i), slots.order[crowd.first + i]};
            }
        });
        rest = rest.subspan(crowd.size());
    }

    const Builder builder(nodes_, slots, shapes);
    while (!level.empty()) {
        std::vector<typename Builder::Subtree> next(2 * level.size());
        runner.run(level.size(), [&](std::size_t i) {
            if (level[i].items.size() <= task_slots) {
                builder.build_whole(level[i]);
            } else {
                std::ranges::copy(builder.split(level[i]), &next[2 * i]);
            }
        });
        std::erase_if(next, [](const typename Builder::Subtree& tree) { return tree.items.empty(); });
        level = std::move(next);
    }
    for (std::size_t index = nodes_.size(); index-- > 0;) {
        if (Node& node = nodes_[index]; node.second_child != 0) {
            node.bounds = join(nodes_[index + 1].bounds, nodes_[node.second_child].bounds);
        }
    }
}

std::uint32_t CrowdTrees::first_root_in(SlotRun run) const noexcept {
    const auto root = std::ranges::lower_bound(roots_, run.first, {},
                                               [this](std::uint32_t node) { return nodes_[node].slots.first; });
    return root != roots_.end() && nodes_[*root].slots.first < run.end ? *root : not_found;
}

template void CrowdTrees::build(std::span<const SlotRun>, const LayerSlots<float, 2>&, const Shapes<float, 2>&,
                                const LoopRunner&);
template void CrowdTrees::build(std::span<const SlotRun>, const LayerSlots<float, 3>&, const Shapes<float, 3>&,
                                const LoopRunner&);
template void CrowdTrees::build(std::span<const SlotRun>, const LayerSlots<double, 2>&, const Shapes<double, 2>&,
                                const LoopRunner&);
template void CrowdTrees::build(std::span<const SlotRun>, const LayerSlots<double, 3>&, const Shapes<double, 3>&,
                                const LoopRunner&);

} // namespace shoal::detail
