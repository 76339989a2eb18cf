#pragma once

// A world that changes at random in all the ways that a neighbour list has to notice, and a double loop over its pairs.
// All numbers are small multiples of an eighth, so no sum rounds and results can be compared exactly.

#include "support/components.hpp"
#include "support/files.hpp"

#include <shoal/spatial.hpp>

#include <map>

namespace crowd {

using namespace shoal;
using test::Marked;
using test::Stunned;
using Triple = std::array<double, 3>;

template <class Real, std::size_t Dim>
struct Place {
    std::array<Real, Dim> at;
};
using FlatFloat = Place<float, 2>;
using FlatDouble = Place<double, 2>;
using SolidFloat = Place<float, 3>;
using SolidDouble = Place<double, 3>;
SHOAL_FIELDS(FlatFloat, at);
SHOAL_FIELDS(FlatDouble, at);
SHOAL_FIELDS(SolidFloat, at);
SHOAL_FIELDS(SolidDouble, at);

template <class Real>
struct Size {
    Real radius;
};
SHOAL_FIELDS(Size<float>, radius);
SHOAL_FIELDS(Size<double>, radius);

enum class Species : std::uint8_t { none, one, two, three };
struct Kind {
    Species species;
    std::int16_t rank;
    float charge;
};
SHOAL_FIELDS(Kind, species, rank, charge);

/// What a row got from its pairs.
struct Got {
    double value;
    std::int32_t pairs;

    friend bool operator==(const Got&, const Got&) = default;
};
SHOAL_FIELDS(Got, value, pairs);
using Sums = std::map<Entity, Got>;

struct Member {
    Entity entity;
    Triple at;
    double radius;
    Kind kind;
    bool is_marked;
};

struct Pair {
    const Member& own;
    const Member& other;
    Triple offset;
    double squared;
};

/// Members are the entities that aren't `Stunned`.
template <class Position>
class Crowd {
public:
    using Real = detail::RealOf<Position>;
    static constexpr std::size_t dimensions = detail::FieldsOf<Position>::count;

    /// Its members start within `spread` eighths of the origin.
    Crowd(std::size_t count, std::uint32_t spread, const Triple& box)
        : random_(count, "crowd"), spread_(spread), box_(box) {
        for (std::size_t i = 0; i < count; ++i) {
            spawn();
        }
    }

    /// `way` picks what happens. Most steps only move a few members a little, so that lists last.
    void change(int way) {
        std::vector<Entity> all;
        world.each([&](Entity entity, With<Position>, OnOrOff) { all.push_back(entity); });
        for (const Entity entity : all) {
            if (random_.chance(0.1)) {
                change_one(entity, way % 10);
            }
        }
        if (way % 10 == 4) {
            world.sort_rows<Kind>([](const Kind& kind) { return kind.rank; });
        } else if (way % 4 == 1) {
            test::reload(world);
        } else if (way % 4 == 3) {
            world = World(world);
        }
    }

    /// Those that have no NaN.
    [[nodiscard]] std::vector<Member> members() const {
        std::vector<Member> all;
        world.each([&](Entity entity, const Position& place, const Size<Real>& size, const Kind& kind,
                       const Marked* mark, Without<Stunned>) {
            if (detail::is_finite(place.at) && !std::isnan(kind.charge)) {
                all.push_back({entity, detail::to_triple(place.at), size.radius, kind, mark != nullptr});
            }
        });
        return all;
    }

    /// Visits each ordered pair that is closer than `range(own, other)`.
    void each_pair(const auto& range, const auto& visit) const {
        const std::vector<Member> all = members();
        for (const Member& own : all) {
            for (const Member& other : all) {
                Pair pair{own, other, {}, 0};
                const double limit = range(own, other) * range(own, other);
                for (std::size_t axis = 0; axis < dimensions && pair.squared < limit; ++axis) {
                    const double gap = other.at[axis] - own.at[axis];
                    pair.offset[axis] = box_[axis] == 0 ? gap : std::remainder(gap, box_[axis]);
                    pair.squared += pair.offset[axis] * pair.offset[axis];
                }
                if (own.entity != other.entity && pair.squared < limit) {
                    visit(pair);
                }
            }
        }
    }

    /// Takes what the rows got, but for those that got nothing.
    Sums take_sums() {
        Sums sums;
        world.each([&](Entity entity, Got& got, With<Position>, OnOrOff) {
            if (got != Got{}) {
                sums[entity] = std::exchange(got, {});
            }
        });
        return sums;
    }

    World world;

private:
    Real eighths(std::uint32_t most) {
        return (static_cast<Real>(random_.below((2 * most) + 1)) - static_cast<Real>(most)) / 8;
    }
    Position shaken(Position place, std::uint32_t most) {
        std::ranges::for_each(place.at, [&](Real& x) { x += eighths(most); });
        return place;
    }
    Size<Real> any_size() { return {std::abs(eighths(random_.chance(0.02) ? 12 : 5))}; }
    Kind any_kind() {
        return {static_cast<Species>(random_.below(4)), static_cast<std::int16_t>(random_.below(9) - 4),
                static_cast<float>(eighths(8))};
    }

    void spawn() {
        const Position place = shaken({}, spread_);
        const Size<Real> size = any_size();
        const Entity entity = world.spawn(place, size, any_kind(), Got{});
        if (random_.chance(0.3)) {
            world.insert(entity, Marked{});
        }
    }

    void change_one(Entity entity, int way) {
        if (way == 2) {
            random_.chance(0.5) ? world.despawn(entity) : spawn();
        } else if (way == 5) {
            world.insert(entity, random_.chance(0.5) ? any_kind() : Kind{{}, 0, NAN});
        } else if (way == 6) {
            world.insert(entity, any_size(), any_kind());
        } else if (way == 7) {
            random_.chance(0.5) ? world.insert(entity, Stunned{}) : world.insert(entity, SwitchedOff{});
        } else if (way == 8) {
            world.insert(entity, random_.chance(0.9) ? shaken({}, 3 * spread_) : Position{{0, INFINITY}});
        } else {
            world.insert(entity, shaken(world.get<Position>(entity), 1));
        }
    }

    Random random_;
    std::uint32_t spread_;
    Triple box_;
};

inline void add(Sums& sums, Entity entity, double value) {
    sums[entity].value += value;
    ++sums[entity].pairs;
}

template <class Source, class Law>
inline constexpr auto store_sum = [](Got& got, PairSum<Source, Law> sum) { got = *sum; };

} // namespace crowd
