#pragma once

// A spatial hash that keeps up with a world's entities.

#include <shoal/kernel/detail/changes/direct.hpp>
#include <shoal/spatial/detail/index/members.hpp>
#include <shoal/spatial/detail/upkeep/cores.hpp>
#include <shoal/spatial/detail/upkeep/held_parameter.hpp>
#include <shoal/spatial/lookups.hpp>
#include <shoal/spatial/pair_law.hpp>

namespace shoal {

template <class Position, detail::IndexTerm... Terms>
    requires(detail::PositionComponent<Position> || detail::is_transform<Position>)
class SpatialIndex;

namespace detail {

/// The type in which an index over `Position` takes and gives places.
template <class Position>
struct IndexPoints;

template <PositionComponent Position>
struct IndexPoints<Position> {
    using Real = RealOf<Position>;
    using Point = Position;
    static constexpr std::size_t dimensions = FieldsOf<Position>::count;

    static PointOf<Position> to_array(const Point& point) noexcept { return detail::to_point(point); }
    static Point to_point(const PointOf<Position>& array) noexcept { return to_position<Position>(array); }
};

template <class Number, std::size_t Dim>
struct IndexPoints<LocalTransform<Number, Dim>> : ArrayPoints<Number, Dim> {};

/// An ancestor with no transform counts as the identity.
template <class Transform>
void place_in_world(const Storage& storage, Entity entity, void* placed) {
    std::vector<Entity> line{entity};
    for (std::vector<Entity> above;
         !(above = linked(storage, line.back(), as_source, type_info_of<ChildOf>)).empty();) {
        line.push_back(above.front());
    }
    std::optional<Transform> world;
    std::ranges::reverse(line);
    for (const Entity node : line) {
        if (const ComponentRef local = find_component(storage, node, type_info_of<Transform>)) {
            world = world ? *world * load<Transform>(local) : load<Transform>(local);
        }
    }
    *static_cast<Transform*>(placed) = world.value_or(Transform{});
}

template <class Position, class Extents, class Carried, class Terms>
struct IndexSource;

template <class Position, class... Extents, class... Carried, class... Terms>
struct IndexSource<Position, TypeList<Extents...>, TypeList<Carried...>, TypeList<Terms...>> : IndexPoints<Position> {
    using Real = typename IndexPoints<Position>::Real;
    using Core = IndexCore<Real, IndexPoints<Position>::dimensions>;
    using Contents = IndexContents<Real, IndexPoints<Position>::dimensions>;
    using Reads = TypeList<Position, Extents..., Carried...>;
    using GhostTag = GhostOf<SpatialIndex<Position, Terms...>, 0>;

    template <class Extent>
    static constexpr bool is_extent() {
        if constexpr (Split<Extent>) {
            return FieldsOf<Extent>::one_type && std::same_as<typename FieldsOf<Extent>::FirstField, Real> &&
                   (FieldsOf<Extent>::count == 1 || FieldsOf<Extent>::count == IndexPoints<Position>::dimensions);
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
            return contents_->template carried<T>(first_column, slot_);
        }

    private:
        friend IndexSource;

        Member(const Contents& contents, std::uint32_t slot) noexcept
            : entity(contents.occupants[slot]), contents_(&contents), slot_(slot) {}

        const Contents* contents_;
        std::uint32_t slot_;
    };

    /// An index needs no guard, since it doesn't change while a body holds it.
    struct Guard {
        explicit Guard(const void* /*source*/) noexcept {}
    };

    explicit IndexSource(const SpatialOptions& options)
        : core(options, {.filter = with_ghosts(member_filter(Reads{}, TypeList<Terms...>{})),
                         .position = &component_info<Position>(),
                         .is_nested = is_transform<Position>,
                         .extent = std::array<const TypeInfo*, 1>{&component_info<Extents>()...}.front(),
                         .carried = {&component_info<Carried>()...}}) {}

    [[nodiscard]] static RowFilter with_ghosts(RowFilter filter) {
        filter.ghosts = &component_info<GhostTag>();
        return filter;
    }

    [[nodiscard]] GhostRules ghost_rules() const {
        const SpatialOptions& options = core.contents().table.options();
        GhostRules rules{.position = &type_info_of<Position>,
                         .extent = std::array<const TypeInfo*, 1>{&type_info_of<Extents>...}.front(),
                         .dimensions = IndexPoints<Position>::dimensions,
                         .sets = {{member_filter(Reads{}, TypeList<Terms...>{}),
                                   &type_info_of<GhostTag>,
                                   {&type_info_of<Extents>..., &type_info_of<Carried>...}}},
                         .box = rounded_box<Real>(options.box),
                         .reach = options.reach != 0 ? options.reach : options.cell_size,
                         .choose_skin = {}};
        if constexpr (is_transform<Position>) {
            rules.place_in_world = place_in_world<Position>;
        }
        return rules;
    }

