#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel/world.hpp>

#include <cstring>
#include <set>
#include <unordered_map>

using namespace shoal;
using namespace test;

namespace {

struct Plain {
    float time;
    std::array<Position, 2> corners;
    int counts[3]; // NOLINT(modernize-avoid-c-arrays): users have them.
    Entity owner;
};
struct Pointing {
    const int* target;
};
struct Nested {
    std::uint64_t id;
    Pointing inner;
};

struct Lists {
    std::vector<std::string> words;
    friend void shoal_serialize(Archive& archive, Lists& lists) { archive(lists.words); }
};

struct Unordered {
    std::unordered_map<int, int> map;
};

template <class... Components>
std::uint64_t hash_with(Components... values) {
    World world;
    world.spawn(std::move(values)...);
    return world.hash();
}

} // namespace

TEST_CASE("the hash tells apart any difference in ids, types or values") {
    World recycled;
    recycled.despawn(recycled.spawn());
    recycled.spawn();
    World in_order;
    World swapped;
    in_order.spawn_many(2, numbered);
    swapped.spawn_many(2, [](std::size_t i) { return numbered(1 - i); });

    const std::vector<std::uint64_t> hashes{World().hash(),
                                            hash_with(),
                                            recycled.hash(),
                                            in_order.hash(),
                                            swapped.hash(),
                                            hash_with(Marked{}),
                                            hash_with(Position{1, 2, 3}),
                                            hash_with(Position{1, 3, 2}),
                                            hash_with(Total{0}),
                                            hash_with(std::uint64_t{0}),
                                            hash_with(Name{"a"}),
                                            hash_with(Name{"b"}),
                                            hash_with(Lists{{"ab", "c"}}),
                                            hash_with(Lists{{"a", "bc"}}),
                                            hash_with(Plain{}),
                                            hash_with(Plain{0, {}, {0, 0, 1}, {}})};
    CHECK(std::set(hashes.begin(), hashes.end()).size() == hashes.size());
}

TEST_CASE("the hash ignores padding, the order of first use and the path taken") {
    const auto link_over = [](int filler) {
        Link link{};
        std::memset(static_cast<void*>(&link), filler, sizeof(link));
        link.to = {};
        link.weight = 1;
        return link;
    };
    CHECK(hash_with(link_over(0)) == hash_with(link_over(0xFF)));

    CHECK(hash_with(Unordered{{{1, 2}, {3, 4}}}) == hash_with(Unordered{{{3, 4}, {1, 2}}}));
    CHECK(hash_with(Unordered{{{1, 2}, {3, 4}}}) != hash_with(Unordered{{{1, 4}, {3, 2}}}));

    World roundabout;
    const Entity entity = roundabout.spawn(Name{"x"}, Marked{});
    roundabout.insert(entity, Number{1});
    roundabout.remove<Marked>(entity);
    CHECK(roundabout.hash() == hash_with(Number{1}, Name{"x"}));
}

TEST_CASE("the hash refuses what it can't read, by name") {
    CHECK_REFUSED(hash_with(Pointing{}), "Pointing::target", "shoal_serialize");
    CHECK_REFUSED(hash_with(Nested{}), "Nested::inner");
}
