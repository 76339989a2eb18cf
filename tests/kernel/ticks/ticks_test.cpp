#include "storage/storage.hpp"
#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

#include <limits>
#include <thread>

using namespace shoal;
using namespace test;

namespace {

bool has_stamp_columns(const World& world) {
    return std::ranges::any_of(detail::storage_of(world).archetypes.in_storage_order(), &detail::Archetype::has_stamps);
}

struct NarrowField {
    std::uint8_t value;
};
SHOAL_FIELDS(NarrowField, value);

struct WideField {
    double value;
};
SHOAL_FIELDS(WideField, value);

/// Writes every third of 300 rows through a mask, which covers whole vectors and a tail.
template <class T>
void check_masked_lanes() {
    using Field = decltype(T::value);
    World world;
    world.enable_change_detection<T>();
    const Entities all = spawn_all(world, 300, [](std::size_t i) { return std::tuple{T{static_cast<Field>(i % 3)}}; });
    Entities thirds;
    std::ranges::copy_if(all, std::back_inserter(thirds), [](Entity entity) { return entity.index % 3 == 1; });

    ChangeTick since = world.advance_tick();
    world.each([](Mut<Lanes<T>> rows) { rows.set_where(rows->value == Batch<Field>(1), {Batch<Field>(7)}); });
    CHECK(visited<Changed<T>>(world, since) == thirds);
    since = world.advance_tick();
    world.each([](Mut<Lanes<T>> rows) { rows.set_if_different({xsimd::min(rows->value, Batch<Field>(5))}); });
    CHECK(visited<Changed<T>>(world, since) == thirds);
    CHECK(world.get<T>(all[298]).value == 5);
    CHECK(world.get<T>(all[299]).value == 2);
    since = world.advance_tick();
    world.each([](Mut<Lanes<T>> rows) { rows.unmarked().value = Batch<Field>(9); });
    CHECK(visited<Changed<T>>(world, since).empty());
    world.each([](Mut<Lanes<T>> rows) { rows.write().value = Batch<Field>(9); });
    CHECK(visited<Changed<T>>(world, since) == all);
}

} // namespace

TEST_CASE("no tick column exists until something reads ticks") {
    World world;
    const Entity entity = world.spawn(Number{1});
    world.each([](Mut<Number> number) { ++number.write().value; });
    world.each([](Number& number) { ++number.value; });
    world.each_since({}, [](const Number&, std::optional<TicksOf<Number>> ticks) { CHECK_FALSE(ticks); });
    CHECK(world.get<Number>(entity).value == 3);
    CHECK_FALSE(has_stamp_columns(world));
    CHECK_REFUSED(world.ticks<Number>(entity).is_changed(), "Number", "enable_change_detection");
    CHECK_REFUSED(std::as_const(world).each_since({}, [](Changed<Number>) {}), "Number", "enable_change_detection");

    world.enable_change_detection<Number>(Detect::added);
    CHECK(has_stamp_columns(world));
    CHECK(world.ticks<Number>(entity).is_added());
    CHECK_REFUSED(world.ticks<Number>(entity).changed(), "Detect::changed");
    int with_ticks = 0;
    world.each_since({},
                     [&](std::optional<TicksOf<Number>> ticks) { with_ticks += ticks && ticks->is_added() ? 1 : 0; });
    CHECK(with_ticks == 1);
}

TEST_CASE("a reader turns detection on, and warns once if rows were there before") {
    World world;
    std::vector<std::string> warnings;
    world.set_warning_handler([&](std::string_view text) { warnings.emplace_back(text); });
    CHECK(visited<Changed<Position>>(world).empty());
    const Entity entity = world.spawn(Number{1}, Position{}, Total{});
    world.enable_change_detection<Total>();
    CHECK(warnings.empty());

    const ChangeTick since = world.advance_tick();
    CHECK(visited<Changed<Number>>(world, since) == Entities{entity});
    CHECK(visited<Added<Number>>(world, since) == Entities{entity});
    CHECK(visited<Changed<Position>>(world, since).empty());
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].find("test::Number") != std::string::npos);
    CHECK(warnings[0].find("missed") != std::string::npos);
}

TEST_CASE("each way of writing marks the rows that it should") {
    World world;
    world.enable_change_detection<Number>();
    const Entities all = spawn_all(world, 600, numbered);
    const auto marked_by = [&](const std::function<void()>& write) {
        const ChangeTick since = world.advance_tick();
        write();
        CHECK(visited<Added<Number>>(world, since).empty());
        return visited<Changed<Number>>(world, since);
    };
    const auto set_last = [](Mut<Number> number) { number.set_if_different({std::min(number->value, 598U)}); };

    CHECK(marked_by([&] { world.each([](Number&) {}); }) == all);
    CHECK(marked_by([&] { world.each([](Columns<Number>) {}); }) == all);
    CHECK(marked_by([&] { world.each([](const Number&) {}); }).empty());
    CHECK(marked_by([&] { world.each(set_last); }) == Entities{all[599]});
    CHECK(marked_by([&] { world.each(set_last); }).empty());
    CHECK(marked_by([&] { world.modify<Number>(all[3], [](Number&) {}); }) == Entities{all[3]});
    CHECK(marked_by([&] { world.modify<Number>(all[3], set_last); }).empty());
    CHECK(marked_by([&] { world.modify<Number>(all[3], [](Mut<Number> n) { n.unmarked().value = 77; }); }).empty());
    CHECK(world.get<Number>(all[3]).value == 77);
    CHECK(marked_by([&] { world.insert(all[4], Number{4}); }) == Entities{all[4]});
    CHECK(marked_by([&] { world.each([&](Lookup<Number> numbers) { numbers.modify(all[5], [](Number&) {}); }); }) ==
          Entities{all[5]});
}

