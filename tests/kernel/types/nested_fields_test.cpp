// Components whose members are split types and arrays. The oracle is a plain vector of the same structs.

#include "support/catch.hpp"
#include "support/files.hpp"

#include <shoal/shoal.hpp>

#include <glm/mat4x4.hpp>
#include <glm/vec3.hpp>

#include <random>
#include <set>

namespace nested {

SHOAL_FIELDS(glm::vec3, x, y, z);

namespace {

using namespace shoal;

// NOLINTBEGIN(modernize-avoid-c-arrays): C arrays are among the members under test.
struct Leg {
    glm::vec3 foot;
    float joints[2][2];
    friend bool operator==(const Leg&, const Leg&) = default;
};
SHOAL_FIELDS(Leg, foot, joints);

/// Its members are listed out of order, so that the order of columns is not that of memory.
struct Body {
    glm::vec3 position;
    std::array<float, 4> ammo;
    std::array<Leg, 2> legs;
    glm::mat4 pose;
    std::int32_t age;
    friend bool operator==(const Body&, const Body&) = default;
};
SHOAL_FIELDS(Body, position, age, ammo, legs, pose);

/// Has padding at both levels, and fields of several widths.
struct Seat {
    bool is_taken;
    Entity by;
    friend bool operator==(const Seat&, const Seat&) = default;
};
SHOAL_FIELDS(Seat, is_taken, by);
/// Like a glm matrix, it keeps its elements private.
class Bench {
public:
    Bench() = default;
    Bench(Seat left, Seat right) : seats_{left, right} {}
    static constexpr std::size_t size() { return 2; }
    Seat& operator[](std::size_t index) { return seats_[index]; }
    Seat operator[](std::size_t index) const { return seats_[index]; }
    friend bool operator==(const Bench&, const Bench&) = default;

private:
    Seat seats_[2];
};
struct Cabin {
    char deck[3];
    Bench seats;
    double fare;
    friend bool operator==(const Cabin&, const Cabin&) = default;
};
SHOAL_FIELDS(Cabin, deck, seats, fare);
// NOLINTEND(modernize-avoid-c-arrays)

struct Spare {
    Leg leg;
};
SHOAL_FIELDS(Spare, leg);
SHOAL_SPARSE(Spare);

struct Totals {
    glm::vec3 position;
    std::array<std::int32_t, 2> counts;
};
SHOAL_FIELDS(Totals, position, counts);

struct Place {
    glm::vec3 value;
};
SHOAL_FIELDS(Place, value);
struct Spot {
    std::array<float, 3> value;
};
SHOAL_FIELDS(Spot, value);

/// Makes a neighbour force the plain sum of the offsets.
struct Pull {
    Batch<float> operator()(Batch<float> /*distance_squared*/) const { return xsimd::broadcast(1.0F); }
};

struct Widest {
    std::array<std::array<std::uint8_t, 16>, 16> cells;
};
SHOAL_FIELDS(Widest, cells);

/// Stored whole.
struct Wrecks {
    std::vector<Body> bodies;
    std::vector<Cabin> cabins;
};

/// Small whole numbers, so that all arithmetic on them is exact.
Body random_body(std::mt19937& random) {
    std::array<float, sizeof(Body) / sizeof(float)> numbers{};
    std::ranges::generate(numbers, [&] { return static_cast<float>(random() % 32); });
    auto body = std::bit_cast<Body>(numbers);
    body.age = static_cast<std::int32_t>(random() % 100);
    return body;
}

/// The same text serves a `Body` and its `Lanes`.
void step(auto& body) {
    body.position.x += body.ammo[2];
    body.ammo[3] = body.legs[1].foot.z - body.legs[0].joints[1][0];
    body.legs[1].joints[0][1] *= body.pose[2][1];
    body.pose[3][0] = body.position.y;
    body.age += 1;
}

/// Two full blocks and part of a third.
struct Crowd {
    Crowd() {
        std::mt19937 random(22);
        std::ranges::generate(bodies, [&] { return random_body(random); });
        world.spawn_many(bodies.size(), [&](std::size_t i) { return std::tuple{bodies[i]}; }, entities);
    }

    void check(const World& actual) const {
        std::vector<Body> stored(entities.size());
        std::ranges::transform(entities, stored.begin(), [&](Entity entity) { return actual.get<Body>(entity); });
        CHECK((stored == bodies));
    }

    void run(auto body) {
        Schedule schedule;
        schedule.add("body", body);
        schedule.run(world);
    }

