// Direct calls take shortcuts once an archetype or a sparse set has full blocks, so these worlds are several blocks
// large, and their fields differ in width.

#include "support/catch.hpp"
#include "support/components.hpp"
#include "support/visited.hpp"

#include <random>

using namespace shoal;
using namespace test;

namespace direct {

struct Ragged {
    std::uint8_t narrow;
    std::uint32_t first;
    double wide;
    std::uint32_t second;
    std::uint32_t third;
    friend bool operator==(const Ragged&, const Ragged&) = default;
};
SHOAL_FIELDS(Ragged, narrow, first, wide, second, third);

struct Fleeting {
    std::uint16_t narrow;
    std::uint64_t wide;
    friend bool operator==(const Fleeting&, const Fleeting&) = default;
};
SHOAL_FIELDS(Fleeting, narrow, wide);
SHOAL_SPARSE(Fleeting);

template <std::uint32_t Nth>
struct Word {
    std::uint32_t value;
};

namespace {

/// Gives each entity the first `count` of the words, moves it to and fro, and counts the values that are then wrong.
template <std::uint32_t... Nth>
std::uint32_t wrong_after_moves(std::uint32_t count, std::integer_sequence<std::uint32_t, Nth...> /*words*/) {
    World world;
    Entities all(700);
    const auto value_of = [](Entity entity, std::uint32_t nth) { return (100 * entity.index) + nth; };
    for (Entity& entity : all) {
        entity = world.spawn();
        ((Nth < count ? world.insert(entity, Word<Nth>{value_of(entity, Nth)}) : void()), ...);
    }
    // In order, half of the rows are the last by their turn, and the rest leave gaps.
    std::ranges::for_each(all, [&](Entity entity) { world.insert(entity, Total{entity.index}); });
    std::ranges::for_each(std::span(all).first(600), [&](Entity entity) { world.remove<Total>(entity); });
    world.validate();

    std::uint32_t wrong = 0;
    for (const Entity entity : all) {
        wrong += ((Nth < count && world.get<Word<Nth>>(entity).value != value_of(entity, Nth) ? 1 : 0) + ...);
    }
    for (const Entity entity : std::span(all).subspan(600)) {
        wrong += world.get<Total>(entity).value != entity.index ? 1 : 0;
    }
    return wrong;
}

class Herd {
public:
    explicit Herd(unsigned seed) : random_(seed) {}

    void change() {
        const std::uint32_t choice = draw() % 16;
        if (choice < 3 || members_.empty()) {
            spawn(choice == 0);
            return;
        }
        Member& member = members_[draw() % members_.size()];
        if (choice == 3) {
            world_.despawn(member.entity);
            member = members_.back();
            members_.pop_back();
        } else if (choice < 7) {
            toggle(member, any_ragged());
        } else if (choice < 10) {
            toggle(member, any_position());
        } else if (choice < 13) {
            toggle(member, Total{draw()});
        } else {
            toggle(member, Fleeting{static_cast<std::uint16_t>(draw()), draw()});
        }
    }

    /// The sparse set's end lies elsewhere in its block than the archetype's.
    void spawn_many() {
        Entities born(draw() % 700);
        const std::size_t first = members_.size();
        const auto make = [this](std::size_t /*nth*/) {
            const std::tuple values{any_ragged(), any_position(), Fleeting{7, draw()}};
            const auto& [ragged, position, fleeting] = values;
            members_.push_back({{}, {ragged, position, {}, fleeting, {}}});
            return values;
        };
        world_.spawn_many(born.size(), make, born);
        for (std::size_t nth = 0; nth < born.size(); ++nth) {
            members_[first + nth].entity = born[nth];
        }
    }

    void check() {
        world_.validate();
        check_all<Ragged>();
        check_all<Position>();
        check_all<Total>();
        check_all<Fleeting>();
        check_all<Name>();
    }

private:
    struct Member {
        Entity entity;
        std::tuple<std::optional<Ragged>, std::optional<Position>, std::optional<Total>, std::optional<Fleeting>,
                   std::optional<Name>>
            values;
    };

