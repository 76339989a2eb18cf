#include "harness/village.hpp"
#include "support/files.hpp"

#include <csignal>

#include <sys/resource.h>

namespace village {
namespace {

using namespace shoal;
using test::read_file;
using test::Scratch;
using test::write_file;

void check_run_fails(const std::vector<std::string>& arguments, int status, std::string_view cause) {
    const test::CommandResult result = run(arguments);
    CAPTURE(arguments, result.errors);
    CHECK(result.status == status);
    CHECK(result.errors.find(cause) != std::string::npos);
}

/// Stands in for a full disk.
class SizeLimit {
public:
    explicit SizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    SizeLimit(const SizeLimit&) = delete;
    ~SizeLimit() {
        setrlimit(RLIMIT_FSIZE, &before_);
        static_cast<void>(std::signal(SIGXFSZ, handler_));
    }

private:
    rlimit before_{};
    void (*handler_)(int);
};

} // namespace

TEST_CASE("a program ends where a plain loop over its model does") {
    World world(9);
    world.insert_resource(Rules{.pace = 0.125F, .motto = "a=b, c"});
    model().populate(world, 50);
    Schedule schedule;
    model().add_systems(schedule);
    for (int step = 0; step < 7; ++step) {
        schedule.run(world);
    }
    const nlohmann::json json = run_for_json(
        {"--seed", "9", "--entities", "50", "--steps", "7", "--set", "pace=0.125", "--set", "Rules.motto=a=b, c"});
    CHECK(std::stoull(json["hash"].get<std::string>(), nullptr, 16) == world.hash());
    CHECK(json["parameters"] == nlohmann::json{{"pace", 0.125}, {"fails_at", -1}, {"motto", "a=b, c"}});
    CHECK(json["statistics"]["Elder"] == 17);
    CHECK(json["statistics"]["Lost"] == world.count<Lost>());
    CHECK(json["statistics"]["Search.missing"] == world.count<Lost>());
    CHECK(json["statistics"]["Travel.distance"] == world.resource<Travel>().distance);
}

TEST_CASE("parameters are listed, and a wrong one is refused with the nearest") {
    std::string help = run({"--help"}).out;
    std::erase(help, ' '); // Releases of CLI11 differ in their spacing.
    CHECK(help.find("\npace0.5") != std::string::npos);
    check_run_fails({"--set", "pase=1"}, 2, "did you mean pace");
    check_run_fails({"--set", "fails_at=0.5"}, 2, "not a whole number");
    check_run_fails({"--set", "pace=nan"}, 2, "not a finite number");
    check_run_fails({"--set", "pace=1", "--sweep", "pace=2,3"}, 2, "pace is given twice");
    check_run_fails({"--seeds", "1..3", "--export", "x.csv"}, 2, "--export is for one run");
    check_run_fails({"--export", "x.json"}, 1, "end it in .csv, .xyz or .vtkhdf");
    check_run_fails({"--trajectory", "x.csv.gz"}, 1, "end it in .csv, .xyz or .vtkhdf");
    check_run_fails({"--set", "fails_at=10"}, 1, "in step 3");
}

TEST_CASE("a resumed program has its hooks and parameters, and ends with the files of an unbroken one") {
    const Scratch scratch;
    const std::string ending = GENERATE(".csv", ".xyz", ".vtkhdf");
    std::filesystem::create_directory(scratch / "whole");
    std::filesystem::create_directory(scratch / "parts");
    const auto run_into = [&](const std::string& folder, std::vector<std::string> flags) {
        flags.insert(flags.end(), {"--trajectory", scratch / (folder + "/run" + ending), "--trajectory-every", "3"});
        return run_for_json(flags);
    };
    const nlohmann::json whole = run_into("whole", {"--steps", "20", "--set", "pace=2"});
    run_into("parts", {"--steps", "7", "--set", "pace=2", "--save", scratch / "saved"});
    run_into("parts", {"--steps", "16", "--resume", scratch / "saved"}); // As if killed before its next checkpoint.
    const nlohmann::json resumed = run_into("parts", {"--steps", "13", "--resume", scratch / "saved"});

    CHECK(inspect_snapshot(scratch / "saved").notes.at("parameter pace") == "2");
    for (const char* key : {"hash", "parameters", "statistics", "total_steps"}) {
        CHECK(resumed[key] == whole[key]);
    }
    const auto files_in = [&](const std::string& folder) {
        std::map<std::string, std::string> files;
        for (const auto& file : std::filesystem::directory_iterator(scratch / folder)) {
            files[file.path().filename()] = read_file(file.path());
        }
        return files;
    };
    CHECK(files_in("whole").size() == (ending == ".vtkhdf" ? 16 : 1));
    CHECK((files_in("parts") == files_in("whole")));
}

TEST_CASE("--input takes the model's resources and the table's population") {
    const Scratch scratch;
    run_for_json({"--entities", "40", "--steps", "0", "--export", scratch / "start.csv"});
    const nlohmann::json made = run_for_json({"--entities", "40", "--steps", "5", "--export", scratch / "made.csv"});
    const nlohmann::json read =
        run_for_json({"--input", scratch / "start.csv", "--steps", "5", "--export", scratch / "read.csv"});
    CHECK(read_file(scratch / "read.csv") == read_file(scratch / "made.csv"));
    CHECK(read["statistics"]["Lost"] == made["statistics"]["Lost"]);

    write_file(scratch / "bad.csv", "Position.x,Position.y\n1,inf\n");
    check_run_fails({"--input", scratch / "bad.csv"}, 1, "line 2, column 2");
}

TEST_CASE("a full disk leaves an old export as it was, and a trajectory with whole frames") {
    const Scratch scratch;
    for (const char* name : {"out.csv", "out.xyz", "out.vtkhdf"}) {
        write_file(scratch / name, "old");
        const SizeLimit limit(20'000);
        check_run_fails({"--entities", "2000", "--steps", "1", "--export", scratch / name}, 1, "can't write");
        CHECK(read_file(scratch / name) == "old");
    }
    CHECK(std::ranges::distance(std::filesystem::directory_iterator(scratch.folder())) == 3);

    const SizeLimit limit(20'000);
    check_run_fails({"--trajectory", scratch / "run.csv", "--trajectory-every", "1", "--save", scratch / "saved"}, 1,
                    "and saved");
    const std::string rows = read_file(scratch / "run.csv");
    CHECK(rows.ends_with('\n'));
    CHECK(std::ranges::count(rows, '\n') % 20 == 1);
}

TEST_CASE("a host with its own loop keeps the files that a program does") {
    const Scratch scratch;
    run_for_json({"--steps", "12", "--trajectory", scratch / "program.xyz", "--trajectory-every", "4"});
    for (const bool resumes : {false, true}) {
        World world(1);
        harness::set_parameters(world, model(), {});
        model().populate(world, 20);
        Schedule schedule;
        model().add_systems(schedule);
        schedule.attach(world);
        const SnapshotNotes notes = resumes ? load_snapshot<Lost>(world, scratch / "saved").notes : SnapshotNotes{};
        harness::Recorder recorder(world, model(), {.trajectory = scratch / "host.xyz", .trajectory_every = 4}, notes);
        for (int step = 0; step < 6; ++step) {
            schedule.run(world);
            recorder.record_step();
        }
        recorder.save(scratch / "saved");
        CHECK(recorder.steps() == (resumes ? 12 : 6));
    }
    CHECK(read_file(scratch / "host.xyz") == read_file(scratch / "program.xyz"));
}

} // namespace village
