#include "kernel/storage/busy_world.hpp"
#include "support/catch.hpp"
#include "support/settings.hpp"

namespace test::busy {
namespace {

struct CountsCopies {
    CountsCopies() = default;
    CountsCopies(const CountsCopies& other) : value(other.value) {
        if (++copies == failing_copy) {
            throw std::runtime_error("no copy");
        }
    }
    CountsCopies(CountsCopies&&) noexcept = default;

    static inline int copies = 0;
    static inline int failing_copy = -1;
    int value = 0;
};

struct Texture {
    int handle;
};

} // namespace

TEST_CASE("a ring of frames holds what was saved, and a rolled-back world is its frame") {
    const int seed = GENERATE(range(0, is_sanitized ? 3 : 16));
    CAPTURE(seed);
    Busy busy(seed, seed % 2 == 0 ? 900 : 40);
    busy.world.set_warning_handler([](std::string_view) {});
    Random random(seed, "ring");
    std::array<World, 4> frames;
    std::array<std::vector<std::byte>, 4> saved;
    for (std::size_t turn = 0; turn < 150; ++turn) {
        CAPTURE(turn);
        for (int left = random.below(3); left > 0; --left) {
            busy.change(busy.world);
        }
        saved[turn % 4] = snapshot_in_memory(busy.world);
        frames[turn % 4] = busy.world;
        const std::size_t other = random.below(std::min<std::size_t>(turn + 1, 4));
        if (random.chance(0.2)) {
            busy.world = frames[other];
            busy.world.validate();
            REQUIRE((snapshot_in_memory(busy.world) == saved[other]));
        } else if (random.chance(0.1)) {
            busy.change(frames[other]);
            saved[other] = snapshot_in_memory(frames[other]);
        }
        frames[turn % 4].validate();
        REQUIRE((snapshot_in_memory(frames[turn % 4]) == saved[turn % 4]));
    }
}

TEST_CASE("assignment copies only the blocks that differ, and changes nothing if a copy throws") {
    World world;
    std::vector<Entity> entities(2560);
    world.spawn_many(entities.size(), [](std::size_t) { return std::tuple{CountsCopies{}, Wealth{}}; }, entities);
    World frame;
    for (int turn = 0; turn < 4; ++turn) {
        world.each([](Wealth&, With<Marked>) {});
        frame = world;
    }
    world.modify<CountsCopies>(entities[700], [](CountsCopies& counted) { counted.value = 5; });
    world.modify<Wealth>(entities[2000], [](Wealth& wealth) { wealth.coins = 5; });
    CountsCopies::copies = 0;
    CountsCopies::failing_copy = 300;
    CHECK_THROWS(frame = world);
    frame.validate();
    CHECK(frame.get<CountsCopies>(entities[700]).value == 0);
    CHECK(frame.get<Wealth>(entities[2000]).coins == 0);

    CountsCopies::copies = 0;
    CountsCopies::failing_copy = -1;
    const CountsCopies* const address = &frame.get<CountsCopies>(entities[700]);
    frame = world;
    CHECK(CountsCopies::copies == 512);
    CHECK(&frame.get<CountsCopies>(entities[700]) == address);
    CHECK(address->value == 5);
    CHECK(frame.get<Wealth>(entities[2000]).coins == 5);
}

TEST_CASE("a copy releases only what was added to it, and a listener hears how values arrived") {
    using enum Restored::Cause;
    std::vector<int> released;
    std::vector<Restored::Cause> heard;
    {
        World world;
        world.set_hook([&released](OnRemove<Texture> event) { released.push_back(event.value.handle); });
        world.observe([&heard](OnEmit<Restored> event) { heard.push_back(event.value.cause); });
        world.spawn(Texture{1});
        World(world).spawn(Texture{2});
        CHECK(released == std::vector{2});

        World frame;
        frame = world;
        frame = world;
        CHECK(released == std::vector{2});
        world.spawn(Texture{3});
        world = frame;
        CHECK(released == std::vector{2, 1, 3});
        load_snapshot(world, snapshot_in_memory(frame));
        world = std::move(frame);
        CHECK(heard == std::vector{copy, copy, copy, rollback, load, rollback});
        released.clear();
    }
    CHECK(released == std::vector{1});
}

TEST_CASE("the hash is the sum of its types' shares on any threads, and all NaNs are alike") {
    Busy busy(3, 20'000);
    const Entity entity = busy.world.spawn(Spot{NAN, 0});
    const std::uint64_t hash = busy.world.hash();
    CHECK(busy.world.hash(Executor({.threads = 3})) == hash);
    auto shares = hash_by_type(busy.world);
    busy.world.insert(entity, Spot{-NAN, 0});
    CHECK(busy.world.hash() == hash);
    busy.world.insert(entity, Spot{0, NAN});
    shares.at("test::busy::Spot") += busy.world.hash() - hash;
    CHECK(busy.world.hash() != hash);
    CHECK(hash_by_type(busy.world) == shares);
}

} // namespace test::busy