    std::vector<Body> bodies = std::vector<Body>(555);
    std::vector<Entity> entities = std::vector<Entity>(555);
    World world;
};

} // namespace

TEST_CASE_METHOD(Crowd, "every form of body reaches nested fields") {
    SECTION("row") {
        run([](Body& body) { step(body); });
    }
    SECTION("Mut") {
        run([](Mut<Body> body) { step(body.write()); });
    }
    SECTION("lanes") {
        static_assert(std::same_as<decltype(Lanes<Body>::position), Lanes<glm::vec3>>);
        run([](Lanes<Body>& lanes) { step(lanes); });
    }
    SECTION("chunk") {
        static_assert(std::same_as<decltype(Columns<const Body>::position), Columns<const glm::vec3>>);
        run([](Columns<Body> body) {
            for (std::size_t i = 0; i < body.age.size(); ++i) {
                body.position.x[i] += body.ammo[2][i];
                body.ammo[3][i] = body.legs[1].foot.z[i] - body.legs[0].joints[1][0][i];
                body.legs[1].joints[0][1][i] *= body.pose[2][1][i];
                body.pose[3][0][i] = body.position.y[i];
                body.age[i] += 1;
            }
        });
    }
    SECTION("by handle") {
        world.each([&](Lookup<Body> lookup) {
            for (const Entity entity : entities) {
                lookup.modify(entity, step<Body>);
            }
        });
    }
    std::ranges::for_each(bodies, step<Body>);
    check(world);
}

TEST_CASE_METHOD(Crowd, "a change deep in a value is seen by set_if_different, in rows and in lanes") {
    world.enable_change_detection<Body>();
    const auto before = world.advance_tick();
    SECTION("row") {
        run([](Mut<Body> body) {
            Body capped = *body;
            capped.legs[1].joints[1][1] = std::min(capped.legs[1].joints[1][1], 20.0F);
            body.set_if_different(capped);
        });
    }
    SECTION("lanes") {
        run([](Mut<Lanes<Body>> body) {
            Lanes<Body> capped = *body;
            capped.legs[1].joints[1][1] = xsimd::min(capped.legs[1].joints[1][1], Batch<float>(20));
            body.set_if_different(capped);
        });
    }
    std::vector<Entity> expected;
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        if (float& joint = bodies[i].legs[1].joints[1][1]; joint > 20) {
            joint = 20;
            expected.push_back(entities[i]);
        }
    }
    std::vector<Entity> changed;
    world.each_since(before, [&](Entity entity, Changed<Body>) { changed.push_back(entity); });
    CHECK(changed == expected);
    check(world);
}

TEST_CASE_METHOD(Crowd, "nested values survive commands, sparse sets, resources and snapshots") {
    world.each([](Entity entity, const Body& body, Commands& commands) {
        commands.insert(entity, Spare{body.legs[1]}, Place{body.position});
    });
    world.each([](Spare& spare) { spare.leg.joints[1][0] += 1; });
    world.insert_resource(Totals{{1, 2, 3}, {4, 5}});
    const Cabin cabin{{'a', 'b', 'c'}, {{false, {}}, {true, entities[3]}}, 2.5};
    const Entity yard = world.spawn(cabin, Wrecks{bodies, {cabin}});
    const std::uint64_t hash = world.hash();

    test::reload(world);
    check(world);
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        bodies[i].legs[1].joints[1][0] += 1;
        REQUIRE((world.get<Spare>(entities[i]).leg == bodies[i].legs[1]));
        bodies[i].legs[1].joints[1][0] -= 1;
    }
    CHECK(world.resource<Totals>().counts[1] == 5);
    CHECK((world.get<Cabin>(yard) == cabin));
    CHECK((world.get<Wrecks>(yard).bodies == bodies));
    CHECK((world.get<Wrecks>(yard).cabins.at(0) == cabin));
    CHECK(world.hash() == hash);

    world.modify<Wrecks>(yard, [](Wrecks& wrecks) { wrecks.bodies[7].pose[3][3] += 1; });
    const std::uint64_t second = world.hash();
    world.modify<Body>(entities[7], [](Body& body) { body.pose[3][3] += 1; });
    CHECK(std::set{hash, second, world.hash()}.size() == 3);
}

TEST_CASE_METHOD(Crowd, "Reduce sums nested fields, in rows and in lanes") {
    SECTION("row") {
        run([](const Body& body, Reduce<Totals> totals) { totals.add({body.position, {1, body.age}}); });
    }
    SECTION("lanes") {
        run([](const Lanes<Body>& body, ReduceLanes<Totals> totals) {
            totals.add({{body.position, {Batch<std::int32_t>(1), body.age}}});
        });
    }
    Totals expected{glm::vec3(0), {555, 0}};
    for (const Body& body : bodies) {
        expected.position += body.position;
        expected.counts[1] += body.age;
    }
    CHECK((world.resource<Totals>().position == expected.position));
    CHECK(world.resource<Totals>().counts == expected.counts);
    CHECK_REFUSED(run([](const Body&, Reduce<Totals> totals) { totals.add({glm::vec3(0), {0, INT32_MAX}}); }),
                  "Totals::counts[1]");
}

TEST_CASE("a placeholder in a nested field becomes the real handle") {
    World world;
    const Entity ship = world.spawn();
    Entity placeholder;
    world.each([&](Commands& commands) {
        placeholder = commands.spawn(Place{});
        const Cabin cabin{{}, {{}, {true, placeholder}}, 0};
        commands.insert(ship, cabin, Wrecks{{}, {cabin}});
    });
    const Entity passenger = world.get<Cabin>(ship).seats[1].by;
    CHECK(world.has<Place>(passenger));
    CHECK(world.get<Wrecks>(ship).cabins.at(0).seats[1].by == passenger);
    CHECK_REFUSED(world.spawn(Cabin{{}, {{true, placeholder}, {}}, 0}), "placeholder");
}

