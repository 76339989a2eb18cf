// Reads through handles go by tables that outlive a step, so these worlds keep changing the memory behind them.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/files.hpp"
#include "support/visited.hpp"

#include <shoal/scheduler.hpp>

#include <map>
#include <random>
#include <thread>

using namespace shoal;
using namespace test;

namespace reading {
namespace {

/// What each entity has had, and still has unless it is dead. The same `Lookup`s read it all after each change.
class Ledger {
public:
    explicit Ledger(unsigned seed) : random_(seed) {
        watch<Link>("split");
        watch<Total>("whole");
        watch<Marked>("tag");
    }

    void change() {
        const std::size_t count = std::size_t{1} << (random_() % 10);
        switch (random_() % 12) {
        case 0:
            world_.trim();
            break;
        case 1:
            world_.sort_rows<Total>([](const Total& total) { return total.value; });
            break;
        case 2:
            world_ = World(world_);
            break;
        case 3:
            save_snapshot(world_, scratch_ / "world");
            load_snapshot(world_, scratch_ / "world");
            break;
        case 4:
            random_() % 2 == 0 ? world_.enable_change_detection<Link>(Detect::added)
                               : world_.enable_change_detection<Total>(Detect::changed);
            break;
        case 5:
            despawn_in_batch(count);
            break;
        case 6:
            toggle<Link>(count, {{}, static_cast<std::uint8_t>(random_())});
            break;
        case 7:
            toggle<Total>(count, {random_()});
            break;
        case 8:
            toggle<Marked>(count, {});
            break;
        default:
            spawn(count);
            break;
        }
    }

    void check() {
        schedule_.run(world_);
        world_.validate();
        CHECK(mismatches_ == 0);
    }
    [[nodiscard]] std::size_t values_read() const { return values_read_; }

private:
    using Values = std::tuple<std::optional<Link>, std::optional<Total>, std::optional<Marked>>;

    template <class T>
    void watch(const char* name) {
        schedule_.add(name, [this](Lookup<const T> lookup) {
            for (const auto& [entity, values] : values_) {
                const auto& expected = std::get<std::optional<T>>(values);
                const bool is_right =
                    lookup.has(entity) == expected.has_value() &&
                    (!expected || (lookup.get(entity) == *expected && world_.get<T>(entity) == *expected));
                mismatches_ += is_right && !lookup.has({entity.index, entity.generation + 1000}) ? 0 : 1;
                values_read_ += expected ? 1 : 0;
            }
        });
    }

    void spawn(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            const Link link{{static_cast<std::uint32_t>(random_()), 1}, static_cast<std::uint8_t>(i)};
            const Total total{random_()};
            living_.push_back(world_.spawn(total, link));
            values_[living_.back()] = {link, total, {}};
        }
    }

    void despawn_in_batch(std::size_t count) {
        std::ranges::shuffle(living_, random_);
        world_.each([&](Commands& commands) {
            for (; count > 0 && !living_.empty(); --count, living_.pop_back()) {
                commands.despawn(living_.back());
                values_[living_.back()] = {};
            }
        });
    }

    template <class T>
    void toggle(std::size_t count, T value) {
        for (std::size_t i = 0; i < count && !living_.empty(); ++i) {
            const Entity entity = living_[random_() % living_.size()];
            auto& expected = std::get<std::optional<T>>(values_[entity]);
            expected = expected ? std::nullopt : std::optional(value);
            expected ? world_.insert(entity, value) : world_.remove<T>(entity);
        }
    }

    std::mt19937 random_;
    Scratch scratch_;
    World world_;
    Schedule schedule_{{.threads = 1}};
    Entities living_;
    std::map<Entity, Values> values_;
    std::size_t mismatches_ = 0;
    std::size_t values_read_ = 0;
};

} // namespace
} // namespace reading

TEST_CASE("reads through handles agree with a plain map while the memory behind them changes") {
    reading::Ledger ledger(GENERATE(range(1U, 7U)));
    for (int round = 0; round < 120; ++round) {
        ledger.change();
        ledger.check();
    }
    CHECK(ledger.values_read() > 50'000);
}

TEST_CASE("a Lookup finds rows in an archetype that took its memory before its first row") {
    World world;
    const auto give_up = [](std::size_t) -> std::tuple<Number> { throw Error("no values"); };
    CHECK_REFUSED(world.spawn_many(1000, give_up), "no values");
    Entity entity;
    bool has_number = true;
    Schedule schedule;
    schedule.add("read", [&](Lookup<const Number> numbers) { has_number = numbers.has(entity); });
    schedule.run(world);
    CHECK_FALSE(has_number);
    entity = world.spawn(Number{1});
    schedule.run(world);
    CHECK(has_number);
}

TEST_CASE("world.get refuses the same entities however often it has been called") {
    World world;
    const Entities all = spawn_all(world, 600, numbered);
    const Entity bare = world.spawn();
    const Entity dead = world.spawn(Number{});
    world.despawn(dead);
    for (std::uint32_t i = 0; i < 100; ++i) {
        CHECK(world.get<Number>(all[i]).value == i);
        CHECK_REFUSED(world.get<Number>(bare), "has no test::Number", to_string(bare));
        CHECK_REFUSED(world.get<Number>(dead), "not alive", to_string(dead));
        CHECK_REFUSED(world.get<Number>({dead.index, dead.generation + 1}), "not alive");
        CHECK_REFUSED(world.get<Number>({dead.index + 1, 1}), "not alive");
        CHECK_REFUSED(world.get<Number>({}), "null");
    }
}

TEST_CASE("threads read one world at once while its tables are being made") {
    World world;
    Entities all;
    for (int round = 0; round < 12; ++round) {
        for (std::size_t more = all.size() + 1; more > 0; --more) {
            all.push_back(world.spawn(Number{static_cast<std::uint32_t>(all.size())}, Total{all.size()}));
        }
        std::array<std::size_t, 3> matches{};
        {
            std::vector<std::jthread> readers;
            readers.reserve(matches.size());
            for (std::size_t& count : matches) {
                readers.emplace_back([&all, &count, &reader = std::as_const(world)] {
                    for (std::size_t i = 0; i < all.size(); ++i) {
                        count += reader.get<Number>(all[i]).value == i ? 1 : 0;
                    }
                    reader.each([&](Entity entity, const Total& total, Lookup<const Number> numbers) {
                        count += numbers.get(entity).value == total.value ? 1 : 0;
                    });
                });
            }
        }
        CHECK(std::ranges::count(matches, 2 * all.size()) == std::ssize(matches));
    }
}
