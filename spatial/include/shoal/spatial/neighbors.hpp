#pragma once

// Any sum or visit over one row's neighbours in a neighbour list.

#include <shoal/spatial/detail/pairs/lister.hpp>
#include <shoal/spatial/detail/pairs/pair_source.hpp>

#include <concepts>
#include <utility>

namespace shoal {
namespace detail {
inline namespace SHOAL_DETAIL_ISA {

/// One member's view of a neighbour list.
template <class Schema>
class NeighborRow {
    using Position = typename Schema::Position;
    using Real = typename Schema::Real;
    using Vector = Batch<Real>;
    static constexpr std::size_t dimensions = Schema::dimensions;
    using Distances = PairDistances<Real, dimensions, Schema::is_sized>;

    template <Split Sum>
    static Sum sum_type(Lanes<Sum>);

public:
    NeighborRow(const PairTable<Real, dimensions>& table, std::size_t member) noexcept
        : table_(table), slot_(table.groups().slots[member]) {}

    /// Calls `visit(entity, offset, distance_squared)` for each neighbour. The offset leads to its nearest image.
    template <std::invocable<Entity, const Position&, Real> Visit>
    void each(Visit visit) const {
        visit_vectors([&](std::size_t first_slot, const Distances& distances, const xsimd::batch_bool<Real>& counts) {
            std::array<LaneArray<Real>, dimensions> offsets;
            std::ranges::transform(distances.offset, offsets.begin(), lanes_of<Real>);
            const LaneArray<Real> squares = lanes_of(distances.squared);
            for_each_bit(lane_bits(counts), 0, [&](std::size_t lane) {
                auto offset = blank<Position>();
                visit_fields<Position>(offset, [&](Real& gap, std::size_t axis) { gap = offsets[axis][lane]; });
                visit(table_.members().in_world()[table_.groups().members[first_slot + lane]], offset, squares[lane]);
            });
        });
    }

    /// The sum over the neighbours of `term(offset, distance_squared)`, which gets a batch of them and returns the
    /// `Lanes<Sum>` of any type whose fields are of the position's type. Spare lanes never reach the sum.
    template <std::invocable<const Lanes<Position>&, Batch<Real>> Term,
              class Sum = decltype(sum_type(
                  std::declval<std::invoke_result_t<const Term&, const Lanes<Position>&, Batch<Real>>>()))>
    [[nodiscard]] SHOAL_DETAIL_FLATTEN Sum sum(const Term& term) const {
        static_assert(AllOf<Sum, Real>,
                      "a sum over neighbours shares their lanes: give all its fields the position's type");
        LaneSums<Real, FieldsOf<Sum>::count> sums;
        visit_vectors([&](std::size_t first_slot, const Distances& distances, const xsimd::batch_bool<Real>& counts) {
            Lanes<Position> offset;
            visit_fields<Position>(offset,
                                   [&](Vector& gap, std::size_t axis) { gap = by_value(distances.offset[axis]); });
            CountedPairs<Real> pairs(counts, distances.squared, distances.limit);
            Lanes<Sum> values = term(offset, pairs.squared);
            Vectors<Real, FieldsOf<Sum>::count> terms;
            visit_fields<Sum>(values, [&](const Vector& value, std::size_t i) {
                terms[i] = pairs.do_any_coincide() ? pairs.finite_or(value, 0) : by_value(value);
            });
            sums.add(counts, first_slot % group_size, terms);
        });
        auto result = blank<Sum>();
        visit_fields<Sum>(result, [&](Real& field, std::size_t i) { field = sums.sum_of(i); });
        return result;
    }

private:
    static constexpr std::size_t shape_columns = dimensions + (Schema::is_sized ? 1 : 0);
    static constexpr std::size_t stride = Schema::rules.stride();

    /// Calls `visit(first_slot, distances, counts)` for each vector of members that may hold a neighbour.
    void visit_vectors(const auto& visit) const {
        const std::size_t group = slot_ / group_size;
        if (group == table_.groups().count()) {
            return;
        }
        const Real* const cells = table_.cells();
        const PairRange<Real, dimensions> range = table_.range();
        const unsigned edges = table_.edges_of(group);
        auto own = shapes_at(cells, slot_, [](const Real* cell, std::size_t /*step*/) { return Vector(*cell); });
        constexpr std::size_t parts = group_size / Vector::size;
        for (auto near = table_.full_lists().partition_of(group).near(group); !near.empty();) {
            // Picking out its own takes no branch, which would often be mispredicted.
            std::array<std::uint32_t, (32 * parts) + 1> firsts;
            std::size_t count = 0;
            const std::size_t taken = std::min<std::size_t>(near.size(), 32);
            for (const GroupPair& other : near.first(taken)) {
                unrolled<parts>([&](std::size_t part) {
                    firsts[count] = static_cast<std::uint32_t>((other.group * group_size) + (part * Vector::size));
                    count += (other.own_lanes<Vector::size>(part * Vector::size) >> (slot_ % group_size)) & 1U;
                });
            }
            near = near.subspan(taken);
            for (const std::size_t first : std::span(firsts).first(count)) {
                Distances distances(range, edges, own, shapes_at(cells, first, load_lanes_at));
                const auto own_lane =
                    static_cast<Real>(static_cast<std::int32_t>(std::min<std::size_t>(slot_ - first, group_size)));
                visit(first, distances,
                      distances.in_range() & (Vector::load_aligned(lane_numbers<Real>.data()) != Vector(own_lane)));
            }
        }
    }

    static Vector load_lanes_at(const Real* cell, std::size_t step) noexcept {
        return step == 1 ? Vector::load_aligned(cell)
                         : gather_lanes<Real>([=](std::size_t i) { return cell[i * step]; });
    }

    /// `load(cell, step)` makes a vector from a slot's cell, and from those of the next slots, which lie `step` apart.
    static Vectors<Real, shape_columns> shapes_at(const Real* cells, std::size_t slot, const auto& load) noexcept {
        Vectors<Real, shape_columns> shapes;
        unrolled<shape_columns>([&](std::size_t column) {
            shapes[column] = load(cells + Schema::rules.place_of(slot, column), Schema::has_contacts ? stride : 1);
        });
        return shapes;
    }

    const PairTable<Real, dimensions>& table_;
    std::size_t slot_;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

/// The row's neighbours in the resource `List`, a `NeighborList`, at their positions when the system began. The
/// system visits only the list's members.
template <class List>
struct Neighbors : detail::NeighborRow<typename detail::PairSource<List>::Schema> {
    using Neighbors::NeighborRow::NeighborRow;
};

namespace detail {
inline namespace SHOAL_DETAIL_ISA {

template <class List>
class NeighborsParameter : public ParameterBase {
    using Source = PairSource<List>;
    using Schema = typename Source::Schema;

public:
    static constexpr bool visits_rows = true;
    static constexpr bool writes = true;
    static constexpr bool detail_selects_rows = Source::OwnVisit::selects_rows;
    static constexpr unsigned detail_forms = row_form;

    static void declare(SystemAccess access) {
        Source::declare(access);
        Source::OwnVisit::declare(access);
    }
    void attach(SystemContext context) { source_.attach(context); }
    void begin(SystemContext context) {
        table_ = &source_.refreshed(context);
        const auto list = [this](PairPartition<typename Schema::Real>& partition) {
            const Listing listing = Schema::has_two_sets ? Listing::second_set : Listing::all_in_set;
            Lister<typename Schema::Real, Schema::dimensions, Schema::is_sized>(*table_, listing)
                .list_groups(partition);
        };
        table_->list_twice(list, context.runner());
    }
    void end(SystemContext /*context*/) noexcept { source_.release(); }
    void finish_step(bool /*succeeded*/) noexcept { source_.release(); }
    [[nodiscard]] typename Source::Numbering open(BlockContext block) const noexcept {
        return source_.numbering(block);
    }
    [[nodiscard]] Neighbors<List> fetch(const typename Source::Numbering& members, RowRange rows) const noexcept {
        return {*table_, members.member_in(rows.first)};
    }

private:
    Source source_;
    typename Source::Table* table_ = nullptr;
};

} // namespace SHOAL_DETAIL_ISA
} // namespace detail

template <class Position, class... Terms>
struct Parameter<Neighbors<NeighborList<Position, Terms...>>>
    : detail::NeighborsParameter<NeighborList<Position, Terms...>> {};

} // namespace shoal
