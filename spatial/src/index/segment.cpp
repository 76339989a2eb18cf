// The lookup along a segment. The segment is followed a few cells at a time, so a visitor that stops at the first hit
// pays only for the way there. The parts before and after the core hold only outliers, and are one section each.

#include "best_hits.hpp"
#include "contact.hpp"
#include "option_checks.hpp"

#include <shoal/kernel/math.hpp>
#include <shoal/spatial/detail/index/ordered_lookups.hpp>
#include <shoal/spatial/detail/index/scan.hpp>

#include <numeric>

namespace shoal::detail {
namespace {

/// Where the segment is cut: `count` equal sections lie between the two distances.
struct Sections {
    double enters;
    double leaves;
    std::size_t count;
};

Sections sections_of(const Segment& segment, const Grid& grid) noexcept {
    Sections sections{0, segment.length, 1};
    for (std::size_t axis = 0; axis < segment.from.size(); ++axis) {
        if (const double way = segment.direction[axis]; way != 0) {
            const auto [low, high] = grid.core_on(axis);
            const double reach = 2 * (grid.largest_extent[axis] + grid.cell_size);
            const auto [enters, leaves] =
                std::minmax({(low - reach - segment.from[axis]) / way, (high + reach - segment.from[axis]) / way});
            sections.enters = std::clamp(enters, sections.enters, segment.length);
            sections.leaves = std::min(sections.leaves, leaves);
        }
    }
    sections.leaves = std::max(sections.enters, sections.leaves);
    const double count =
        (sections.leaves - sections.enters) / (2 * (grid.cell_size + std::ranges::max(grid.largest_extent)));
    // Beyond that, one pass over the whole table is less work.
    sections.count = count < grid.outlier_bucket() ? static_cast<std::size_t>(count) + 1 : 1;
    return sections;
}

template <class Real, std::size_t Dim>
class SegmentWalk {
public:
    SegmentWalk(const PointTable<Real, Dim>& table, const Segment& segment, SlotRank rank,
                FunctionRef<bool(std::uint32_t, Real)> visit)
        : table_(table), segment_(segment), list_(rank), visit_(visit) {}

    /// Visits all that is first touched up to `end`. False if the visitor stopped.
    bool go_to(double end) {
        double stride = unbounded;
        for (std::size_t capacity = 16;; capacity = list_.room()) {
            const double goal = std::min(end, reached_ + stride);
            list_.start_round(capacity);
            offer_between(reached_, goal);
            for (const auto [distance, slot] : list_.end_round()) {
                if (!visit_(slot, static_cast<Real>(distance))) {
                    return false;
                }
            }
            const double start = std::exchange(reached_, list_.is_full() ? list_.worst_key() : goal);
            if (!list_.is_full() && goal == end) {
                return true;
            }
            // Where hits are dense, each round looks only about as far as the list has room for.
            stride = std::max(2 * (reached_ - start), end * 0x1p-40);
        }
    }

private:
    /// Passes the extents whose boxes meet the section's, and a few that nearly do.
    struct SectionTest : CentredTest<Real, Dim> {
        using Vector = TileVector<Real>;

        unsigned operator()(TilePart part) const noexcept {
            unsigned meets = ~0U;
            for (std::size_t axis = 0; axis < Dim; ++axis) {
                const Vector reach = load_column(extents[axis], part) + Vector(half_sizes[axis]);
                meets &= lane_bits(xsimd::abs(this->gaps(part, axis)) <= reach * Vector(rounding_margin<Real>));
            }
            return meets;
        }

        std::array<const Real*, Dim> extents;
        std::array<Real, Dim> half_sizes;
    };

