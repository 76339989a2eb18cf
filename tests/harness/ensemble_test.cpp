#include "harness/village.hpp"
#include "support/files.hpp"

#include <fmt/format.h>

#include <atomic>

namespace village {
namespace {

using namespace shoal;
using Status = harness::RunResult::Status;
using test::read_file;
using test::Scratch;

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    return lines;
}

/// A single run's rows, with `prefix` before each and without its column of seconds.
std::string rows_of_one(const Scratch& scratch, std::vector<std::string> flags, const std::string& prefix) {
    flags.insert(flags.end(), {"--stats", scratch / "one.csv"});
    run_for_json(flags);
    std::string rows;
    for (std::string line : lines_of(read_file(scratch / "one.csv"))) {
        const std::size_t first = line.find(',');
        rows += line.starts_with("step") ? "" : prefix + line.erase(first, line.find(',', first + 1) - first) + '\n';
    }
    return rows;
}

} // namespace

TEST_CASE("an ensemble's table is its single runs' tables in order, on any threads") {
    const Scratch scratch;
    std::string expected = "seed,pace,motto,step,entities,Elder,Fever,Friend,Lost,Name,Position,Purse,Velocity,"
                           "Search.missing,Travel.distance\n";
    for (const std::string pace : {"0.25", "2"}) {
        for (const auto& [motto, cell] : {std::pair<std::string, std::string>{"go", "go"}, {"=1", "'=1"}}) {
            for (const std::string seed : {"4", "5", "6"}) {
                expected += rows_of_one(
                    scratch, {"--steps", "6", "--seed", seed, "--set", "pace=" + pace, "--set", "motto=" + motto},
                    fmt::format("{},{},{},", seed, pace, cell));
            }
        }
    }
    for (const char* threads : {"1", "2", "5", "30"}) {
        const nlohmann::json json =
            run_for_json({"--steps", "6", "--seeds", "4..6", "--sweep", "pace=0.25,2", "--sweep", "motto=go,=1",
                          "--threads", threads, "--stats", scratch / "all.csv"});
        CHECK(json["finished"] == 12);
        CHECK(read_file(scratch / "all.csv") == expected);
    }
}

TEST_CASE("a failed run is reported, and the others are kept") {
    const Scratch scratch;
    const test::CommandResult result =
        run({"--steps", "4", "--sweep", "fails_at=0,9,1", "--stats", scratch / "all.csv"});
    CHECK(result.status == 1);
    CHECK(result.errors.find("the run with seed=1 fails_at=9 failed: in step 2") != std::string::npos);
    CHECK(result.out.find("Elder        7 on average at the end, from 7 to 7") != std::string::npos);
    CHECK(lines_of(run({"--seeds", "1..3", "--set", "fails_at=9"}).errors).size() == 1);
    const std::vector<std::string> lines = lines_of(read_file(scratch / "all.csv"));
    REQUIRE(lines.size() == 11);
    CHECK(lines[5].starts_with("1,0,4,"));
    CHECK(lines[10].starts_with("1,1,4,"));
}

TEST_CASE("an interrupted ensemble carries on where it stopped") {
    const Scratch scratch;
    std::atomic<int> starts = 0;
    harness::Model counted = model();
    counted.populate = [&starts](World& world, std::size_t people) {
        ++starts;
        model().populate(world, people);
    };
    harness::Ensemble ensemble{.seeds = {1, 2, 3, 4, 5},
                               .sweeps = {{"pace", {"1", "2"}}},
                               .steps = 5,
                               .start = {.settings = {.threads = 2}},
                               .stats = scratch / "whole.csv"};
    const std::vector<harness::RunResult> whole = harness::run_ensemble(counted, ensemble);

    std::atomic<std::size_t> finished = 0;
    ensemble.stats = scratch / "parts.csv";
    ensemble.on_progress = [&finished](std::size_t count) { finished = count; };
    ensemble.should_stop = [&finished] { return finished >= 4; };
    const auto left =
        std::ranges::count(harness::run_ensemble(counted, ensemble), Status::unfinished, &harness::RunResult::status);
    CHECK((left == 5 || left == 6));
    std::ofstream(scratch / "parts.csv.runs", std::ios::app) << R"({"run":9,"hea)"; // As a kill may leave it.

    ensemble.should_stop = {};
    ensemble.steps = 6;
    CHECK_REFUSED(harness::run_ensemble(counted, ensemble), "other flags");
    ensemble.steps = 5;
    starts = 0;
    const std::vector<harness::RunResult> parts = harness::run_ensemble(counted, ensemble);
    CHECK(starts == left);
    CHECK(read_file(scratch / "parts.csv") == read_file(scratch / "whole.csv"));
    CHECK(std::ranges::equal(
        parts, whole, [](const auto& a, const auto& b) { return a.hash == b.hash && a.statistics == b.statistics; }));
    CHECK_FALSE(std::filesystem::exists(scratch / "parts.csv.runs"));
}

TEST_CASE("an ensemble branches from a snapshot") {
    const Scratch scratch;
    run_for_json({"--steps", "5", "--seed", "3", "--save", scratch / "warm"});
    const nlohmann::json runs = run_for_json({"--resume", scratch / "warm", "--steps", "5", "--seeds", "7..8"})["runs"];
    World world;
    model().populate(world, 0);
    Schedule schedule;
    model().add_systems(schedule);
    schedule.attach(world);
    load_snapshot<Friend, Elder, Fever, Purse, Lost>(world, scratch / "warm");
    world.reseed(8);
    for (int step = 0; step < 5; ++step) {
        schedule.run(world);
    }
    CHECK(std::stoull(runs[1]["hash"].get<std::string>(), nullptr, 16) == world.hash());
    CHECK(runs[0]["statistics"] != runs[1]["statistics"]);

    // With no seeds, a run that keeps the saved parameters just carries on.
    const nlohmann::json swept =
        run_for_json({"--resume", scratch / "warm", "--steps", "5", "--sweep", "pace=0.5,1"})["runs"];
    CHECK(swept[0]["statistics"] == run_for_json({"--steps", "10", "--seed", "3"})["statistics"]);
    CHECK(swept[1]["statistics"] != swept[0]["statistics"]);
}

} // namespace village
