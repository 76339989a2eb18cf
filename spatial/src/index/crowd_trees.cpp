#include "tree_builder.hpp"

#include <numeric>

namespace shoal::detail {
namespace {

/// A subtree of at most this many points is one task.
constexpr std::uint32_t task_slots = 8192;

} // namespace

template <class Real, std::size_t Dim>
void CrowdTrees::build(std::span<const SlotRun> crowds, const LayerSlots<Real, Dim>& slots,
                       const Shapes<Real, Dim>& shapes, const LoopRunner& runner) {
    using Builder = TreeBuilder<Real, Dim>;
    crowds_.clear();
    std::uint32_t node_count = 0;
    std::size_t item_count = 0;
    for (const SlotRun crowd : crowds) {
        crowds_.push_back({node_count, crowd});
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
        const std::uint32_t root = crowds_[level.size()].root;
        nodes_[root].slots = crowd;
        level.push_back({root, rest.first(crowd.size())});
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
    const auto rank_of = [&](std::uint32_t slot) { return shapes.rank(slots.order[slot]); };
    runner.run(crowds_.size(), [&](std::size_t index) {
        for_each_stack(crowds_[index], [&](std::span<std::uint32_t> stack, std::uint32_t first_slot) {
            std::iota(stack.begin(), stack.end(), first_slot);
            if (!std::ranges::is_sorted(stack, {}, rank_of)) {
                std::ranges::sort(stack, {}, rank_of);
            }
        });
    });
}

void CrowdTrees::for_each_stack(Crowd& crowd, FunctionRef<void(std::span<std::uint32_t>, std::uint32_t)> visit) const {
    for (const Node& node : std::span(nodes_).subspan(crowd.root, (2 * leaves_for(crowd.slots.size())) - 1)) {
        if (node.is_stack) {
            crowd.by_rank.resize(crowd.slots.size());
            visit(std::span(crowd.by_rank).subspan(node.slots.first - crowd.slots.first, node.slots.size()),
                  node.slots.first);
        }
    }
}

const CrowdTrees::Crowd* CrowdTrees::first_crowd_in(SlotRun run) const noexcept {
    const auto crowd =
        std::ranges::lower_bound(crowds_, run.first, {}, [](const Crowd& other) { return other.slots.first; });
    return crowd != crowds_.end() && crowd->slots.first < run.end ? &*crowd : nullptr;
}

std::span<const std::uint32_t> CrowdTrees::lowest_ranks(const Crowd& crowd, const Node& stack,
                                                        std::size_t count) noexcept {
    return std::span(crowd.by_rank)
        .subspan(stack.slots.first - crowd.slots.first,
                 std::min<std::size_t>(stack.slots.size(), count + crowd.erasures));
}

void CrowdTrees::note_erasure(std::uint32_t slot) noexcept {
    const auto crowd = std::ranges::upper_bound(crowds_, slot, {}, [](const Crowd& other) { return other.slots.end; });
    if (crowd != crowds_.end() && crowd->slots.first <= slot) {
        ++crowd->erasures;
    }
}

void CrowdTrees::tidy_stacks(FunctionRef<bool(std::uint32_t)> is_erased) {
    constexpr std::uint32_t most_erasures = 32;
    for (Crowd& crowd : crowds_) {
        if (crowd.erasures > most_erasures && !crowd.by_rank.empty()) {
            for_each_stack(crowd, [&](std::span<std::uint32_t> stack, std::uint32_t /*first_slot*/) {
                // Only the order of those that stay matters, so this needs no buffer.
                for (std::size_t kept = 0; std::uint32_t& slot : stack) {
                    if (!is_erased(slot)) {
                        std::swap(slot, stack[kept++]);
                    }
                }
            });
            crowd.erasures = 0;
        }
    }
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
