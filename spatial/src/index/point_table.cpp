#include "buckets.hpp"
#include "option_checks.hpp"
#include "overfull_cells.hpp"
#include "survey.hpp"

#include <shoal/kernel/detail/support/address_map.hpp>
#include <shoal/kernel/detail/support/wide_loop.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/index/point_table.hpp>

namespace shoal::detail {
namespace {

template <class Real, std::size_t Dim>
bool has_usual_extent(const Grid& grid, const Shape<Real, Dim>& shape) noexcept {
    bool is_usual = true;
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        is_usual = is_usual && shape.half_sizes[axis] >= 0 && shape.half_sizes[axis] <= grid.largest_extent[axis];
    }
    return is_usual;
}

/// Returns the bucket of a wrapped shape. An invalid one gets the bucket after the outliers', which no lookup reaches.
template <class Real, std::size_t Dim>
[[gnu::always_inline]] inline std::uint32_t key_of(const Grid& grid, const Shape<Real, Dim>& shape,
                                                   bool has_extent = true) noexcept {
    const std::uint32_t bucket =
        !has_extent || has_usual_extent(grid, shape) ? bucket_of(grid, shape.centre) : grid.outlier_bucket();
    return bucket != grid.outlier_bucket() || shape.is_valid() ? bucket : bucket + 1;
}

/// Writes the bucket of each point whose cell doesn't fold, and `not_found` for the others, with no branch. Returns
/// whether there are any others.
template <bool IsPeriodic, class Real, std::size_t Dim>
bool find_usual_keys(const Grid& grid, const std::array<Real, Dim> half_box,
                     std::span<const std::array<Real, Dim>> points, std::uint32_t* __restrict keys) noexcept {
    const std::array<GridAxis, 3> axes = grid.axes;
    std::uint32_t highest = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
        std::uint32_t bucket = 0;
        std::uint32_t misses = 0;
#pragma GCC unroll 3
        for (std::size_t done = 0; done < Dim; ++done) {
            const std::size_t axis = Dim - 1 - done;
            const Real x = points[i][axis];
            const auto is_outside = [&](Real at) { return IsPeriodic && std::abs(at) > half_box[axis]; };
            const Real nearer = is_outside(x) ? x - std::copysign(half_box[axis] + half_box[axis], x) : x;
            const double in_box = axes[axis].place(nearer) - (IsPeriodic ? axes[axis].unfolded[0] : 0);
            const double from_start = in_box >= 0 ? in_box : axes[axis].unfolded[1];
            const auto cell =
                static_cast<std::uint32_t>(static_cast<std::int32_t>(std::min(from_start, axes[axis].unfolded[1])));
            misses |= (cell == axes[axis].buckets ? not_found : 0) | (is_outside(nearer) ? not_found : 0);
            bucket = (bucket * axes[axis].buckets) + cell;
        }
        keys[i] = bucket | misses;
        highest |= misses;
    }
    return highest != 0;
}

/// It probes every `most_plain_slots`-th slot, since any overfull cell must cover one of those.
std::vector<SlotRun> find_overfull_cells(std::span<const std::uint32_t> starts, std::uint32_t slots,
                                         const LoopRunner& runner) {
    constexpr std::size_t probes_per_task = 32;
    std::vector<SlotRun> runs(divide_up(slots, most_plain_slots));
    run_in_pieces(runner, runs.size(), probes_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t probe = first; probe < last; ++probe) {
            const auto end = std::ranges::upper_bound(starts, probe * most_plain_slots);
            runs[probe] = {end[-1], end[0]};
        }
    });
    std::erase_if(runs, [](SlotRun run) { return run.size() <= most_plain_slots; });
    runs.erase(std::ranges::unique(runs, {}, &SlotRun::first).begin(), runs.end());
    return runs;
}

template <class Real, std::size_t Dim>
struct SortedPoints {
    [[nodiscard]] std::array<Real, Dim> get(std::size_t index) const noexcept {
        return is_periodic ? wrap_into(points[index], half_box) : points[index];
    }
    void put(std::size_t slot, const std::array<Real, Dim>& point, std::uint32_t index) const noexcept {
        tiles.put(first_slot + slot, point, index);
    }

