#pragma once

// The lookups that `SpatialHash` and `SpatialIndex` have in common.

#include <shoal/spatial/detail/index/lookup_batch.hpp>
#include <shoal/spatial/detail/index/ordered_lookups.hpp>
#include <shoal/spatial/detail/index/sweep.hpp>
#include <shoal/spatial/detail/upkeep/tile_cover.hpp>

#include <optional>

namespace shoal::detail {

[[noreturn]] void throw_bad_radius(double radius);
template <FloatOrDouble Real>
[[noreturn]] void throw_bad_corners(std::size_t axis, Real low, Real high);
[[noreturn]] void throw_unpaired_corners(std::size_t lows, std::size_t highs);
[[noreturn]] void throw_no_extents();
/// Handles a radius that is negative, NaN or has no finite square. It throws for the first two, and for the last unless
/// the radius spans all members. `centre` is empty for a lookup of pairs.
template <class Real, std::size_t Dim>
void check_odd_radius(const PointTable<Real, Dim>& table, std::optional<std::array<Real, Dim>> centre, Real radius);

/// For a source whose places are plain arrays.
template <class Number, std::size_t Dim>
struct ArrayPoints {
    using Real = Number;
    using Point = std::array<Real, Dim>;
    static constexpr std::size_t dimensions = Dim;

    static Point to_array(const Point& point) noexcept { return point; }
    static Point to_point(const Point& point) noexcept { return point; }
};

/// The lookups of a `SpatialHash` and of a `SpatialIndex`. `Source` has the table, and says who is in a slot.
///
/// A visitor may return false to stop. A lookup from a place that is not finite finds nothing. None allocates, but
/// `nearest` and `along` once they have visited a thousand members.
template <class Source>
class Lookups {
    static constexpr std::size_t dimensions = Source::dimensions;
    using Offset = std::array<typename Source::Real, dimensions>;
    using Table = PointTable<typename Source::Real, dimensions>;
    /// A guard lives for as long as a lookup calls visitors.
    using Guard = typename Source::Guard;

public:
    using Real = typename Source::Real;
    using Point = typename Source::Point;
    using Member = typename Source::Member;

    struct Neighbor : Member {
        /// From the centre, or the pair's other member, to this one's nearest image.
        Point offset;
        Real distance_squared;
    };

    struct Hit : Member {
        /// From the segment's start to where it first touches this one, and 0 if it starts inside.
        Real distance;
    };

    /// Calls `visit(neighbor)` once for each member at a distance of at most `radius`.
    template <std::invocable<const Neighbor&> Visit, class = Isa>
    SHOAL_DETAIL_FLATTEN void within(const Point& centre, Real radius, Visit visit) const {
        check_reach(radius, Source::to_array(centre));
        const BallTest test(source_.table(), Source::to_array(centre), radius);
        visit_neighbors(test, visit);
    }

    /// Calls `visit(member)` once for each member from one corner to the other, both included.
    template <std::invocable<const Member&> Visit, class = Isa>
    SHOAL_DETAIL_FLATTEN void in_box(const Point& low_corner, const Point& high_corner, Visit visit) const {
        const Offset low = in_registers(Source::to_array(low_corner));
        const Offset high = in_registers(Source::to_array(high_corner));
        const Table& table = source_.table();
        if (!check_corners(low, high)) {
            return;
        }
        const Guard guard(&source_);
        Scan(table, {.payloads = source_.payloads()}).visit_passing(BoxTest(table, low, high), [&](std::uint32_t slot) {
            return visit_and_continue(visit, source_.tested_member(slot));
        });
    }