    [[nodiscard]] const Cover* cover() const noexcept { return tile_cover ? &*tile_cover : nullptr; }

    [[nodiscard]] const auto& table() const {
        holds.require("an index");
        return core.contents().table;
    }
    [[nodiscard]] std::uint64_t rank(std::uint32_t slot) const noexcept {
        const Contents& contents = core.contents();
        const Entity entity = contents.occupants[slot];
        return tile_cover ? rank_in_tile(*contents.world, entity) : entity.index;
    }
    [[nodiscard]] Member member(std::uint32_t slot) const noexcept { return {core.contents(), slot}; }
    [[nodiscard]] Member tested_member(std::uint32_t slot) const noexcept { return member(slot); }
    [[nodiscard]] SlotPayloads payloads() const noexcept { return SlotPayloads(core.contents().occupants.data()); }

    Core core;
    HoldCount holds;
    std::optional<Cover> tile_cover;
};

template <class Position, class... Terms>
using IndexSourceFor =
    IndexSource<Position, decltype((TypeList<>{} + ... + decltype(sized_by(Terms{})){})),
                decltype((TypeList<>{} + ... + decltype(carried_by(Terms{})){})), TypeList<Terms...>>;

/// An index over a hierarchy has no pairs for a law.
template <class Position, class... Terms>
struct IndexPairs {
    using Type = void;
};

template <PositionComponent Position, class... Terms>
struct IndexPairs<Position, Terms...> {
    using Type = PairLanes<PairSchema<Position, Terms...>>;
};

} // namespace detail

/// A spatial hash over the entities that have a `Position` and pass the `With` and `Without` among `Terms`. If that is
/// a `LocalTransform`, it holds them at their world positions. Insert it as a resource, and take it by const reference
/// in a body: it then shows the world as it was when that body began, `Carry` components included, so the body may
/// write them while it looks around.
template <class Position, detail::IndexTerm... Terms>
    requires(detail::PositionComponent<Position> || detail::is_transform<Position>)
class SpatialIndex : public detail::Lookups<detail::IndexSourceFor<Position, Terms...>> {
public:
    /// What the law of a `PairSum` takes.
    using Pairs = typename detail::IndexPairs<Position, Terms...>::Type;

    explicit SpatialIndex(const SpatialOptions& options = {}) : SpatialIndex::Lookups(options) {}

    [[nodiscard]] std::size_t size() const {
        this->refuse_in_tile("an index's size");
        return core().contents().table.size();
    }
    /// How many members had a number that is NaN or infinite, or a negative extent. They are never found.
    [[nodiscard]] std::size_t left_out() const {
        this->refuse_in_tile("left_out");
        return core().left_out();
    }
    [[nodiscard]] UpkeepCounts upkeep() const noexcept { return core().counts(); }

    /// A copy of the list of an entity's descendants that are members, with parents before their children.
    [[nodiscard]] std::vector<Entity> members_below(Entity entity) const
        requires detail::is_transform<Position>
    {
        this->source_.holds.require("an index");
        return core().members_below(entity);
    }

    /// The contents are no part of a world's hash. A snapshot has them, since they decide the order of results.
    friend void shoal_serialize(Archive& archive, SpatialIndex& index) { index.core().serialize(archive); }

    [[nodiscard]] static const detail::Tiling& detail_tiling() noexcept {
        static constexpr detail::Tiling tiling{
            .ghost_tags = {&detail::type_info_of<detail::GhostOf<SpatialIndex, 0>>},
            .ghost_rules =
                [](const void* index) { return static_cast<const SpatialIndex*>(index)->source_.ghost_rules(); },
            .set_cover =
                [](void* index, const detail::Cover& cover, const LoopRunner& /*runner*/) {
                    static_cast<SpatialIndex*>(index)->source_.tile_cover = cover;
                }};
        return tiling;
    }

private:
    friend detail::CoreAccess;

    [[nodiscard]] const detail::Cover* cover() const noexcept { return this->source_.cover(); }
    [[nodiscard]] detail::HoldCount& holds() noexcept { return this->source_.holds; }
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