TEST_CASE("lanes of any width mark just the rows that they write") {
    check_masked_lanes<NarrowField>();
    check_masked_lanes<Number>();
    check_masked_lanes<WideField>();
}

TEST_CASE("set_if_different compares the bits of fields, so a NaN equals itself") {
    World world;
    const Position odd{std::numeric_limits<float>::quiet_NaN(), 0, 0};
    world.modify<Position>(world.spawn(odd), [&](Mut<Position> position) {
        CHECK_FALSE(position.set_if_different(odd));
        CHECK(position.set_if_different({odd.x, -0.0F, 0}));
    });
}

TEST_CASE("a change to another component, a tag or a neighbouring row is not reported") {
    World world;
    world.enable_change_detection<Number>();
    world.enable_change_detection<Position>();
    const Entities all = spawn_all(world, 300, [](std::size_t) { return std::tuple{Number{}, Position{}}; });
    const ChangeTick since = world.advance_tick();
    world.each([](Position& position) { position.x = 1; });
    world.insert(all[0], Marked{});
    world.insert(all[1], Stunned{});
    world.remove<Position>(all[2]);
    world.despawn(all[3]);
    world.sort_rows<Position>([](const Position& position) { return position.y; });
    world.trim();
    CHECK(visited<Changed<Number>>(world, since).empty());
    CHECK(visited<Changed<Position>>(world, since).size() == 298);
}

TEST_CASE("a write is seen though the loop then stops early") {
    World world;
    world.enable_change_detection<Number>();
    const Entities all = spawn_all(world, 600, numbered);
    const ChangeTick since = world.advance_tick();
    const auto write_and_stop = [](Mut<Number> number) {
        if (number->value == 300) {
            number.write().value = 0;
            throw Error("enough");
        }
    };
    CHECK_REFUSED(world.each(write_and_stop), "enough");
    CHECK(world.get<Number>(all[300]).value == 0);
    CHECK(visited<Changed<Number>>(world, since) == Entities{all[300]});
    world.validate();
}

TEST_CASE("ticks stay exact however far the clock goes") {
    World world;
    world.enable_change_detection<Number>();
    std::vector<std::pair<Entity, ChangeTick>> births;
    for (const std::uint64_t gap : {1ULL, (1ULL << 32U) - 3, 1ULL, 1ULL << 32U, 1ULL << 40U, 5ULL}) {
        const Entity entity = world.spawn(Number{});
        births.emplace_back(entity, world.advance_tick(gap));
    }
    for (std::size_t i = 0; i < births.size(); ++i) {
        CHECK(world.ticks<Number>(births[i].first).added() == births[i].second);
        CHECK(visited<Added<Number>>(world, births[i].second).size() == births.size() - 1 - i);
    }
    CHECK_REFUSED(world.advance_tick(0), "at least 1");
    CHECK_REFUSED(world.advance_tick(UINT64_MAX), "2^63");
}

TEST_CASE("the world's own log gives each removal and death once") {
    World world;
    CHECK_REFUSED(world.take_removals<Number>(), "Number", "Detect::removed");
    world.enable_change_detection<Number>(Detect::removed);
    const Entities all = spawn_all(world, 3, numbered);
    world.remove<Number>(all[2]);
    world.remove<Number>(all[2]);
    world.despawn(all[0]);
    world.despawn(all[2]);
    CHECK(world.take_removals<Number>() == Entities{all[2], all[0]});
    CHECK(world.take_removals<Number>().empty());
    CHECK_FALSE(has_stamp_columns(world));
}

TEST_CASE("each thread's sink lies on cache lines of its own") {
    const auto address = [] { return reinterpret_cast<std::uintptr_t>(detail::worker_sink<0>()); };
    std::uintptr_t other = 0;
    std::thread([&] { other = address(); }).join();
    CHECK(other != address());
    CHECK(other % detail::cache_line == 0);
    CHECK(address() % detail::cache_line == 0);
}

TEST_CASE("a tick from before a rollback is refused rather than hiding changes") {
    World world;
    world.enable_change_detection<Number>();
    const Entity entity = world.spawn(Number{1});
    const World saved = world;
    world.advance_tick(5);
    const ChangeTick later = world.advance_tick();
    world = saved;
    CHECK_REFUSED(world.each_since(later, [](Changed<Number>) {}), "later than the world's clock");
    CHECK_REFUSED(world.ticks<Number>(entity, later), "later than the world's clock");
    CHECK_REFUSED(Untyped(world).ticks(entity, ComponentType::of<Number>(), later), "later than the world's clock");
}