    /// `within` for each centre in turn, as `visit(nth, neighbor)`. Small lookups take much less time this way.
    template <std::invocable<std::size_t, const Neighbor&> Visit, class = Isa>
    SHOAL_DETAIL_FLATTEN void within_each(std::span<const Point> centres, Real radius, Visit visit) const {
        check_radius(radius);
        const Table& table = source_.table();
        const auto test_of = [&](std::size_t nth) { return BallTest(table, Source::to_array(centres[nth]), radius); };
        const auto may_find = [&](std::size_t nth) {
            check_reach(radius, Source::to_array(centres[nth]));
            return is_finite(Source::to_array(centres[nth]));
        };
        visit_batch(centres.size(), may_find, test_of, [&](std::size_t nth, std::uint32_t slot) {
            return visit_and_continue(visit, nth, neighbor(source_.tested_member(slot), test_of(nth).offset_to(slot)));
        });
    }

    /// `in_box` for each pair of corners in turn, as `visit(nth, member)`.
    template <std::invocable<std::size_t, const Member&> Visit, class = Isa>
    SHOAL_DETAIL_FLATTEN void in_box_each(std::span<const Point> lows, std::span<const Point> highs,
                                          Visit visit) const {
        if (lows.size() != highs.size()) {
            throw_unpaired_corners(lows.size(), highs.size());
        }
        const Table& table = source_.table();
        visit_batch(
            lows.size(),
            [&](std::size_t nth) { return check_corners(Source::to_array(lows[nth]), Source::to_array(highs[nth])); },
            [&](std::size_t nth) { return BoxTest(table, Source::to_array(lows[nth]), Source::to_array(highs[nth])); },
            [&](std::size_t nth, std::uint32_t slot) {
                return visit_and_continue(visit, nth, source_.tested_member(slot));
            });
    }

    /// Calls `visit(neighbor)` for the `count` nearest members, nearest first, and by index where two are as near.
    /// In tiles that is by global id.
    template <std::invocable<const Neighbor&> Visit, class = Isa>
    void nearest(const Point& centre, std::size_t count, Visit visit) const {
        const Table& table = source_.table();
        if (is_finite(Source::to_array(centre))) {
            const Guard guard(&source_);
            const Offset from = wrap_into(Source::to_array(centre), table.half_box());
            std::size_t wanted = count;
            const auto visit_slot = [&](std::uint32_t slot, Real distance_squared) {
                check_cover(from, std::sqrt(distance_squared));
                const Offset offset = nearest_offset(from, table.point(slot), table.half_box());
                const bool goes_on = visit_and_continue(
                    visit, Neighbor{source_.tested_member(slot), Source::to_point(offset), distance_squared});
                wanted = goes_on ? wanted - 1 : 0;
                return goes_on;
            };
            const auto search =
                source_.cover() == nullptr ? offer_within<Real, dimensions> : offer_all_within<Real, dimensions>;
            visit_nearest<Real, dimensions>(table, from, count, ranks(), search, visit_slot);
            if (wanted != 0) {
                check_cover(from, std::numeric_limits<Real>::infinity());
            }
        }
    }

    /// Calls `visit(member, neighbor)` once for each unordered pair at a distance of at most `radius`.
    template <std::invocable<const Member&, const Neighbor&> Visit, class = Isa>
    void pairs(Real radius, Visit visit) const {
        check_reach(radius, std::nullopt);
        sweep<PairEnds::lower, Isa>(0, source_.table().slot_count(), balls(radius), visit);
    }
    /// The same from several threads at once. The calls with one first member are on one thread.
    template <std::invocable<const Member&, const Neighbor&> Visit, class = Isa>
    void pairs(Real radius, const Visit& visit, const LoopRunner& runner) const {
        refuse_stopping<Visit>();
        check_reach(radius, std::nullopt);
        sweep_in_parallel<PairEnds::lower, Isa>(source_.table(), balls(radius), visit, runner);
    }

    /// As `pairs`, from both ends. One member's calls come together on one thread, and returning false ends them.
    template <std::invocable<const Member&, const Neighbor&> Visit, class = Isa>
    void all_neighbors(Real radius, const Visit& visit, const LoopRunner& runner = {}) const {
        check_reach(radius, std::nullopt);
        sweep_in_parallel<PairEnds::both, Isa>(source_.table(), balls(radius), visit, runner);
    }

