#include "tree_builder.hpp"

#include <numeric>

namespace shoal::detail {
namespace {

/// A subtree of at most this many points is one task.
constexpr std::uint32_t task_slots = 8192;

} // namespace

template <class Real, std::size_t Dim>
void OverfullCells::build(std::span<const SlotRun> cells, const LayerSlots<Real, Dim>& slots,
                          const Shapes<Real, Dim>& shapes, const LoopRunner& runner) {
    using Builder = TreeBuilder<Real, Dim>;
    cells_.clear();
    std::uint32_t node_count = 0;
    std::size_t item_count = 0;
    for (const SlotRun cell : cells) {
        cells_.push_back({node_count, cell});
        node_count += (2 * leaves_for(cell.size())) - 1;
        item_count += cell.size();
    }
    resize_for_overwrite(nodes_, node_count);
    if (cells.empty()) {
        return;
    }
    Buffer<typename Builder::Item> items(item_count);
    std::vector<typename Builder::Subtree> level;
    for (std::span<typename Builder::Item> rest(items); const SlotRun cell : cells) {
        const std::uint32_t root = cells_[level.size()].root;
        nodes_[root].slots = cell;
        level.push_back({root, rest.first(cell.size())});
        run_in_pieces(runner, cell.size(), task_slots, [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                rest[i] = {slots.tiles.point(slots.first_slot + cell.first + i), slots.order[cell.first + i]};
            }
        });
        rest = rest.subspan(cell.size());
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
    runner.run(cells_.size(), [&](std::size_t index) {
        for_each_coincident(cells_[index], [&](std::span<std::uint32_t> set, std::uint32_t first_slot) {
            std::iota(set.begin(), set.end(), first_slot);
            if (!std::ranges::is_sorted(set, {}, rank_of)) {
                std::ranges::sort(set, {}, rank_of);
            }
        });
    });
}

void OverfullCells::for_each_coincident(Cell& cell,
                                        FunctionRef<void(std::span<std::uint32_t>, std::uint32_t)> visit) const {
    for (const Node& node : std::span(nodes_).subspan(cell.root, (2 * leaves_for(cell.slots.size())) - 1)) {
        if (node.is_coincident) {
            cell.by_rank.resize(cell.slots.size());
            visit(std::span(cell.by_rank).subspan(node.slots.first - cell.slots.first, node.slots.size()),
                  node.slots.first);
        }
    }
}

const OverfullCells::Cell* OverfullCells::first_cell_in(SlotRun run) const noexcept {
    const auto cell =
        std::ranges::lower_bound(cells_, run.first, {}, [](const Cell& other) { return other.slots.first; });
    return cell != cells_.end() && cell->slots.first < run.end ? &*cell : nullptr;
}

std::span<const std::uint32_t> OverfullCells::lowest_ranks(const Cell& cell, const Node& set,
                                                           std::size_t count) noexcept {
    return std::span(cell.by_rank)
        .subspan(set.slots.first - cell.slots.first, std::min<std::size_t>(set.slots.size(), count + cell.erasures));
}

void OverfullCells::note_erasure(std::uint32_t slot) noexcept {
    const auto cell = std::ranges::upper_bound(cells_, slot, {}, [](const Cell& other) { return other.slots.end; });
    if (cell != cells_.end() && cell->slots.first <= slot) {
        ++cell->erasures;
    }
}

void OverfullCells::compact_coincident(FunctionRef<bool(std::uint32_t)> is_erased) {
    constexpr std::uint32_t most_erasures = 32;
    for (Cell& cell : cells_) {
        if (cell.erasures > most_erasures && !cell.by_rank.empty()) {
            for_each_coincident(cell, [&](std::span<std::uint32_t> set, std::uint32_t /*first_slot*/) {
                // Only the order of those that stay matters, so this needs no buffer.
                for (std::size_t kept = 0; std::uint32_t& slot : set) {
                    if (!is_erased(slot)) {
                        std::swap(slot, set[kept++]);
                    }
                }
            });
            cell.erasures = 0;
        }
    }
}

template void OverfullCells::build(std::span<const SlotRun>, const LayerSlots<float, 2>&, const Shapes<float, 2>&,
                                   const LoopRunner&);
template void OverfullCells::build(std::span<const SlotRun>, const LayerSlots<float, 3>&, const Shapes<float, 3>&,
                                   const LoopRunner&);
template void OverfullCells::build(std::span<const SlotRun>, const LayerSlots<double, 2>&, const Shapes<double, 2>&,
                                   const LoopRunner&);
template void OverfullCells::build(std::span<const SlotRun>, const LayerSlots<double, 3>&, const Shapes<double, 3>&,
                                   const LoopRunner&);

} // namespace shoal::detail