    void offer_between(double start, double end) {
        Region region{.box = {}, .meets_extents = true};
        SectionTest test{{table_.tiles(), {}, table_.half_box(), all_edges(table_)}, {}, {}};
        for (std::size_t axis = 0; axis < Dim; ++axis) {
            const double half = segment_.half_box[axis];
            const double middle = wrap_into(segment_.at(std::midpoint(start, end), axis), half);
            const double way = (end - start) / 2 * segment_.direction[axis];
            const double scale = std::abs(segment_.from[axis]) + end + (half != unbounded ? half : 0);
            region.box.low[axis] = middle - std::abs(way);
            region.box.high[axis] = middle + std::abs(way);
            region.half_diagonal[axis] = way;
            region.radius = std::max(region.radius, scale * 0x1p-44);

            constexpr double largest = std::numeric_limits<Real>::max();
            test.centre[axis] = static_cast<Real>(std::clamp(middle, -largest, largest));
            test.half_sizes[axis] = static_cast<Real>(std::min(
                largest, std::abs(way) + (scale * 0x1p-44) + (std::abs(middle) * (rounding_margin<Real> - 1))));
            test.extents[axis] = table_.extents(axis);
        }
        Scan(table_).run(test, region, [&](Slots slots) {
            for (const std::uint32_t slot : slots) {
                const Shape<Real, Dim> shape = table_.shape(slot);
                const double distance =
                    first_contact(segment_, to_triple(shape.centre), to_triple(shape.half_sizes), table_.extent_kind());
                if (distance <= end) {
                    list_.offer({distance, slot});
                }
            }
            return true;
        });
    }

    const PointTable<Real, Dim>& table_;
    const Segment& segment_;
    BestHits list_;
    FunctionRef<bool(std::uint32_t, Real)> visit_;
    double reached_ = 0;
};

} // namespace

template <class Real, std::size_t Dim>
void visit_along(const PointTable<Real, Dim>& table, const std::array<Real, Dim>& from, const std::array<Real, Dim>& to,
                 SlotRank rank, FunctionRef<bool(std::uint32_t, Real)> visit) {
    if (!is_finite(from) || !is_finite(to)) {
        return;
    }
    Segment segment{to_triple(wrap_into(from, table.half_box())), {}, 0, {unbounded, unbounded, unbounded}};
    for (std::size_t axis = 0; axis < Dim; ++axis) {
        segment.half_box[axis] = table.half_box()[axis];
        segment.direction[axis] = static_cast<double>(to[axis]) - from[axis];
        check_option(std::abs(segment.direction[axis]) <= 2 * segment.half_box[axis],
                     "a segment's length along a periodic axis", std::abs(segment.direction[axis]),
                     "at most the box's side, so cut it into shorter ones");
    }
    segment.length = math::hypot(segment.direction[0], segment.direction[1], segment.direction[2]);
    check_option(segment.length < 0x1p1000, "a segment's length", segment.length, "less than 1e301");
    for (double& way : segment.direction) {
        way = way != 0 ? way / segment.length : 0;
    }

    const Sections sections = sections_of(segment, table.layers()[0].grid);
    SegmentWalk<Real, Dim> walk(table, segment, rank, visit);
    bool goes_on = sections.enters == 0 || walk.go_to(sections.enters);
    for (std::size_t section = 1; goes_on && section <= sections.count; ++section) {
        goes_on = walk.go_to(std::lerp(sections.enters, sections.leaves,
                                       static_cast<double>(section) / static_cast<double>(sections.count)));
    }
    if (goes_on && sections.leaves < segment.length) {
        walk.go_to(segment.length);
    }
}

template void visit_along(const PointTable<float, 2>&, const std::array<float, 2>&, const std::array<float, 2>&,
                          SlotRank, FunctionRef<bool(std::uint32_t, float)>);
template void visit_along(const PointTable<float, 3>&, const std::array<float, 3>&, const std::array<float, 3>&,
                          SlotRank, FunctionRef<bool(std::uint32_t, float)>);
template void visit_along(const PointTable<double, 2>&, const std::array<double, 2>&, const std::array<double, 2>&,
                          SlotRank, FunctionRef<bool(std::uint32_t, double)>);
template void visit_along(const PointTable<double, 3>&, const std::array<double, 3>&, const std::array<double, 3>&,
                          SlotRank, FunctionRef<bool(std::uint32_t, double)>);

} // namespace shoal::detail
