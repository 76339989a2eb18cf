#pragma once

#include "spatial/scene.hpp"

#include <shoal/kernel/entity.hpp>

#include <algorithm>
#include <bit>

namespace test {

inline Id id_of(std::size_t index) { return static_cast<Id>(index); }
inline Id id_of(shoal::Entity entity) { return entity.index; }

/// Converts between the oracle's vectors and a hash's or an index's points.
template <class Lookups>
struct PointsOf {
    using Point = typename Lookups::Point;
    using Real = typename Lookups::Real;
    using Array = std::array<Real, sizeof(Point) / sizeof(Real)>;

    static Point point(const Vec& v) {
        Array array{};
        std::transform(v.begin(), v.begin() + array.size(), array.begin(),
                       [](double x) { return static_cast<Real>(x); });
        return std::bit_cast<Point>(array);
    }
    static Found found(const typename Lookups::Neighbor& neighbor) {
        Found result{id_of(neighbor), neighbor.distance_squared};
        std::ranges::copy(std::bit_cast<Array>(neighbor.offset), result.offset.begin());
        return result;
    }
};

template <class Lookups>
Finder finder_for(const Lookups& lookups) {
    using Points = PointsOf<Lookups>;
    using Real = typename Lookups::Real;
    using Member = typename Lookups::Member;
    using Neighbor = typename Lookups::Neighbor;
    static constexpr auto listed = [](const auto& look_up) {
        FoundList list;
        look_up([&list](const Neighbor& neighbor) { list.push_back(Points::found(neighbor)); });
        return list;
    };
    static constexpr auto paired = [](const auto& look_up) {
        FoundPairs list;
        look_up([&list](const Member& first, const Neighbor& second) {
            list.emplace_back(id_of(first), Points::found(second));
        });
        return list;
    };
    return {
        [&](const Vec& centre, double radius) {
            return listed([&](auto add) { lookups.within(Points::point(centre), static_cast<Real>(radius), add); });
        },
        [&](const Vec& low, const Vec& high) {
            FoundList list;
            lookups.in_box(Points::point(low), Points::point(high),
                           [&](const Member& member) { list.push_back({id_of(member)}); });
            return list;
        },
        [&](const Vec& centre, std::size_t count) {
            return listed([&](auto add) { lookups.nearest(Points::point(centre), count, add); });
        },
        [&](double radius) { return paired([&](auto add) { lookups.pairs(static_cast<Real>(radius), add); }); },
        [&](double radius) { return paired([&](auto add) { lookups.all_neighbors(static_cast<Real>(radius), add); }); },
        [&](const Object& probe, Solid kind) {
            return listed([&](auto add) {
                kind == Solid::ball
                    ? lookups.overlapping(Points::point(probe.centre), static_cast<Real>(probe.extent[0]), add)
                    : lookups.overlapping(Points::point(probe.centre), Points::point(probe.extent), add);
            });
        },
        [&] { return paired([&](auto add) { lookups.overlapping_pairs(add); }); },
        [&](const Vec& from, const Vec& to) {
            FoundList list;
            lookups.along(Points::point(from), Points::point(to),
                          [&](const typename Lookups::Hit& hit) { list.push_back({id_of(hit), hit.distance}); });
            return list;
        }};
}

} // namespace test
