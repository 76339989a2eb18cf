#pragma once

#include <shoal/spatial/detail/members.hpp>
#include <shoal/spatial/detail/point_table.hpp>
#include <shoal/spatial/detail/radius_scan.hpp>
#include <shoal/spatial/options.hpp>

#include <concepts>
#include <tuple>

namespace shoal {
namespace detail {

/// Copies of one thing per member: as read from the world, and in the order of the index's slots.
template <class T>
struct SlotColumn {
    static_assert(std::is_trivially_copyable_v<T> && std::default_initializable<T> && !Tag<T>,
                  "Carry copies plain values: filter on a tag with With, and reach any other type through a Lookup");

    Buffer<T> by_member;
    Buffer<T> by_slot;
};

template <class... Carried>
std::tuple<SlotColumn<Entity>, SlotColumn<Carried>...> slot_columns(TypeList<Carried...>);

} // namespace detail

/// A spatial hash over the entities that have a `Position` and pass the `With` and `Without` among `Terms`. Insert it
/// as a resource, and take it by const reference in a system: it then shows the world as it was when that system
/// began, `Carry` components included, so the system may write them while it looks around.
template <detail::PositionComponent Position, detail::IndexTerm... Terms>
class SpatialIndex {
    using Real = detail::RealOf<Position>;
    using Point = detail::PointOf<Position>;
    using Carried = decltype((detail::TypeList<>{} + ... + decltype(detail::carried_by(Terms{})){}));

public:
    class Neighbor {
    public:
        Entity entity;
        /// From the centre to the entity's nearest image.
        Position offset;
        Real distance_squared;

        /// A component named in `Carry`.
        template <detail::Value T>
        [[nodiscard]] const T& get() const noexcept {
            return std::get<detail::SlotColumn<T>>(index_->columns_).by_slot[slot_];
        }

    private:
        friend SpatialIndex;

        Neighbor(const SpatialIndex& index, std::uint32_t slot, const Point& gap) noexcept
            : entity(index.entity_in(slot)), offset(detail::to_position<Position>(gap)),
              distance_squared(detail::length_squared(gap)), index_(&index), slot_(slot) {}

        const SpatialIndex* index_;
        std::uint32_t slot_;
    };

    explicit SpatialIndex(const SpatialOptions& options = {}) : table_(options) {}

    [[nodiscard]] std::size_t size() const noexcept { return table_.size(); }
    /// How many entities had a coordinate that is NaN or infinite. They are never found.
    [[nodiscard]] std::size_t left_out() const noexcept { return table_.left_out(); }

    /// Calls `visit(neighbor)` once for each entity at a distance of at most `radius`, the asking one included. It
    /// may return false to stop.
    template <std::invocable<const Neighbor&> Visit, class = detail::Isa>
    void within(const Position& centre, Real radius, Visit visit) const {
        detail::visit_within(table_, detail::to_point(centre), radius, [&](std::uint32_t slot, const Point& offset) {
            return detail::visit_and_continue(visit, Neighbor(*this, slot, offset));
        });
    }

    /// Calls `visit(entity, neighbor)` for each entity and each other one within `radius` of it. One entity's calls
    /// come together on one thread, and returning false ends them.
    template <std::invocable<Entity, const Neighbor&> Visit, class = detail::Isa>
    void all_neighbors(Real radius, const Visit& visit, const LoopRunner& runner = {}) const {
        const auto visit_slots = [&](std::uint32_t slot, std::uint32_t other, const Point& offset) {
            return detail::visit_and_continue(visit, entity_in(slot), Neighbor(*this, other, offset));
        };
        detail::visit_all_neighbors(table_, radius, visit_slots, runner);
    }

    /// The contents are a cache, and no part of a world's hash.
    friend void shoal_serialize(Archive& archive, SpatialIndex& index) { archive(index.table_.options()); }

private:
    friend detail::IndexAccess;
    friend Parameter<const SpatialIndex&>;

    using Upkeep = detail::IndexParameter<SpatialIndex, detail::TypeList<Terms...>,
                                          decltype(detail::TypeList<Position>{} + Carried{})>;

    [[nodiscard]] Entity entity_in(std::uint32_t slot) const noexcept { return std::get<0>(columns_).by_slot[slot]; }

    void for_each_column(const auto& action) {
        std::apply([&](auto&... column) { (action(column), ...); }, columns_);
    }

    template <class Isa>
    void refresh(const detail::MemberRows& members) {
        detail::resize_for_overwrite(points_, members.size());
        for_each_column([&](auto& column) {
            detail::resize_for_overwrite(column.by_member, members.size());
            detail::resize_for_overwrite(column.by_slot, members.size());
        });
        members.for_each_block([this](const detail::MemberBlock& block) { copy_block(block); });
        table_.rebuild(points_, members.runner());

        const std::span<const std::uint32_t> indices = table_.indices();
        detail::run_in_pieces(members.runner(), indices.size(), detail::points_per_task,
                              [&](std::size_t first, std::size_t last) {
                                  for_each_column([&](auto& column) {
                                      for (std::size_t slot = first; slot < last; ++slot) {
                                          column.by_slot[slot] = column.by_member[indices[slot]];
                                      }
                                  });
                              });
    }

    void copy_block(const detail::MemberBlock& block) {
        block.read<Position>(
            [&](std::size_t member, const Position& position) { points_[member] = detail::to_point(position); });
        for_each_column([&]<class T>(detail::SlotColumn<T>& column) {
            if constexpr (std::same_as<T, Entity>) {
                std::ranges::copy(block.entities(), &column.by_member[block.first_member]);
            } else {
                block.read<T>([&](std::size_t member, const T& value) { column.by_member[member] = value; });
            }
        });
    }

    detail::PointTable<Real, std::tuple_size_v<Point>> table_;
    decltype(detail::slot_columns(Carried{})) columns_;
    detail::Buffer<Point> points_;
    detail::Freshness freshness_;
};

template <class Position, class... Terms>
struct Parameter<const SpatialIndex<Position, Terms...>&> : SpatialIndex<Position, Terms...>::Upkeep {
    [[nodiscard]] const SpatialIndex<Position, Terms...>& fetch(ParameterBase::NoCursor /*cursor*/,
                                                                RowRange /*rows*/) const noexcept {
        return this->index();
    }
};

template <class Position, class... Terms>
struct Parameter<SpatialIndex<Position, Terms...>> : Parameter<const SpatialIndex<Position, Terms...>&> {
    static_assert(sizeof(Position) == 0, "a system can't copy or change a SpatialIndex: take it by const reference");
};

} // namespace shoal
