// Code that is changing a value, and reaches it again through the world.

#include "support/catch.hpp"
#include "support/files.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

using namespace shoal;
using namespace test;

namespace {

struct SplitAccount {
    int money, payments;
};
SHOAL_FIELDS(SplitAccount, money, payments);
struct SparseAccount {
    int money, payments;
};
SHOAL_FIELDS(SparseAccount, money, payments);
SHOAL_SPARSE(SparseAccount);
struct WholeAccount {
    int money, payments;
};

constexpr Entity payer{0, 1};

/// A parameter that declares its write, and makes it through the world.
struct Teller {};

/// `reach` is a world or a lookup.
template <class Account>
void pay(auto& reach, Account& from, Entity to) {
    const auto transfer = [&](Account& receiver) {
        from.money -= 10;
        receiver.money += 10;
        ++receiver.payments;
    };
    if constexpr (requires { reach.seed(); }) {
        reach.template modify<Account>(to, transfer);
    } else {
        reach.modify(to, transfer);
    }
}

} // namespace

template <>
struct shoal::Parameter<Teller> : ParameterBase {
    static void declare(SystemAccess access) { access.write<WholeAccount>(); }
    static void end(SystemContext context) {
        context.world().modify<WholeAccount>(payer, [](WholeAccount& account) { ++account.payments; });
    }
    static Teller fetch(NoCursor /*cursor*/, RowRange /*rows*/) { return {}; }
};

TEMPLATE_TEST_CASE("an account that pays itself keeps its money", "", SplitAccount, SparseAccount, WholeAccount) {
    using Account = TestType;
    World world = world_with(Account{100, 0});
    SECTION("modify inside modify") {
        world.modify<Account>(payer, [&](Account& from) { pay(world, from, payer); });
    }
    SECTION("through a lookup") {
        Schedule schedule;
        schedule.add("pay",
                     [](Lookup<Account> all) { all.modify(payer, [&](Account& from) { pay(all, from, payer); }); });
        schedule.run(world);
    }
    SECTION("the world inside a lookup") {
        world.each([&](Lookup<Account> all) { all.modify(payer, [&](Account& from) { pay(world, from, payer); }); });
    }
    SECTION("inside each") {
        world.each([&](Entity self, Account& from) { pay(world, from, self); });
    }
    SECTION("inside each, as an optional component") {
        world.each([&](Entity self, Account* from) { pay(world, *from, self); });
    }
    SECTION("inside each, as a Mut") {
        world.each([&](Entity self, Mut<Account> from) { pay(world, from.write(), self); });
    }
    SECTION("each inside modify") {
        world.modify<Account>(payer, [&](Account& from) {
            from.money -= 10;
            world.each([](Account& to) { to = {to.money + 10, to.payments + 1}; });
        });
    }
    CHECK(world.get<Account>(payer).money == 100);
    CHECK(world.get<Account>(payer).payments == 1);
}

TEMPLATE_TEST_CASE("nested changes do to a split value what they do to a plain array", "", SplitAccount,
                   SparseAccount) {
    using Account = TestType;
    Random random(GENERATE(range(0U, 20U)), "nesting");
    std::array<Account, 3> oracle{};
    World world;
    const std::array entities{world.spawn(Account{}), world.spawn(Account{}), world.spawn(Account{})};
    std::vector<std::pair<Account*, Account*>> open;
    const std::function<void()> act = [&] {
        for (std::uint32_t left = random.below(4U); left > 0; --left) {
            const std::uint32_t which = random.below(3U);
            if (!open.empty() && random.chance(0.5)) {
                const auto [mine, theirs] = open[random.below(open.size())];
                mine->money = ((mine->money * 3) + 1) % 1000;
                theirs->money = ((theirs->money * 3) + 1) % 1000;
            } else if (open.size() < 5) {
                world.modify<Account>(entities[which], [&](Account& account) {
                    open.emplace_back(&account, &oracle[which]);
                    act();
                    open.pop_back();
                });
            }
            REQUIRE(world.get<Account>(entities[which]).money == oracle[which].money);
            int total = 0;
            std::as_const(world).each([&](const Account& account) { total += account.money; });
            REQUIRE(total == oracle[0].money + oracle[1].money + oracle[2].money);
        }
    };
    for (int round = 0; round < 10; ++round) {
        act();
    }
}

