#include "kernel/storage/busy_world.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "tools/run_command.hpp"

namespace test::busy {
namespace {

struct Pack {
    int size;
    std::vector<int> items;
};

/// Checks that the worlds, their snapshots and the command say the same, and returns that.
std::string difference_of(const World& first, const World& second) {
    const Scratch scratch;
    save_snapshot(first, scratch / "a");
    save_snapshot(second, scratch / "b");
    const std::optional<WorldDifference> found = first_difference(first, second);
    const std::string text = found ? to_string(*found) : "";
    const CommandResult result = run_command({"diff", scratch / "a", scratch / "b"});
    CHECK(result.status == (found ? 1 : 0));
    CHECK(result.out.starts_with(text.substr(0, text.find("the hash"))));
    return text;
}

} // namespace

TEST_CASE("the first difference is named by entity, type and field") {
    World first;
    const Entity a = first.spawn(Spot{1, 2}, Label{"x", {}});
    const Entity b = first.spawn(Spot{3, 4}, Pack{1, {1, 2}});
    first.relate(b, a, Owes{5});
    World second = first;
    const auto at = [](Entity entity) { return "entity " + to_string(entity); };
    CHECK(difference_of(first, second).empty());
    const Entity c = second.spawn();
    CHECK(difference_of(first, second) == at(c) + ": absent against alive");
    second.insert(b, Spot{3, 4.1F});
    CHECK(difference_of(first, second) == at(b) + ", test::busy::Spot.y: 4 against 4.1");
    second.relate(b, a, Owes{6});
    CHECK(difference_of(first, second) == at(b) + ", test::busy::Owes.amount: 5 in the link to " + to_string(a) +
                                              " against 6 in the link to " + to_string(a));
    second.insert(b, Pack{1, {1, 3}});
    CHECK(difference_of(first, second).find("Pack.items: contents with the hash") != std::string::npos);
    second.insert(a, Marked{});
    CHECK(difference_of(first, second) == at(a) + ", test::busy::Marked: absent against present");
    second.insert(a, Label{"y", {}});
    CHECK(difference_of(first, second) == at(a) + R"(, test::busy::Label.text: "x" against "y")");
}

TEST_CASE("two worlds have a difference just if their hashes differ") {
    Busy busy(1, 300);
    busy.world.set_warning_handler([](std::string_view) {});
    for (int turn = 0; turn < 100; ++turn) {
        const World before = busy.world;
        busy.change(busy.world);
        REQUIRE(first_difference(before, busy.world).has_value() == (before.hash() != busy.world.hash()));
    }
}

} // namespace test::busy