    /// Calls `visit(neighbor)` once for each member whose extent touches a ball.
    template <std::invocable<const Neighbor&> Visit, class = Isa>
    void overlapping(const Point& centre, Real radius, Visit visit) const {
        Offset half_sizes;
        half_sizes.fill(radius);
        visit_overlapping<Isa>({Source::to_array(centre), half_sizes}, ExtentKind::ball, visit);
    }
    /// The same for a box.
    template <std::invocable<const Neighbor&> Visit, class = Isa>
    void overlapping(const Point& centre, const Point& half_sizes, Visit visit) const {
        visit_overlapping<Isa>({Source::to_array(centre), Source::to_array(half_sizes)}, ExtentKind::box, visit);
    }

    /// Calls `visit(member, neighbor)` once for each unordered pair whose extents touch.
    template <std::invocable<const Member&, const Neighbor&> Visit, class = Isa>
    void overlapping_pairs(Visit visit) const {
        sweep<PairEnds::lower, Isa>(0, table_with_extents().slot_count(), extents(), visit);
    }
    /// The same from several threads at once.
    template <std::invocable<const Member&, const Neighbor&> Visit, class = Isa>
    void overlapping_pairs(const Visit& visit, const LoopRunner& runner) const {
        refuse_stopping<Visit>();
        sweep_in_parallel<PairEnds::lower, Isa>(table_with_extents(), extents(), visit, runner);
    }

    /// Calls `visit(hit)` once for each member whose extent the segment touches, in the order in which it does.
    template <std::invocable<const Hit&> Visit>
    void along(const Point& from, const Point& to, Visit visit) const {
        const auto visit_slot = [&](std::uint32_t slot, Real distance) {
            return visit_and_continue(visit, Hit{source_.member(slot), distance});
        };
        check_cover_between(Source::to_array(from), Source::to_array(to));
        const Guard guard(&source_);
        visit_along<Real, dimensions>(table_with_extents(), Source::to_array(from), Source::to_array(to), ranks(),
                                      visit_slot);
    }

protected:
    explicit Lookups(const SpatialOptions& options) : source_(options) {}

    void refuse_in_tile(const char* call) const {
        if (source_.cover() != nullptr) [[unlikely]] {
            throw_whole_in_tile(call);
        }
    }

    Source source_; // NOLINT(readability-identifier-naming): private to the two classes that derive from this.

private:
    static constexpr std::size_t slots_per_task = 512;

    static void check_radius(Real radius) {
        if (!(radius >= 0)) [[unlikely]] {
            throw_bad_radius(radius);
        }
    }

    void check_reach(Real radius, std::optional<Offset> centre) const {
        if (!(radius >= 0 && radius * radius <= std::numeric_limits<Real>::max())) [[unlikely]] {
            check_odd_radius(source_.table(), centre, radius);
        }
        centre ? check_cover(*centre, radius) : refuse_in_tile("a visit of all pairs");
    }

    void check_cover(const Offset& centre, const Offset& half_sizes) const {
        if (const Cover* cover = source_.cover()) [[unlikely]] {
            require_covered(*cover, centre, half_sizes);
        }
    }

    void check_cover(const Offset& centre, Real radius) const {
        Offset half_sizes;
        half_sizes.fill(radius);
        check_cover(centre, half_sizes);
    }

    void check_cover_between(const Offset& one, const Offset& other) const {
        if (const Cover* cover = source_.cover()) [[unlikely]] {
            std::array<double, dimensions> centre;
            std::array<double, dimensions> half_sizes;
            for (std::size_t axis = 0; axis < dimensions; ++axis) {
                half_sizes[axis] = std::abs(double{other[axis]} - one[axis]) / 2;
                centre[axis] = std::isinf(half_sizes[axis]) ? 0 : (double{one[axis]} + other[axis]) / 2;
            }
            require_covered(*cover, centre, half_sizes);
        }
    }

