#include "spatial/scene.hpp"

#include "support/catch.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace test {
namespace {

using Ranked = std::vector<std::pair<double, Id>>;

double squared(const Vec& v) { return std::inner_product(v.begin(), v.end(), v.begin(), 0.0); }

Vec nearest_gap(const Scene& scene, const Vec& from, const Vec& to) {
    Vec gap{};
    for (std::size_t axis = 0; axis < scene.axes; ++axis) {
        const double side = scene.box[axis];
        gap[axis] = to[axis] - from[axis] - (side == 0 ? 0 : side * std::round((to[axis] - from[axis]) / side));
    }
    return gap;
}

bool touch(const Scene& scene, const Object& a, Solid kind, const Object& b) {
    Vec gap = nearest_gap(scene, a.centre, b.centre);
    for (std::size_t axis = 0; axis < scene.axes; ++axis) {
        gap[axis] = std::max(0.0, std::abs(gap[axis]) - (kind == Solid::box ? a.extent[axis] : 0) -
                                      (scene.solid == Solid::box ? b.extent[axis] : 0));
    }
    const double radii = (kind == Solid::ball ? a.extent[0] : 0) + (scene.solid == Solid::ball ? b.extent[0] : 0);
    return squared(gap) <= radii * radii;
}

bool is_in_box(const Scene& scene, const Vec& point, const Vec& low, const Vec& high) {
    bool inside = true;
    for (std::size_t axis = 0; axis < scene.axes; ++axis) {
        const double side = scene.box[axis];
        const double x = point[axis] + (side == 0 ? 0 : side * std::ceil((low[axis] - point[axis]) / side));
        inside = inside && low[axis] <= x && x <= high[axis];
    }
    return inside;
}

/// The first fraction of the way at which `start + t * way` is in a solid around the origin that is `grown` larger.
double entry(const Scene& scene, const Vec& start, const Vec& way, const Vec& extent, double grown) {
    double first = 0;
    double last = 1;
    if (scene.solid == Solid::ball) {
        const long double a = squared(way);
        const long double b = std::inner_product(start.begin(), start.end(), way.begin(), 0.0L);
        const long double c =
            squared(start) - (static_cast<long double>(extent[0] + grown) * std::abs(extent[0] + grown));
        first = c <= 0 ? 0 : static_cast<double>((-b - std::sqrt((b * b) - (a * c))) / a);
        return first >= 0 && first <= 1 ? first : INFINITY;
    }
    for (std::size_t axis = 0; axis < scene.axes; ++axis) {
        const double half = extent[axis] + grown;
        const double to_low = (-half - start[axis]) / way[axis];
        const double to_high = (half - start[axis]) / way[axis];
        first = half < 0 ? INFINITY : std::max(first, std::min(to_low, to_high));
        last = std::min(last, std::max(to_low, to_high));
    }
    return first <= last ? first : INFINITY;
}

double first_entry(const Scene& scene, const Vec& from, const Vec& way, const Object& object, double grown) {
    const Vec nearest = nearest_gap(scene, object.centre, from);
    double first = INFINITY;
    for (int image = 0; image < (scene.box == Vec{} ? 1 : 27); ++image) {
        const std::array<int, 3> shifts{(image % 3) - 1, (image / 3 % 3) - 1, (image / 9) - 1};
        const Vec start{nearest[0] + (shifts[0] * scene.box[0]), nearest[1] + (shifts[1] * scene.box[1]),
                        nearest[2] + (shifts[2] * scene.box[2])};
        first = std::min(first, entry(scene, start, way, object.extent, grown));
    }
    return first;
}

std::vector<Id> ids_of(const FoundList& found) {
    std::vector<Id> ids;
    std::ranges::transform(found, std::back_inserter(ids), &Found::id);
    std::ranges::sort(ids);
    return ids;
}

std::vector<Id> ids_where(const Scene& scene, const std::function<bool(const Object&)>& passes) {
    FoundList found;
    for (const Object& object : scene.objects) {
        if (passes(object)) {
            found.push_back({object.id});
        }
    }
    return ids_of(found);
}

Vec shifted(Vec point, const Vec& by, double sign) {
    std::ranges::transform(point, by, point.begin(), [sign](double x, double shift) { return x + (sign * shift); });
    return point;
}

void check_within(const Scene& scene, const FoundList& near, const Vec& centre, double radius) {
    REQUIRE(ids_of(near) == ids_where(scene, [&](const Object& o) {
                return squared(nearest_gap(scene, centre, o.centre)) <= radius * radius;
            }));
    std::map<Id, Vec> reached;
    std::ranges::for_each(near, [&](const Found& found) {
        reached[found.id] = shifted(centre, found.offset, found.distance == squared(found.offset) ? 1 : NAN);
    });
    REQUIRE(ids_of(near) == ids_where(scene, [&](const Object& o) {
                return reached.contains(o.id) && nearest_gap(scene, reached[o.id], o.centre) == Vec{};
            }));
}

/// Far distances may round, and then so may their order.
void check_nearest(const Scene& scene, const FoundList& found, const Vec& centre, std::size_t count) {
    Ranked expected;
    for (const Object& object : scene.objects) {
        expected.emplace_back(squared(nearest_gap(scene, centre, object.centre)), object.id);
    }
    std::ranges::sort(expected);
    REQUIRE(found.size() == std::min(count, expected.size()));
    const double exact_below = 0x1p22 * scene.unit * scene.unit;
    bool agrees = true;
    for (std::size_t i = 0; i < found.size(); ++i) {
        const auto [distance, id] = expected[i];
        agrees = agrees && (distance < exact_below ? found[i].id == id && found[i].distance == distance &&
                                                         squared(found[i].offset) == distance
                                                   : std::abs(found[i].distance - distance) < distance * 1e-6);
    }
    REQUIRE(agrees);
    const std::vector<Id> ids = ids_of(found);
    REQUIRE((std::ranges::adjacent_find(ids) == ids.end()));
}

void check_segment(const Scene& scene, const Finder& finder, const Vec& from, Vec way) {
    Vec to{};
    for (std::size_t axis = 0; axis < scene.axes; ++axis) {
        way[axis] = scene.box[axis] == 0 ? way[axis] : std::clamp(way[axis], -scene.box[axis], scene.box[axis]);
        to[axis] = from[axis] + way[axis];
    }
    const FoundList hits = finder.along(from, to);
    REQUIRE(std::ranges::is_sorted(hits, {}, &Found::distance));
    std::map<Id, double> distances;
    std::ranges::for_each(hits, [&](const Found& hit) { distances[hit.id] = hit.distance; });
    REQUIRE(distances.size() == hits.size());
    const double length = std::sqrt(squared(way));
    const double tolerance = 1e-5 * (length + scene.unit);
    std::size_t explained = 0;
    for (const Object& object : scene.objects) {
        const double earliest = first_entry(scene, from, way, object, 1e-4 * scene.unit);
        const double latest = earliest <= 1 ? first_entry(scene, from, way, object, -1e-4 * scene.unit) : INFINITY;
        const auto hit = distances.find(object.id);
        const bool is_right = hit == distances.end()
                                  ? latest > 1
                                  : earliest <= 1 && hit->second >= (earliest * length) - tolerance &&
                                        hit->second <= (std::min(latest, 1.0) * length) + tolerance;
        if (!is_right) {
            FAIL("object " << object.id << " is entered between " << earliest << " and " << latest);
        }
        explained += hit != distances.end() ? 1 : 0;
    }
    REQUIRE(explained == hits.size());
}

} // namespace

