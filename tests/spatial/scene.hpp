#pragma once

// What every kind of lookup must give, worked out by testing each object. All lengths are multiples of a small power of
// two, so many objects lie on cell edges and at exactly the radius, and only a segment's hits need a tolerance.

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

namespace test {

using Vec = std::array<double, 3>;
using Id = std::uint32_t;

enum class Solid : std::uint8_t { point, ball, box };

struct Object {
    Id id;
    Vec centre;
    /// A ball's radius is the first.
    Vec extent;
};

struct Found {
    Id id;
    /// Squared, except along a segment.
    double distance = 0;
    Vec offset{};
};

using FoundList = std::vector<Found>;
using FoundPairs = std::vector<std::pair<Id, Found>>;

/// The lookups under test, without their types.
struct Finder {
    std::function<FoundList(const Vec&, double)> within;
    std::function<FoundList(const Vec&, const Vec&)> in_box;
    std::function<FoundList(const Vec&, std::size_t)> nearest;
    std::function<FoundPairs(double)> pairs;
    std::function<FoundPairs(double)> all_neighbors;
    std::function<FoundList(const Object&, Solid)> overlapping;
    std::function<FoundPairs()> overlapping_pairs;
    std::function<FoundList(const Vec&, const Vec&)> along;
};

struct Scene {
    std::size_t axes = 3;
    Vec box{};
    Solid solid = Solid::point;
    /// Lookups have lengths of up to a few dozen of these.
    double unit = 0.125;
    std::vector<Object> objects;

    /// A lookup at each object's place must find it once.
    void check_all_places(const Finder& finder) const;
    /// Makes `count` random lookups of each kind around the objects.
    void check_lookups(const Finder& finder, std::mt19937& random, int count) const;
    void check_pairs(const Finder& finder, double radius) const;
};

} // namespace test