    /// Returns whether the box can hold anything.
    [[nodiscard]] bool check_corners(const Offset& low, const Offset& high) const {
        for (std::size_t axis = 0; axis < dimensions; ++axis) {
            if (!(low[axis] < high[axis]) && !(low[axis] == high[axis] && std::isfinite(low[axis]))) [[unlikely]] {
                low[axis] > high[axis] ? throw_bad_corners(axis, low[axis], high[axis]) : void();
                return false;
            }
        }
        check_cover_between(low, high);
        return true;
    }

    template <class Visit>
    static void refuse_stopping() noexcept {
        static_assert(std::is_void_v<std::invoke_result_t<const Visit&, const Member&, const Neighbor&>>,
                      "where a parallel lookup stops would depend on the threads: return nothing, or pass no runner");
    }

    [[nodiscard]] const Table& table_with_extents() const {
        if (source_.table().extent_kind() == ExtentKind::none) {
            throw_no_extents();
        }
        return source_.table();
    }

    [[nodiscard]] auto ranks() const noexcept {
        return [this](std::uint32_t slot) -> std::uint64_t { return source_.rank(slot); };
    }

    [[nodiscard]] static Neighbor neighbor(const Member& member, const Offset& offset) noexcept {
        return {member, Source::to_point(offset), length_squared(offset)};
    }

    void visit_neighbors(const SlotTest auto& test, auto& visit) const {
        if (is_finite(test.centre)) {
            const Guard guard(&source_);
            Scan(source_.table(), {.payloads = source_.payloads()}).visit_passing(test, [&](std::uint32_t slot) {
                return visit_and_continue(visit, neighbor(source_.tested_member(slot), test.offset_to(slot)));
            });
        }
    }

    void visit_batch(std::size_t count, const auto& may_find, const auto& test_of, const auto& visit) const {
        const Guard guard(&source_);
        LookupBatch(source_.table(), source_.payloads()).run(count, may_find, test_of, visit);
    }

    template <class>
    SHOAL_DETAIL_FLATTEN void visit_overlapping(const Shape<Real, dimensions>& shape, ExtentKind kind,
                                                auto& visit) const {
        std::ranges::for_each(shape.half_sizes, check_radius);
        check_cover(shape.centre, shape.half_sizes);
        visit_neighbors(OverlapTest(table_with_extents(), shape, kind), visit);
    }

    // These give a function from a slot to the test for its pairs.
    [[nodiscard]] static auto balls(Real radius) noexcept {
        return [radius](const Table& table, std::uint32_t slot) { return BallTest(table, table.point(slot), radius); };
    }
    [[nodiscard]] auto extents() const {
        refuse_in_tile("a visit of all pairs");
        return [](const Table& table, std::uint32_t slot) {
            return OverlapTest(table, table.shape(slot), table.extent_kind());
        };
    }

    template <PairEnds Ends, class>
    SHOAL_DETAIL_FLATTEN void sweep(std::size_t first, std::size_t last, const auto& test_around, auto& visit) const {
        const Guard guard(&source_);
        const auto visitor_for = [&](std::uint32_t slot, const SlotTest auto& test) {
            return [&, own = source_.member(slot)](std::uint32_t other) {
                return visit_and_continue(visit, own, neighbor(source_.tested_member(other), test.offset_to(other)));
            };
        };
        Sweep(std::integral_constant<PairEnds, Ends>{}, source_.table(), test_around, visitor_for)
            .run(static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last));
    }

    template <PairEnds Ends, class Version>
    void sweep_in_parallel(const Table& table, const auto& test_around, const auto& visit,
                           const LoopRunner& runner) const {
        run_in_pieces(runner, table.slot_count(), slots_per_task, [&](std::size_t first, std::size_t last) {
            sweep<Ends, Version>(first, last, test_around, visit);
        });
    }
};

} // namespace shoal::detail