void Scene::check_all_places(const Finder& finder) const {
    REQUIRE(ids_where(*this, [&](const Object& o) {
                return std::ranges::count(finder.within(o.centre, 0), o.id, &Found::id) != 1;
            }).empty());
}

void Scene::check_lookups(const Finder& finder, std::mt19937& random, int count) const {
    for (int lookup = 0; lookup < count; ++lookup) {
        const unsigned most = random() % 8 == 0 ? 400 : 24;
        const auto length = [&] { return static_cast<double>(random() % (most + 1)) * unit; };
        const auto lengths = [&] { return Vec{length(), length(), axes == 3 ? length() : 0}; };
        const Vec anchor = objects.empty() ? Vec{} : objects[random() % objects.size()].centre;
        const Vec centre = random() % 2 == 0 ? anchor : shifted(shifted(anchor, lengths(), 1), lengths(), -1);
        const double radius = length();
        CAPTURE(lookup, centre, radius);

        check_within(*this, finder.within(centre, radius), centre, radius);
        const Vec low = random() % 2 == 0 ? centre : shifted(centre, lengths(), -1);
        const Vec high = random() % 4 == 0 ? centre : shifted(centre, lengths(), 1);
        REQUIRE(ids_of(finder.in_box(low, high)) ==
                ids_where(*this, [&](const Object& o) { return is_in_box(*this, o.centre, low, high); }));

        const std::size_t wanted =
            std::array<std::size_t, 8>{0, 1, 1, 3, 8, 20, 300, SIZE_MAX}[random() % (objects.size() > 2000 ? 7 : 8)];
        check_nearest(*this, finder.nearest(centre, wanted), centre, wanted);

        if (solid != Solid::point) {
            const Object probe{0, centre, lengths()};
            const Solid kind = random() % 2 == 0 ? Solid::ball : Solid::box;
            REQUIRE(ids_of(finder.overlapping(probe, kind)) ==
                    ids_where(*this, [&](const Object& o) { return touch(*this, probe, kind, o); }));
            const Vec way = random() % 4 == 0 ? Vec{0, -length(), 0} : shifted(lengths(), lengths(), -1);
            check_segment(*this, finder, shifted(centre, way, -1), shifted(way, way, 2));
        }
    }
}

void Scene::check_pairs(const Finder& finder, double radius) const {
    using Pairs = std::vector<std::pair<Id, Id>>;
    const auto sorted = [](Pairs pairs) {
        std::ranges::sort(pairs);
        return pairs;
    };
    const auto from_both_ends = [&](const FoundPairs& found, bool adds_reverse) {
        Pairs pairs;
        for (const auto& [first, second] : found) {
            pairs.emplace_back(first, second.id);
            pairs.insert(pairs.end(), adds_reverse ? 1 : 0, {second.id, first});
        }
        return sorted(pairs);
    };
    Pairs near;
    Pairs touching;
    double distances = 0;
    for (const Object& a : objects) {
        for (const Object& b : objects) {
            if (const double distance = squared(nearest_gap(*this, a.centre, b.centre));
                a.id != b.id && distance <= radius * radius) {
                near.emplace_back(a.id, b.id);
                distances += distance;
            }
            if (solid != Solid::point && a.id != b.id && touch(*this, a, solid, b)) {
                touching.emplace_back(a.id, b.id);
            }
        }
    }
    const FoundPairs once = finder.pairs(radius);
    REQUIRE((from_both_ends(once, true) == sorted(near)));
    std::ranges::for_each(once,
                          [&](const auto& pair) { distances -= pair.second.distance + squared(pair.second.offset); });
    REQUIRE(distances == 0);
    REQUIRE((from_both_ends(finder.all_neighbors(radius), false) == sorted(near)));
    REQUIRE((solid == Solid::point || from_both_ends(finder.overlapping_pairs(), true) == sorted(touching)));
}

} // namespace test
