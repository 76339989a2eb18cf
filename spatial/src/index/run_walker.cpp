
#include "run_walker.hpp"
#include "buckets.hpp"

#include <shoal/kernel/math.hpp>

#include <numeric>
#include <utility>

namespace shoal::detail {
namespace {

double gap_between(double low, double high, double other_low, double other_high) noexcept {
    return std::max({0.0, other_low - high, low - other_high});
}

} // namespace

// NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.UninitializedObject): the arrays are written before they are read.
RunWalker::RunWalker(const Layers& layers, const Region& region) noexcept
    : region_(region), layer_(layers.data()), end_(layers.data() + layers.size()) {}

std::span<const SlotRun> RunWalker::next() noexcept {
    std::size_t count = 0;
    for (std::uint32_t slots = 0; slots < slots_per_stretch_ && count < stretch_.size();) {
        if (depth_ == 0 && coincident_count_ == 0 && pending_[0].size() == 0) {
            if (!advance()) {
                break;
            }
        } else if (const SlotRun run = depth_ != 0 || coincident_count_ != 0 ? next_leaf() : next_plain_run();
                   run.size() != 0) {
            stretch_[count++] = {layer_->first_slot + run.first, layer_->first_slot + run.end};
            slots += run.size();
        }
    }
    slots_per_stretch_ =
        std::min(slots_per_stretch_ + (slots_per_stretch_ / 4), TileList::most_slots - most_plain_slots);
    return {stretch_.data(), count};
}

double RunWalker::distance_to(const Bounds& bounds) const noexcept {
    double sum = 0;
    for (std::size_t index = 0; index < bounds.low.size(); ++index) {
        const auto gap_by = [&](double shift) {
            return gap_between(region_.box.low[index] + shift, region_.box.high[index] + shift, bounds.low[index],
                               bounds.high[index]);
        };
        double gap = gap_by(0);
        if (const GridAxis& axis = layer_->grid.axes[index]; axis.half_side != unbounded) {
            gap = std::max(0.0, std::min({gap, gap_by(2 * axis.half_side), gap_by(-2 * axis.half_side)}) - axis.slack);
        }
        sum += gap * gap;
    }
    return region_.half_diagonal == Triple{} || meets_diagonal(bounds) ? sum : std::numeric_limits<double>::quiet_NaN();
}

/// Returns false only if some plane through the diagonal leaves the whole box on one side.
bool RunWalker::meets_diagonal(const Bounds& bounds) const noexcept {
    const Triple& way = region_.half_diagonal;
    Triple offset{};
    Triple half{};
    for (std::size_t axis = 0; axis < way.size(); ++axis) {
        const double middle = std::midpoint(bounds.low[axis], bounds.high[axis]);
        const double half_side = layer_->grid.axes[axis].half_side;
        offset[axis] = wrap_into(middle - std::midpoint(region_.box.low[axis], region_.box.high[axis]), half_side);
        half[axis] = bounds.high[axis] - middle + region_.radius + layer_->grid.axes[axis].slack;
        half[axis] += (half[axis] + std::abs(middle) + std::abs(way[axis])) * 0x1p-44;
        if (half[axis] + std::abs(way[axis]) >= half_side) {
            half[axis] = unbounded; // It may meet a second image.
        }
    }
    for (std::size_t a = 0; a < way.size(); ++a) {
        const std::size_t b = (a + 1) % way.size();
        if (std::abs((offset[a] * way[b]) - (offset[b] * way[a])) >
            (half[a] * std::abs(way[b])) + (half[b] * std::abs(way[a]))) {
            return false;
        }
    }
    return true;
}

/// Descends to the next leaf, nearer children first. The result is empty if the pending node holds no hit.
SlotRun RunWalker::next_leaf() noexcept {
    if (coincident_count_ != 0) [[unlikely]] {
        return next_coincident();
    }
    const OverfullCells& trees = *layer_->overfull_cells;
    const double limit = region_.radius * region_.radius;
    for (PendingNode next = nodes_[--depth_]; next.distance <= limit;) {
        const OverfullCells::Node& node = trees[next.node];
        if (node.second_child == 0) {
            return node.slots;
        }
        if (node.is_coincident && enter_coincident(node)) [[unlikely]] {
            return next_coincident();
        }
        PendingNode other{node.second_child, distance_to(trees[node.second_child].bounds)};
        next = {next.node + 1, distance_to(trees[next.node + 1].bounds)};
        if (!(next.distance <= other.distance) && other.distance <= limit) {
            std::swap(next, other);
        }
        if (other.distance <= limit) {
            nodes_[depth_++] = other;
        }
    }
    return {0, 0};
}

bool RunWalker::enter_coincident(const OverfullCells::Node& node) noexcept {
    const std::span<const std::uint32_t> wanted = OverfullCells::lowest_ranks(*cell_, node, region_.most_coincident);
    coincident_ = wanted.data();
    coincident_count_ = wanted.size() <= node.slots.size() / 2 ? wanted.size() : 0;
    return coincident_count_ != 0;
}

SlotRun RunWalker::next_coincident() noexcept {
    --coincident_count_;
    const std::uint32_t slot = *coincident_++;
    return {slot, slot + 1};
}

/// Takes at most `most_plain_slots` of the pending run. If an overfull cell starts among those, it stops there and
/// enters that cell's tree.
SlotRun RunWalker::next_plain_run() noexcept {
    SlotRun& pending = pending_[0];
    if (pending.size() <= most_plain_slots) {
        return std::exchange(pending, {0, 0});
    }
    const SlotRun part{pending.first, pending.first + most_plain_slots};
    cell_ = layer_->overfull_cells->first_cell_in(part);
    if (cell_ == nullptr) {
        pending.first = part.end;
        return part;
    }
    nodes_[depth_++] = {cell_->root, distance_to((*layer_->overfull_cells)[cell_->root].bounds)};
    pending.first = cell_->slots.end;
    return {part.first, cell_->slots.first};
}

/// Sets the next pending runs, which may be empty. Outliers come first, since they may narrow a far lookup.
bool RunWalker::advance() noexcept {
    if (pending_[1].size() != 0) {
        pending_ = {pending_[1], {0, 0}};
    } else if (layer_ == end_) {
        return false;
    } else if (stage_ == Stage::outliers && layer_->slot_count != 0) {
        if (layer_->has_outliers && layer_->reaches_outliers<3>(region_)) {
            pending_[0] = layer_->slots_of(layer_->grid.outlier_bucket());
        }
        stage_ = Stage::ranges;
    } else if (stage_ == Stage::ranges && find_ranges()) {
        y_ = z_ = 0;
        stage_ = Stage::rows;
    } else if (stage_ == Stage::rows && z_ < ranges_[2].length) {
        const auto [run, wrapped] = row_of_cells(layer_->grid, ranges_, y_, z_);
        pending_ = {layer_->slots_of(run), layer_->slots_of(wrapped)};
        if (++y_ == ranges_[1].length) {
            y_ = 0;
            ++z_;
        }
    } else {
        ++layer_;
        stage_ = Stage::outliers;
    }
    return true;
}

/// Returns false if the region misses the core. A ball that only grazes the core gets the cells of its cap, not those
/// of its whole box.
bool RunWalker::find_ranges() noexcept {
    const Grid& grid = layer_->grid;
    const Triple gaps = grid.gaps_to_core(region_.box);
    Region cap = region_;
    const bool is_cut = !region_.meets_extents && gaps != Triple{} && std::isfinite(region_.radius * region_.radius);
    cap.radius = is_cut ? 0 : cap.radius;
    for (std::size_t axis = 0; axis < gaps.size(); ++axis) {
        double reach = grid.reach(region_, axis);
        if (is_cut) {
            const double aside = math::hypot(gaps[(axis + 1) % 3], gaps[(axis + 2) % 3]);
            const double radius = region_.radius * rounding_margin<double>;
            if (aside > radius) {
                return false;
            }
            reach = std::sqrt(radius - aside) * std::sqrt(radius + aside) * rounding_margin<double>;
            cap.box.low[axis] -= reach;
            cap.box.high[axis] += reach;
        }
        if (gaps[axis] > reach) {
            return false;
        }
    }
    ranges_ = grid.folded_ranges(cap);
    return true;
}

} // namespace shoal::detail