    const std::array<Real, Dim>* points;
    Tiles<Real, Dim> tiles;
    std::size_t first_slot;
    bool is_periodic;
    std::array<Real, Dim> half_box;
};

} // namespace

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
PointTable<Real, Dim>::PointTable(const SpatialOptions& options, IndicesInTiles in_tiles)
    : tile_columns_(in_tiles == IndicesInTiles::yes ? Dim + 1 : Dim), options_(options) {
    check_length<Real>("cell_size", options.cell_size, "to have one chosen");
    check_length<Real>("reach", options.reach, "for the cell size");
    check_box<Real>(options.box, Dim);
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        const auto side = static_cast<Real>(options.box[axis]);
        half_box_[axis] = side != 0 ? side / 2 : std::numeric_limits<Real>::infinity();
        is_periodic_ = is_periodic_ || side != 0;
        for (Layer& layer : layers_) {
            layer.grid.axes[axis].half_side = half_box_[axis];
        }
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::rebuild(const Shapes<Real, Dim>& shapes, const LoopRunner& runner) {
    const Survey bulk = survey(shapes, half_box_, options_.cell_size != 0, runner);
    // In smaller cells, any lookup that finds something would cross many that are empty.
    const double cell_size = options_.cell_size != 0 ? std::max(options_.cell_size, bulk.neighbor_distance) : 0;
    rebuild(shapes, {bulk.core, bulk.largest_extent, cell_size}, runner);
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::rebuild(const Shapes<Real, Dim>& shapes, const Fit& fit, const LoopRunner& runner) {
    // The rest of the slots are for the second layer.
    if (shapes.centres.size() > std::size_t{not_found} / 8 * 7) {
        throw Error("a spatial hash holds at most 3.7 billion points: split them between several");
    }
    layers_[0].slot_count = layers_[1].slot_count = 0; // Empty rather than half built, should memory run out.
    erased_[0].clear();
    erased_[1].clear();
    marks_.clear();
    kind_ = shapes.kind;
    fit_ = fit;
    layers_[0].grid.largest_extent = layers_[1].grid.largest_extent = fit.largest_extent;
    layers_[0].grid.fit(fit.core, shapes.centres.size(), fit.cell_size, Dim);
    fill(layers_[0], shapes, runner);
    layers_[1].first_slot = layers_[0].slot_count;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::set_recent(const Shapes<Real, Dim>& shapes) {
    layers_[1].slot_count = 0;
    erased_[1].clear();
    layers_[1].grid.fit(fit_.core, shapes.centres.size(), 0, Dim);
    marks_.cover(std::size_t{layers_[0].grid.outlier_bucket()} + 2);
    fill(layers_[1], shapes, LoopRunner{});
    for (std::uint32_t slot = layers_[1].first_slot; slot < slot_count(); ++slot) {
        marks_.mark(key_of(layers_[0].grid, shape(slot)));
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::fill(Layer& layer, const Shapes<Real, Dim>& shapes, const LoopRunner& runner) {
    make_room(layer.first_slot, layer.first_slot + shapes.centres.size());
    const SortedPoints<Real, Dim> cargo{shapes.centres.data(), writable_tiles(), layer.first_slot, is_periodic_,
                                        half_box_};
    find_keys(layer.grid, shapes, runner);
    layer.buckets.sort(keys_, std::size_t{layer.grid.outlier_bucket()} + 2, runner, cargo);

    const SlotRun outliers = layer.slots_of(layer.grid.outlier_bucket());
    if (!layer.overfull_cells) {
        layer.overfull_cells = Indirect<OverfullCells>::make();
    }
    layer.overfull_cells->build(find_overfull_cells(layer.buckets.starts(), outliers.end, runner),
                                LayerSlots<Real, Dim>{layer.buckets.mutable_order(), cargo.tiles, layer.first_slot},
                                shapes, runner);
    copy_extents(layer, shapes, runner);
    layer.has_outliers = outliers.size() != 0;
    layer.has_extents = kind_ != ExtentKind::none;
    layer.slot_count = outliers.end;
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::make_room(std::size_t kept, std::size_t slots) {
    const std::size_t padded = ((slots / tile_slots) + spare_tiles) * tile_slots;
    const auto resize = [&](Buffer<Real>& numbers, std::size_t count) {
        kept == 0 ? resize_for_overwrite(numbers, count) : numbers.resize(count);
    };
    resize(coordinates_, padded * tile_columns_);
    for (std::size_t slot = slots; slot < padded; ++slot) {
        writable_tiles().put(slot, {});
    }
    for (Buffer<Real>& column : std::span(extents_).first(width_of(kind_, Dim))) {
        resize(column, padded);
        std::ranges::fill(std::span(column).subspan(slots), Real{0});
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::find_keys(const Grid& shared_grid, const Shapes<Real, Dim>& shapes,
                                      const LoopRunner& runner) {
    resize_for_overwrite(keys_, shapes.centres.size());
    run_in_pieces(runner, keys_.size(), points_per_task, [&](std::size_t first, std::size_t last) {
        // The compiler must otherwise reload these after each key that it stores.
        const Grid grid = shared_grid;
        const Point half_box = half_box_;
        std::uint32_t* const keys = keys_.data();
        const bool are_any_left = on_best_simd([&, points = shapes.centres.subspan(first, last - first)] {
            return is_periodic_ ? find_usual_keys<true>(grid, half_box, points, keys + first)
                                : find_usual_keys<false>(grid, half_box, points, keys + first);
        });
        const bool has_extents = kind_ != ExtentKind::none;
        for (std::size_t i = first; (are_any_left || has_extents) && i < last; ++i) {
            if (keys[i] == not_found || (has_extents && !has_usual_extent(grid, shapes[i]))) {
                const Shape<Real, Dim> shape = shapes[i];
                keys[i] = key_of(grid, Shape<Real, Dim>{wrap_into(shape.centre, half_box), shape.half_sizes});
            }
        }
    });
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::copy_extents(const Layer& layer, const Shapes<Real, Dim>& shapes,
                                         const LoopRunner& runner) {
    const std::size_t width = width_of(kind_, Dim);
    run_in_pieces(
        runner, width != 0 ? shapes.centres.size() : 0, points_per_task, [&](std::size_t first, std::size_t last) {
            for (std::size_t number = 0; number < width; ++number) {
                std::ranges::transform(layer.buckets.order().subspan(first, last - first),
                                       &extents_[number][layer.first_slot + first],
                                       [&](std::size_t index) { return shapes.extents[(index * width) + number]; });
            }
        });
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
SHOAL_DETAIL_FLATTEN void PointTable<Real, Dim>::move(std::span<Move> moves) noexcept {
    const auto wrapped = [this](const Shape<Real, Dim>& shape) {
        return Shape<Real, Dim>{is_periodic_ ? wrap_into(shape.centre, half_box_) : shape.centre, shape.half_sizes};
    };
    const auto stays = [&](std::uint32_t slot, const Shape<Real, Dim>& to) {
        const Layer& layer = layers_[slot < layers_[1].first_slot ? 0 : 1];
        const SlotRun run = layer.slots_of(key_of(layer.grid, to, kind_ != ExtentKind::none));
        // In an overfull cell it could leave the boxes above it.
        if (run.size() > most_plain_slots && (to.centre != point(slot) || to.half_sizes != shape(slot).half_sizes)) {
            return false;
        }
        return slot - layer.first_slot - run.first < run.size();
    };
    // All are decided before any is moved, so that no branch waits for a bucket to be found.
    constexpr std::size_t moves_per_round = 128;
    for (std::size_t first = 0; first < moves.size(); first += moves_per_round) {
        const std::span<Move> round = moves.subspan(first, std::min(moves_per_round, moves.size() - first));
        for (Move& move : round) {
            if (move.slot != not_found) {
                fetch_soon(&tiles().at(move.slot, 0));
                fetch_soon(&tiles().at(move.slot, Dim - 1));
                move.is_done = stays(move.slot, wrapped(move.shape));
            }
        }
        for (const Move& move : round) {
            if (!move.is_done) {
                continue;
            }
            const Shape<Real, Dim> to = wrapped(move.shape);
            if (move.slot >= layers_[1].first_slot) {
                marks_.mark(key_of(layers_[0].grid, to));
            }
            writable_tiles().put(move.slot, to.centre);
            for (std::size_t number = 0; number < width_of(kind_, Dim); ++number) {
                extents_[number][move.slot] = to.half_sizes[number];
            }
        }
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::erase(std::uint32_t slot) {
    const std::size_t layer = slot < layers_[1].first_slot ? 0 : 1;
    erased_[layer].push_back({slot, tiles().at(slot, 0)});
    layers_[layer].overfull_cells->note_erasure(slot - layers_[layer].first_slot);
    writable_tiles().at(slot, 0) = std::numeric_limits<Real>::quiet_NaN();
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::compact_coincident() {
    for (Layer& layer : layers_) {
        if (layer.slot_count != 0) {
            layer.overfull_cells->compact_coincident(
                [&](std::uint32_t slot) { return is_erased(layer.first_slot + slot); });
        }
    }
}

template class PointTable<float, 2>;
template class PointTable<float, 3>;
template class PointTable<double, 2>;
template class PointTable<double, 3>;

} // namespace shoal::detail
