#include "option_checks.hpp"

#include <shoal/kernel/detail/address_map.hpp>
#include <shoal/kernel/error.hpp>
#include <shoal/spatial/detail/point_table.hpp>

#include <limits>

namespace shoal::detail {

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
PointTable<Real, Dim>::PointTable(const SpatialOptions& options) : options_(options) {
    const auto is_length = [](double length) {
        return length >= std::numeric_limits<Real>::min() && length <= std::numeric_limits<Real>::max();
    };
    check_option(is_length(options.cell_size), "cell_size", options.cell_size, "positive and finite");
    for (std::size_t axis = 0; axis < options.box.size(); ++axis) {
        const double side = options.box[axis];
        check_option(side == 0 || is_length(side), "a side of the box", side,
                     "positive and finite, or 0 for an open axis");
        check_option(side == 0 || axis < Dim, "the third side of the box", side, "0, since the points have two axes");
    }
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        const auto side = static_cast<Real>(options.box[axis]);
        grid_.half_box[axis] = side != 0 ? side / 2 : std::numeric_limits<Real>::infinity();
    }
}

template <class Real, std::size_t Dim>
    requires Space<Real, Dim>
void PointTable<Real, Dim>::rebuild(std::span<const Point> points, const LoopRunner& runner) {
    if (points.size() >= not_found - load_slack) {
        throw Error("a spatial hash holds fewer than 2^32 points: split them between several");
    }
    size_ = 0; // Empty rather than half built, should memory run out.
    grid_.fit(points, options_.cell_size);
    const Grid<Real, Dim> grid = grid_;

    resize_for_overwrite(keys_, points.size());
    run_in_pieces(runner, points.size(), points_per_task, [&](std::size_t first, std::size_t last) {
        const Grid<Real, Dim> local = grid; // The compiler must otherwise reload it after each key that it stores.
        for (std::size_t i = first; i < last; ++i) {
            keys_[i] = local.bucket_of(points[i]);
        }
    });
    buckets_.sort(keys_, std::size_t{grid.bucket_count()} + 1, runner);

    const std::size_t finite = buckets_.starts()[grid.bucket_count()];
    for (Buffer<Real>& column : columns_) {
        resize_for_overwrite(column, finite + load_slack);
        std::fill_n(&column[finite], load_slack, Real{0});
    }
    run_in_pieces(runner, finite, points_per_task, [&](std::size_t first, std::size_t last) {
        const Point half_box = grid.half_box;
        for (std::size_t slot = first; slot < last; ++slot) {
            const Point point = wrap_into(points[buckets_.order()[slot]], half_box);
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                columns_[axis][slot] = point[axis];
            }
        }
    });
    size_ = finite;
    left_out_ = points.size() - finite;
}

template class PointTable<float, 2>;
template class PointTable<float, 3>;
template class PointTable<double, 2>;
template class PointTable<double, 3>;

} // namespace shoal::detail
