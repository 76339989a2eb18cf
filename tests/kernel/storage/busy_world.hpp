#pragma once

// A world that is changed at random, in every way that there is to change one.

#include <shoal/shoal.hpp>

namespace test::busy {

using namespace shoal;

struct Spot {
    float x, y;
};
SHOAL_FIELDS(Spot, x, y);
struct Label {
    std::string text;
    Entity about;
};
struct Wealth {
    std::int64_t coins;
};
struct Spark {
    int left;
};
SHOAL_FIELDS(Spark, left);
SHOAL_SPARSE(Spark);
struct Marked {};
struct Owes {
    int amount;
};
struct Weather {
    int rain;
};
using Spots = SpatialIndex<Spot>;

class Busy {
public:
    Busy(std::uint64_t seed, std::size_t population);

    /// Makes one change, of any kind, to a world that comes from this one.
    void change(World& target);

    World world;

private:
    [[nodiscard]] Entity any_in(const World& target);
    void change_values(World& target, Entity entity, int number);
    void change_structure(World& target, Entity entity, int number);

    Random random_;
    Schedule schedule_;
};

} // namespace test::busy
