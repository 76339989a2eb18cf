// Profiles, the plan in words and as DOT, and tuning.

#include "support/catch.hpp"
#include "support/colony.hpp"

#include <shoal/kernel.hpp>
#include <shoal/scheduler.hpp>

#include <nlohmann/json.hpp>

#include <set>
#include <sstream>
#include <thread>

using namespace shoal;
using namespace test;

TEST_CASE("a profile changes no result, counts the runs, and gives a trace whose spans nest") {
    const Settings settings =
        GENERATE(Settings{.threads = 1}, Settings{.threads = 3, .partitioner = Partitioner::simple});
    World plain = colony::populated(1500, 1);
    World watched = plain;
    Schedule schedule = colony::schedule(settings);
    Profile profile;
    for (int step = 0; step < 6; ++step) {
        schedule.run(plain);
        schedule.run(watched, profile);
    }
    CHECK(watched.hash() == plain.hash());
    CHECK(profile.steps() == 6);
    const std::vector<Profile::System> systems = profile.systems();
    REQUIRE(systems.size() == 11);
    CHECK((systems[0].schedule == "colony" && systems[0].name == "wander" && systems[0].runs == 6));
    CHECK((systems[8].name == "read" && systems[8].runs == 2));

    // Trace viewers need the spans of one thread to lie either apart or one inside the other.
    std::map<int, std::multiset<std::pair<std::int64_t, std::int64_t>>> spans;
    std::multiset<std::string> categories;
    const nlohmann::json trace = nlohmann::json::parse(profile.trace());
    for (const nlohmann::json& event : trace.at("traceEvents")) {
        if (event.at("ph").get<std::string>() == "X") {
            const auto nanoseconds = [&](const char* key) { return std::llround(1000 * event.at(key).get<double>()); };
            spans[event.at("tid")].emplace(nanoseconds("ts"), -nanoseconds("dur"));
            categories.insert(event.at("cat").get<std::string>());
        }
    }
    for (const auto& [thread, by_start] : spans) {
        std::vector<std::int64_t> open_ends;
        for (const auto& [start, minus_length] : by_start) {
            std::erase_if(open_ends, [now = start](std::int64_t end) { return end <= now; });
            REQUIRE((open_ends.empty() || start - minus_length <= open_ends.back()));
            open_ends.push_back(start - minus_length);
        }
    }
    CHECK(categories.count("step") == 6);
    CHECK(categories.count("commands") == 6);
    CHECK(profile.is_trace_whole());
}

