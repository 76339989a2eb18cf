#include "support/catch.hpp"
#include "support/components.hpp"

#include <shoal/kernel.hpp>

#include <algorithm>

namespace vendor {

/// In the style of glm::vec3: constructors, and members in unnamed unions.
struct Vec2 {
    union {
        float x, u;
    };
    union {
        float y, v;
    };

    constexpr Vec2(float first, float second) : x(first), y(second) {}
};

} // namespace vendor

namespace unrelated {

SHOAL_FIELDS(vendor::Vec2, x, y);

} // namespace unrelated

using namespace shoal;
using namespace test;

namespace {

struct Lamp {
    bool is_lit;
};
SHOAL_FIELDS(Lamp, is_lit);

enum class Temper : std::uint8_t { calm, wild };

struct Mixed {
    bool flag;
    double weight;
    Temper mood;
    std::int16_t level;
};
SHOAL_FIELDS(Mixed, level, flag, weight, mood);

struct Byte {
    std::uint8_t value;
};
SHOAL_FIELDS(Byte, value);

struct alignas(256) Wide {
    int value;
};

bool is_aligned(const void* address, std::uintptr_t alignment) {
    return reinterpret_cast<std::uintptr_t>(address) % alignment == 0;
}

} // namespace

TEST_CASE("row, lanes and chunk form compute the same, at every length of tail") {
    const std::size_t count = GENERATE(1, 2, 7, 8, 9, 31, 33, 255, 256, 257, 700);
    World rows;
    rows.spawn_many(count, [](std::size_t i) {
        return std::tuple{Position{static_cast<float>(i + 1), 2, 3}, Number{static_cast<std::uint32_t>(i)},
                          Byte{static_cast<std::uint8_t>(i)}};
    });
    World lanes = rows;
    World chunks = rows;

    rows.each([](Position& p, Number& n, Byte& b) {
        p.z = (p.x * p.y) + p.z;
        n.value *= 3;
        ++b.value;
    });
    bool saw_only_real_rows = true;
    lanes.each([&](Lanes<Position>& p, Lanes<Number>& n) {
        saw_only_real_rows =
            saw_only_real_rows && xsimd::all((p.x >= 1.0F) & (p.x <= static_cast<float>(count)) & (p.y == 2.0F));
        p.z = (p.x * p.y) + p.z;
        n.value *= 3U;
    });
    lanes.each([](Lanes<Byte>& b) { b.value += Batch<std::uint8_t>(1); });
    bool spans_are_aligned = true;
    chunks.each([&](Columns<Position> p, Columns<Number> n, Columns<Byte> b, std::span<const Entity> entities) {
        spans_are_aligned = spans_are_aligned && is_aligned(p.y.data(), 64) && is_aligned(b.value.data(), 64) &&
                            is_aligned(entities.data(), 64);
        for (std::size_t i = 0; i < entities.size(); ++i) {
            p.z[i] = (p.x[i] * p.y[i]) + p.z[i];
            n.value[i] *= 3;
            ++b.value[i];
        }
    });

    CHECK(saw_only_real_rows);
    CHECK(spans_are_aligned);
    CHECK(rows.get<Position>({static_cast<std::uint32_t>(count - 1), 1}).z == static_cast<float>((2 * count) + 3));
    CHECK(lanes.hash() == rows.hash());
    CHECK(chunks.hash() == rows.hash());
}

TEST_CASE("const lanes and columns are read, and whole components come as spans") {
    World world;
    const Entity entity = world.spawn(Position{1, 2, 3}, vendor::Vec2(0, 0), Total{0});
    world.each([](Lanes<vendor::Vec2>& flat, const Lanes<Position>& p) { flat.y = p.x + p.z; });
    world.each([](std::span<Total> totals, Columns<const Position> p) {
        totals[0].value = static_cast<std::uint64_t>(p.y[0]);
    });
    CHECK(world.get<vendor::Vec2>(entity).v == 4);
    CHECK(world.get<Total>(entity).value == 2);
}

TEST_CASE("fields of mixed widths may be listed in any order") {
    World world;
    const Entity entity = world.spawn(Mixed{true, 2.5, Temper::calm, -3});
    world.each([](Mixed& mixed) { mixed.mood = Temper::wild; });
    world.each([&](Commands& commands) { commands.insert(commands.spawn(), world.get<Mixed>(entity)); });
    std::size_t matches = 0;
    world.each(
        [&](Mixed m) { matches += m.flag && m.weight == 2.5 && m.mood == Temper::wild && m.level == -3 ? 1 : 0; });
    CHECK(matches == 2);
}

TEST_CASE("a pointer is an optional component, and filters narrow the rows") {
    World world;
    const Entity both = world.spawn(Number{1}, Position{}, Total{0});
    const Entity bare = world.spawn(Number{2});
    const Entity marked = world.spawn(Number{3}, Position{}, Marked{});
    world.each([](Number& number, Position* p, Total* total, Without<Marked>) {
        number.value += 10;
        if (p != nullptr && total != nullptr) {
            p->y = 5;
            total->value = 6;
        }
    });
    world.each([](Number& number, With<Marked, Position>) { number.value += 100; });
    CHECK(world.get<Position>(both).y == 5);
    CHECK(world.get<Total>(both).value == 6);
    CHECK(world.get<Number>(bare).value == 12);
    CHECK(world.get<Number>(marked).value == 103);
}

TEST_CASE("a type's own alignment is kept in columns and in queued commands") {
    World world;
    for (int i = 0; i < 600; ++i) {
        world.spawn(Byte{1}, Wide{i});
    }
    world.each([](const Wide& wide, Commands& commands) { commands.spawn(Byte{2}, wide); });
    int aligned = 0;
    world.each([&](const Wide& wide) { aligned += is_aligned(&wide, alignof(Wide)) ? 1 : 0; });
    CHECK(aligned == 1200);
    world.validate();
}

TEST_CASE("a bool that lanes set to any byte but 0 is true") {
    World world;
    const Entity entity = world.spawn(Lamp{true});
    world.each([](Lanes<Lamp>& lamp) { lamp.is_lit += lamp.is_lit; });
    world.each([](Columns<const Lamp> lamp) { CHECK(std::as_bytes(lamp.is_lit)[0] == std::byte{1}); });
    CHECK(world.get<Lamp>(entity).is_lit);
}