TEST_CASE("a nested field is named by its path") {
    const std::vector<FieldLayout> cabin = ComponentType::of<Cabin>().layout().fields;
    const FieldType letter = std::is_signed_v<char> ? FieldType::i8 : FieldType::u8;
    CHECK(cabin == std::vector<FieldLayout>{{"deck[0]", letter, 0},
                                            {"deck[1]", letter, 1},
                                            {"deck[2]", letter, 2},
                                            {"seats[0].is_taken", FieldType::boolean, 4},
                                            {"seats[0].by", FieldType::entity, 8},
                                            {"seats[1].is_taken", FieldType::boolean, 16},
                                            {"seats[1].by", FieldType::entity, 20},
                                            {"fare", FieldType::f64, 32}});

    Widest widest{};
    widest.cells[15][10] = 7;
    World world;
    const Entity entity = world.spawn(widest);
    const UntypedValue value = Untyped(world).get(entity, ComponentType::of<Widest>());
    CHECK(value.type().layout().fields.size() == 256);
    CHECK(std::get<std::uint64_t>(value.field("cells[15][10]")) == 7);
}

TEST_CASE_METHOD(Crowd, "untyped systems and text queries take nested fields by their paths") {
    const ComponentType type = ComponentType::of<Body>();
    Untyped(world).each({.writes = {type}}, [&](const UntypedRows& rows) {
        std::ranges::copy(rows.read<float>(type, "pose[1][2]"), rows.write<float>(type, "legs[1].foot.y").begin());
    });
    for (Body& body : bodies) {
        body.legs[1].foot.y = body.pose[1][2];
    }
    check(world);

    const auto count = [&](const char* text) {
        return QueryTerms::parse(text, QueryNames().add<Body>()).query().on(world).count();
    };
    const auto expected = std::ranges::count_if(bodies, [](const Body& body) {
        return body.position.z < body.ammo[1] && body.legs[1].joints[0][1] >= 9 && body.legs[0].foot.x != 3;
    });
    CHECK(std::cmp_equal(count("Body($b).position.z < Body($b).ammo[1], Body($b).legs[1].joints[0][ 1 ] >= 9, "
                               "Body($b).legs[0].foot.x != 3"),
                         expected));
    CHECK_REFUSED(count("Body($b).ammo[4] > 0"), "column 10", "no field \"ammo[4]\"", "ammo[3]");
    CHECK_REFUSED(count("Body($b).position > 0"), "no field \"position\"", "position.x");
    CHECK_REFUSED(count("Body($b).ammo[x] > 0"), "column 15", "index");
    CHECK_REFUSED(count("Body($b).ammo[1 > 0"), "`]`");
    CHECK_REFUSED(count("Body($b).legs[1]. > 0"), "a field's name");
}

TEST_CASE_METHOD(Crowd, "a component that wraps one vector is a position") {
    using Index = SpatialIndex<Place, Carry<Body>>;
    using List = NeighborList<Spot>;
    world.insert_resource(Index({.cell_size = 4}));
    world.insert_resource(List({.cutoff = 4.5}));
    std::vector<std::int32_t> ages_near(bodies.size());
    std::vector<glm::vec3> offsets(bodies.size(), glm::vec3(0));
    for (std::size_t i = 0; i < bodies.size(); ++i) {
        const glm::vec3 centre = bodies[i].position;
        world.insert(entities[i], Place{centre}, Spot{{centre.x, centre.y, centre.z}});
        for (const Body& other : bodies) {
            const glm::vec3 gap = other.position - centre;
            if ((gap.x * gap.x) + (gap.y * gap.y) + (gap.z * gap.z) < 4.5F * 4.5F) {
                ages_near[i] += other.age;
                offsets[i] += gap;
            }
        }
    }

    std::vector<std::int32_t> found_ages;
    std::vector<glm::vec3> found_offsets;
    world.each([&](const Place& place, const Index& index, Neighbors<List> neighbors) {
        std::int32_t& ages = found_ages.emplace_back();
        index.within(place, 4.5F, [&](const Index::Neighbor& other) { ages += other.get<Body>().age; });
        found_offsets.push_back(neighbors.sum([](const Lanes<Spot>& offset, Batch<float>) {
            return Lanes<glm::vec3>{{offset.value[0], offset.value[1], offset.value[2]}};
        }));
    });
    CHECK(found_ages == ages_near);
    CHECK((found_offsets == offsets));

    std::vector<glm::vec3> forces;
    world.insert_resource(Pull{});
    world.each(
        [&](NeighborForce<List, Pull> pull) { forces.emplace_back(pull->value[0], pull->value[1], pull->value[2]); });
    CHECK((forces == offsets));
}

} // namespace nested