    std::uint32_t draw() { return static_cast<std::uint32_t>(random_()); }
    Ragged any_ragged() { return {static_cast<std::uint8_t>(draw()), draw(), draw() / 2.0, draw(), draw()}; }
    Position any_position() {
        return {static_cast<float>(draw()), static_cast<float>(draw()), static_cast<float>(draw())};
    }

    void spawn(bool is_named) {
        const Ragged ragged = any_ragged();
        const Position position = any_position();
        const Total total{draw()};
        const Name name{std::string(30, 'x') + std::to_string(draw())};
        members_.push_back(
            is_named ? Member{world_.spawn(name, ragged), {ragged, {}, {}, {}, name}}
                     : Member{world_.spawn(total, Marked{}, position, ragged), {ragged, position, total, {}, {}}});
    }

    template <class T>
    void toggle(Member& member, const T& value) {
        auto& expected = std::get<std::optional<T>>(member.values);
        expected = expected && draw() % 4 != 0 ? std::nullopt : std::optional(value);
        expected ? world_.insert(member.entity, value) : world_.remove<T>(member.entity);
    }

    template <class T>
    void check_all() {
        Entities holders;
        std::vector<T> expected;
        std::vector<T> got_directly;
        for (const Member& member : members_) {
            if (const auto& value = std::get<std::optional<T>>(member.values)) {
                holders.push_back(member.entity);
                expected.push_back(*value);
                got_directly.push_back(world_.get<T>(member.entity));
            }
        }
        std::vector<T> got_together;
        world_.each([&](Lookup<const T> values) {
            values.get_each(holders, [&](const T& value) { got_together.push_back(value); });
        });
        CHECK(world_.count<T>() == expected.size());
        CHECK((got_directly == expected));
        CHECK((got_together == expected));
    }

    std::mt19937 random_;
    World world_;
    std::vector<Member> members_;
};

} // namespace
} // namespace direct

TEST_CASE("direct changes to thousands of entities agree with a plain list") {
    direct::Herd herd(GENERATE(1U, 2U));
    for (unsigned changes = 1; changes <= 50'000; ++changes) {
        herd.change();
        if (std::has_single_bit(changes) || changes % 10'000 == 0) {
            herd.check();
        }
    }
}

TEST_CASE("bulk spawns between direct changes agree with a plain list") {
    direct::Herd herd(GENERATE(3U, 4U));
    for (int round = 0; round < 20; ++round) {
        herd.spawn_many();
        herd.check();
        for (int changes = 0; changes < 200; ++changes) {
            herd.change();
        }
    }
}

TEST_CASE("a row keeps its values through moves, however many columns of four bytes it has") {
    const std::uint32_t count = GENERATE(range(0U, 19U));
    CAPTURE(count);
    CHECK(direct::wrong_after_moves(count, std::make_integer_sequence<std::uint32_t, 18>{}) == 0);
}

TEST_CASE("get_each throws as get would, once it has visited the entities before") {
    World world;
    Entities all = spawn_all(world, 300, numbered);
    const Entity bare = world.spawn();
    const Entity dead = world.spawn(Number{});
    world.despawn(dead);
    const std::size_t place = GENERATE(0U, 1U, 70U, 299U);
    const auto check_stops_at = [&](Entity entity, std::string_view cause) {
        all[place] = entity;
        std::uint32_t visits = 0;
        const auto read_all = [&](Lookup<const Number> numbers) {
            numbers.get_each(all, [&](Number number) { visits += number.value == visits ? 1 : 0; });
        };
        CHECK_REFUSED(world.each(read_all), cause);
        CHECK(visits == place);
    };
    check_stops_at(bare, "has no test::Number");
    check_stops_at(dead, "not alive");
    check_stops_at({dead.index, dead.generation + 1}, "not alive");
    check_stops_at({UINT32_MAX, 1}, "not alive");
    check_stops_at({}, "null");
}
