#pragma once

#include <shoal/spatial/detail/index/held_parameter.hpp>
#include <shoal/spatial/detail/index/index_core.hpp>
#include <shoal/spatial/detail/index/members.hpp>
#include <shoal/spatial/lookups.hpp>

namespace shoal {
namespace detail {

/// The type in which an index over `Position` takes and gives places.
template <class Position>
struct Placing;

template <PositionComponent Position>
struct Placing<Position> {
    using Real = RealOf<Position>;
    using Point = Position;
    static constexpr std::size_t dimensions = FieldsOf<Position>::count;

    static PointOf<Position> to_array(const Point& point) noexcept { return detail::to_point(point); }
    static Point to_point(const PointOf<Position>& array) noexcept { return to_position<Position>(array); }
};

template <class Number, std::size_t Dim>
struct Placing<LocalTransform<Number, Dim>> : ArrayPlacing<Number, Dim> {};

template <class Position, class Extents, class Carried, class Terms>
struct IndexSource;

template <class Position, class... Extents, class... Carried, class... Terms>
struct IndexSource<Position, TypeList<Extents...>, TypeList<Carried...>, TypeList<Terms...>> : Placing<Position> {
    using Real = typename Placing<Position>::Real;
    using Core = IndexCore<Real, Placing<Position>::dimensions>;
    using Reads = TypeList<Position, Extents..., Carried...>;

    template <class Extent>
    static constexpr bool is_extent() {
        if constexpr (Split<Extent>) {
            return FieldsOf<Extent>::one_type && std::same_as<typename FieldsOf<Extent>::FirstField, Real> &&
                   (FieldsOf<Extent>::count == 1 || FieldsOf<Extent>::count == Placing<Position>::dimensions);
        }
        return false;
    }
    static_assert(sizeof...(Extents) <= 1 && (is_extent<Extents>() && ...),
                  "an index is SizedBy one component, whose SHOAL_FIELDS are a radius, or a half size for each axis, "
                  "of the position's type");
    static_assert(((std::is_trivially_copyable_v<Carried> && !Tag<Carried>) && ...),
                  "Carry copies plain values: filter on a tag with With, and reach any other type through a Lookup");

    class Member {
    public:
        Entity entity;

        operator Entity() const noexcept { return entity; }

        /// A component named in `Carry`.
        template <Value T>
        [[nodiscard]] T get() const noexcept {
            static_assert(occurrences<T, Carried...> != 0, "the index has no copy of this: name it in Carry");
            constexpr std::size_t first_column = [] {
                std::size_t columns = 0;
                static_cast<void>(
                    ((!std::same_as<T, Carried> && (columns += type_info_of<Carried>.column_count()) != 0) && ...));
                return columns;
            }();
            return core_->carried().template get<T>(first_column, slot_);
        }

    private:
        friend IndexSource;

        Member(const Core& core, std::uint32_t slot) noexcept
            : entity(core.entities()[slot]), core_(&core), slot_(slot) {}

        const Core* core_;
        std::uint32_t slot_;
    };

    /// Being held is what keeps an index as it is.
    struct Guard {
        explicit Guard(const void* /*source*/) noexcept {}
    };

    explicit IndexSource(const SpatialOptions& options)
        : core(options, {.filter = member_filter(Reads{}, TypeList<Terms...>{}),
                         .position = &component_info<Position>(),
                         .is_nested = is_transform<Position>,
                         .extent = std::array<const TypeInfo*, 1>{&component_info<Extents>()...}.front(),
                         .carried = {&component_info<Carried>()...}}) {}

    [[nodiscard]] const auto& table() const {
        if (!core.follower().is_held()) [[unlikely]] {
            throw_not_refreshed("an index");
        }
        return core.table();
    }
    [[nodiscard]] std::uint32_t rank(std::uint32_t slot) const noexcept { return core.entities()[slot].index; }
    [[nodiscard]] Member member(std::uint32_t slot) const noexcept { return {core, slot}; }
    static constexpr bool has_indices_in_tiles = false;
    [[nodiscard]] Member tested_member(std::uint32_t slot) const noexcept { return member(slot); }
    [[nodiscard]] Occupants occupants() const noexcept { return Occupants(core.entities()); }

    Core core;
};

template <class Position, class... Terms>
using IndexSourceFor =
    IndexSource<Position, decltype((TypeList<>{} + ... + decltype(sized_by(Terms{})){})),
                decltype((TypeList<>{} + ... + decltype(carried_by(Terms{})){})), TypeList<Terms...>>;

} // namespace detail

/// A spatial hash over the entities that have a `Position` and pass the `With` and `Without` among `Terms`. If that is
/// a `LocalTransform`, it holds them at their world positions. Insert it as a resource, and take it by const reference
/// in a body: it then shows the world as it was when that body began, `Carry` components included, so the body may
/// write them while it looks around.
template <class Position, detail::IndexTerm... Terms>
    requires(detail::PositionComponent<Position> || detail::is_transform<Position>)
class SpatialIndex : public detail::Lookups<detail::IndexSourceFor<Position, Terms...>> {
public:
    explicit SpatialIndex(const SpatialOptions& options = {}) : SpatialIndex::Lookups(options) {}

    [[nodiscard]] std::size_t size() const noexcept { return core().table().size(); }
    /// How many members had a number that is NaN or infinite, or a negative extent. They are never found.
    [[nodiscard]] std::size_t left_out() const noexcept { return core().left_out(); }
    [[nodiscard]] UpkeepCounts upkeep() const noexcept { return core().counts(); }

    /// A copy of the list of an entity's descendants that are members, with parents before their children.
    [[nodiscard]] std::vector<Entity> members_below(Entity entity) const
        requires detail::is_transform<Position>
    {
        static_cast<void>(this->source_.table());
        core().follower().rows().require_alive(entity, "list the members below");
        return core().follower().hierarchy().tree().members_below(entity);
    }

    /// The contents are no part of a world's hash. A snapshot has them, since they decide the order of results.
    friend void shoal_serialize(Archive& archive, SpatialIndex& index) { index.core().serialize(archive); }

private:
    friend detail::CoreAccess;

    [[nodiscard]] auto& core() noexcept { return this->source_.core; }
    [[nodiscard]] const auto& core() const noexcept { return this->source_.core; }
};

template <class Position, class... Terms>
struct Parameter<const SpatialIndex<Position, Terms...>&>
    : detail::HeldParameter<SpatialIndex<Position, Terms...>,
                            typename detail::IndexSourceFor<Position, Terms...>::Reads> {};

template <class Position, class... Terms>
struct Parameter<SpatialIndex<Position, Terms...>> : Parameter<const SpatialIndex<Position, Terms...>&> {
    static_assert(sizeof(Position) == 0, "a system can't copy or change a SpatialIndex: take it by const reference");
};

} // namespace shoal