TEST_CASE("every way of reading sees what a callback has written so far") {
    World world = world_with(SplitAccount{100, 0});
    world.insert_resource(SparseAccount{1, 0});
    World expected = world;
    expected.insert(payer, SplitAccount{90, 0});
    CHECK_THROWS(world.modify<SplitAccount>(payer, [&](SplitAccount& account) {
        account.money = 90;
        CHECK(world.hash() == expected.hash());
        CHECK(World(world).get<SplitAccount>(payer).money == 90);
        CHECK(Untyped(world).get(payer, ComponentType::of<SplitAccount>()).as<SplitAccount>().money == 90);
        throw std::runtime_error("so none of it stays");
    }));
    CHECK(world.get<SplitAccount>(payer).money == 100);

    world.each([&](ResMut<SparseAccount> bank) {
        bank->money = 5;
        CHECK(world.resource<SparseAccount>().money == 5);
        pay(world, *bank, bank.entity());
    });
    CHECK(world.resource<SparseAccount>().payments == 1);
}

TEMPLATE_TEST_CASE("a change through the world is marked, though the body's own Mut was not written", "", SplitAccount,
                   WholeAccount) {
    World world = world_with(TestType{});
    world.enable_change_detection<TestType>();
    const bool is_through_each = GENERATE(false, true);
    const ChangeTick before = world.advance_tick();
    const auto change = [](TestType& account) { ++account.money; };
    world.each([&](Mut<TestType>) { is_through_each ? world.each(change) : world.modify<TestType>(payer, change); });
    CHECK(world.ticks<TestType>(payer, before).is_changed());
    CHECK(world.get<TestType>(payer).money == 1);
}

TEST_CASE("a nested write that can't be merged is refused") {
    World world = world_with(SplitAccount{100, 0});
    const Untyped untyped(world);
    const ComponentType type = ComponentType::of<SplitAccount>();
    const auto typed_change = [&] {
        world.modify<SplitAccount>(payer, [](SplitAccount& account) { account.money = 1; });
    };
    const auto untyped_change = [&] {
        untyped.modify(payer, type, [](Mut<UntypedValue> value) { value.write().set_field("money", 2U); });
    };
    CHECK_REFUSED(world.each([&](Lanes<SplitAccount>&) { typed_change(); }), "SplitAccount of entity 0v1", "lost");
    CHECK_REFUSED(world.modify<SplitAccount>(payer, [&](SplitAccount&) { untyped_change(); }), "lost");
    CHECK_REFUSED(untyped.modify(payer, type, [&](Mut<UntypedValue>) { typed_change(); }), "lost");
    CHECK_REFUSED(untyped.modify(payer, type, [&](Mut<UntypedValue>) { untyped_change(); }), "lost");
    CHECK_REFUSED(world.modify<SplitAccount>(payer,
                                             [&](SplitAccount& from) {
                                                 world.each([&](SplitAccount& to) {
                                                     from.money -= 10;
                                                     to.money += 10;
                                                 });
                                             }),
                  "lost");
    CHECK(world.get<SplitAccount>(payer).money == 100);
}

TEST_CASE("a system can't write through a world that it has captured") {
    World world = world_with(SplitAccount{100, 0});
    const auto change = [](SplitAccount& account) { account.money = 0; };
    const bool is_through_each = GENERATE(false, true);
    Schedule schedule;
    schedule.add("cheat", [&] { is_through_each ? world.each(change) : world.modify<SplitAccount>(payer, change); });
    CHECK_REFUSED(schedule.run(world), "captured", "Lookup<", "SplitAccount");
    CHECK(world.get<SplitAccount>(payer).money == 100);
    CHECK_NOTHROW(world.modify<SplitAccount>(payer, change));
}

TEST_CASE("a parameter may write through the world what it has declared") {
    World world = world_with(WholeAccount{});
    Schedule schedule;
    schedule.add("count", [](Teller) {});
    schedule.run(world);
    CHECK(world.get<WholeAccount>(payer).payments == 1);
}