TEST_CASE("time in a fused group goes to the system that spent it, and a full trace stops growing") {
    World world;
    world.spawn_many(600, numbered);
    Schedule schedule;
    schedule.add("quick", [](Number& number) { ++number.value; });
    schedule.add("sleep", [](Columns<Number>) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
    REQUIRE(schedule.groups().size() == 1);
    Profile profile(2);
    for (int step = 0; step < 3; ++step) {
        schedule.run(world, profile);
    }
    CHECK(profile.systems()[1].seconds >= 9 * 0.002); // A sleep never ends early, however loaded the machine.
    CHECK_FALSE(profile.is_trace_whole());

    Profile whole;
    schedule.run(world, whole);
    int blocks = 0;
    const nlohmann::json events = nlohmann::json::parse(whole.trace()).at("traceEvents");
    for (const nlohmann::json& event : events) {
        if (event.value("cat", "") == "rows") {
            blocks += event.at("args").at("tasks").get<int>();
            CHECK(event.at("args").at("longest task").get<double>() >= 2000);
        }
    }
    CHECK(blocks == 3);
    CHECK(nlohmann::json::parse(profile.trace()).at("traceEvents").size() <= 2 + 1 + schedule.threads());
}

TEST_CASE("a profile keeps what ran before a system threw") {
    World world;
    world.spawn(Number{});
    Schedule schedule({.fusion = false});
    schedule.add("count", [](Number& number) { ++number.value; });
    schedule.add("give up", [](const Number&) { throw Error("no more"); });
    Profile profile;
    CHECK_REFUSED(schedule.run(world, profile), "no more");
    CHECK(profile.steps() == 0);
    CHECK(profile.systems().at(0).runs == 1);
    CHECK(profile.trace().find(R"("name":"count")") != std::string::npos);
}

TEST_CASE("the plan says what keeps each group from the last, and its graph has the edges") {
    Schedule schedule;
    schedule.add("a", [](Number&) {});
    schedule.add("b", [](const Number&, Position&) {});
    schedule.add("c", [](Link&, Lookup<const Number>, Commands&) {});
    schedule.add("d", [](const Name&, ResMut<Total>) {});
    schedule.add("e", [](Res<Total>) {});
    schedule.add("f", [](Link&) {}).after("c");
    schedule.sync();
    schedule.add("g", [](Link&) {});
    schedule.add("h", [](World&) {});
    CHECK(schedule.explain() == R"(stage 1
  group 1: a + b
  group 2, after 1: c
    not fused with group 1: "a" writes test::Number on its rows, and "c" reads test::Number of any entity
  group 3: d
    not fused with group 2: "d" visits its rows serially, since it writes a resource, any entity or state of its own
  group 4, after 3: e
    not fused with group 3: "e" visits no rows
  apply commands
stage 2
  group 5: f
    not fused with group 4: "f" is ordered after "c", whose commands must be applied first
stage 3
  group 6: g
    not fused with group 5: a sync comes between them
stage 4
  group 7: h
    not fused with group 6: "h" takes the World, and so runs alone
)");
    std::string edges;
    std::istringstream lines(schedule.dot());
    for (std::string line; std::getline(lines, line);) {
        edges += line.find("->") != std::string::npos ? line.substr(3) : "";
    }
    CHECK(edges == " 0 -> 1 2 -> 3 1 -> 4 3 -> 4 4 -> 5 5 -> 6 6 -> 7");
}

TEST_CASE("any name stays text in JSON and in DOT") {
    World world;
    Schedule schedule("\"}");
    schedule.add("a\"] \\N\n&lt;\t\u00E9\xFF\xED\xA0\x80", [] {});
    Profile profile;
    schedule.run(world, profile);
    const std::string replaced = "\uFFFD\uFFFD\uFFFD\uFFFD";
    const nlohmann::json events = nlohmann::json::parse(profile.trace()).at("traceEvents");
    CHECK(std::ranges::any_of(events, [&](const nlohmann::json& event) {
        return event.at("name").get<std::string>() == "a\"] \\N\n&lt;\t\u00E9" + replaced;
    }));
    CHECK(schedule.dot().find(R"(label="\"}")") != std::string::npos);
    CHECK(schedule.dot().find(R"([label="a\"] \\N\n&amp;lt; é)" + replaced + "\"]\n") != std::string::npos);
}

TEST_CASE("tuning tries the choices on copies, and leaves the world and the settings alone") {
    World world = colony::populated(40, 1);
    World untuned = world;
    Schedule schedule = colony::schedule({.threads = 2, .grain = 3, .fusion = false});
    const Tuning tuning = tune(schedule, world, 1);
    CHECK(tuning.trials.size() >= 17);
    CHECK(tuning.current.settings.grain == 3);
    CHECK(std::ranges::none_of(tuning.trials, [](const Tuning::Trial& trial) { return trial.settings.fusion; }));
    CHECK(schedule.settings().grain == 3);

    schedule.set_settings(tuning.best.settings);
    CHECK(schedule.threads() == tuning.best.settings.threads);
    schedule.run(world);
    colony::schedule({}).run(untuned);
    CHECK(world.hash() == untuned.hash());
    CHECK_REFUSED(tune(schedule, world, 0), "0 steps");
    CHECK_REFUSED(schedule.set_settings({.grain = 0}), "grain");
    CHECK_NOTHROW(schedule.run(world));
}
