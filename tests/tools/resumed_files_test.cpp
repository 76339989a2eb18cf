// The statistics and trajectory of a resumed run, against those of an unbroken one. signals_test.sh has real kills.

#include "support/files.hpp"
#include "tools/run_command.hpp"

#include <random>

using namespace shoal;
using namespace test;

namespace {

using Arguments = std::vector<std::string>;

std::string without_timings(const std::string& statistics) {
    std::istringstream rows(statistics);
    std::string kept;
    for (std::string row; std::getline(rows, row);) {
        const std::size_t comma = row.find(',');
        kept += row.erase(comma, row.find(',', comma + 1) - comma) + '\n';
    }
    return kept;
}

/// A run with a checkpoint, statistics and a trajectory in a folder of its own.
struct RecordedRun {
    explicit RecordedRun(std::string name) : scenario(std::move(name)) {}

    [[nodiscard]] Arguments command(std::uint64_t steps, const Arguments& flags) const {
        Arguments words{"run", scenario, "--steps", std::to_string(steps), "--stats", stats, "--trajectory", frames};
        words.insert(words.end(), flags.begin(), flags.end());
        return words;
    }

    void start(std::uint64_t steps, Arguments flags = {}) const {
        flags.insert(flags.end(), {"--entities", "256", "--trajectory-every", "3", "--save", saved});
        run_for_json(command(steps, flags));
    }

    void resume(std::uint64_t steps, Arguments flags = {}) const {
        flags.insert(flags.end(), {"--resume", saved});
        run_for_json(command(steps, flags));
    }

    void check_equals_unbroken(std::uint64_t steps) const {
        const RecordedRun unbroken(scenario);
        unbroken.start(steps);
        CHECK(without_timings(read_file(stats)) == without_timings(read_file(unbroken.stats)));
        CHECK((read_file(frames) == read_file(unbroken.frames)));
    }

    void check_resume_is_refused(const std::string& file) const {
        const auto contents = [this] { return std::array{read_file(stats), read_file(frames), read_file(saved)}; };
        const std::array<std::string, 3> before = contents();
        check_fails(command(2, {"--resume", saved, "--save", saved}), "can't add to " + file);
        CHECK((contents() == before));
    }

    std::string scenario;
    Scratch scratch;
    std::string stats = scratch / "stats.csv";
    std::string frames = scratch / "frames.xyz";
    std::string saved = scratch / "run.shoal";
};

} // namespace

TEST_CASE("whatever a kill leaves after the checkpoint, a resumed run's files are an unbroken run's") {
    const RecordedRun run(GENERATE(as<std::string>(), "swarm", "particles", "flock", "predators", "station", "fleet"));
    const unsigned seed = GENERATE(1, 2);
    CAPTURE(run.scenario, seed);
    std::mt19937 random(seed + static_cast<unsigned>(run.scenario.size()));
    std::uint64_t steps = seed == 1 ? 0 : 1 + (random() % 4);
    run.start(steps);
    for (int kill = 0; kill < 3; ++kill) {
        const std::array sizes{std::filesystem::file_size(run.stats), std::filesystem::file_size(run.frames)};
        run.resume(3 + (random() % 4));
        for (const auto& [path, size] : {std::pair(run.stats, sizes[0]), std::pair(run.frames, sizes[1])}) {
            const std::string text = read_file(path);
            // A power cut may leave zeros where the last blocks should be.
            write_file(path, text.substr(0, size + (random() % (text.size() - size + 1))) + std::string(kill, '\0'));
        }
        const std::uint64_t more = random() % 5;
        run.resume(more, {"--save", run.saved});
        steps += more;
    }
    run.check_equals_unbroken(steps);
}

TEST_CASE("an older checkpoint and a newer one both go on in the same files") {
    const RecordedRun run("predators");
    const std::string newer = run.scratch / "newer.shoal";
    run.start(4);
    run.resume(6, {"--save", newer});
    run.resume(3);
    run.check_equals_unbroken(7);
    check_fails(run.command(1, {"--resume", newer}), "cut short before step 10");
    run.resume(8); // Its rows have other timings than those that the newer checkpoint saw.
    run_for_json(run.command(5, {"--resume", newer}));
    run.check_equals_unbroken(15);
}

TEST_CASE("a file that a resumed run began is carried on after a kill before its first checkpoint") {
    const RecordedRun run("flock");
    run.start(4);
    std::filesystem::remove(run.stats);
    write_file(run.frames, "");
    run.resume(5);
    const std::array once{without_timings(read_file(run.stats)), read_file(run.frames)};
    CHECK(once[0].find("\n4,256,") == once[0].find('\n'));
    run.resume(9);
    run.resume(5);
    CHECK((std::array{without_timings(read_file(run.stats)), read_file(run.frames)} == once));
}

TEST_CASE("another interval between frames holds from the resumed step on") {
    const RecordedRun run("swarm");
    run.start(7);
    run.resume(6, {"--trajectory-every", "4", "--save", run.saved});
    run.resume(4);
    std::istringstream words(read_file(run.frames));
    std::string steps;
    for (std::string word; words >> word;) {
        steps += word.starts_with("Step=") ? word.substr(4) : "";
    }
    CHECK(steps == "=0=3=6=8=12=16");
}

TEST_CASE("another run's file is refused, even one that starts alike, and nothing changes") {
    const auto [scenario, flag, value] = GENERATE(table<std::string, std::string, std::string>(
        {{"particles", "--dt", "0.004"}, {"particles", "--seed", "2"}, {"fleet", "--seed", "2"}}));
    const std::uint64_t steps = GENERATE(0, 2, 7);
    CAPTURE(scenario, flag, steps);
    const RecordedRun run(scenario);
    const RecordedRun other(scenario);
    run.start(steps);
    run.resume(4);
    other.start(9, {flag, value});
    for (const auto& [own, others] : {std::pair(run.stats, other.stats), std::pair(run.frames, other.frames)}) {
        const std::string text = read_file(own);
        write_file(own, read_file(others));
        run.check_resume_is_refused(own);
        write_file(own, text);
    }
}

TEST_CASE("a file that is behind its checkpoint, or was changed, is refused") {
    const RecordedRun run("swarm");
    run.start(6);
    for (const std::string& path : {run.stats, run.frames}) {
        const std::string whole = read_file(path);
        std::string changed = whole;
        changed[whole.size() - 3] ^= 1;
        for (const std::string& text :
             {whole.substr(0, whole.size() - 1), whole.substr(0, whole.size() / 2), changed}) {
            write_file(path, text);
            run.check_resume_is_refused(path);
        }
        write_file(path, whole);
    }
    run_for_json({"run", "swarm", "--resume", run.saved, "--steps", "5", "--save", run.saved});
    run.check_resume_is_refused(run.stats);
}

TEST_CASE("a checkpoint that knows nothing of the files goes on in statistics that lead up to its state") {
    const RecordedRun run("particles");
    run.start(9);
    const auto save_alone = [&](const char* seed) {
        run_for_json({"run", "particles", "--entities", "256", "--steps", "5", "--seed", seed, "--save", run.saved});
    };
    save_alone("2");
    run.check_resume_is_refused(run.stats);
    save_alone("1");
    run.check_resume_is_refused(run.frames);
    const std::string unbroken = without_timings(read_file(run.stats));
    run_for_json({"run", "particles", "--resume", run.saved, "--steps", "4", "--stats", run.stats});
    CHECK(without_timings(read_file(run.stats)) == unbroken);
}

TEST_CASE("a checkpoint of format 1 begins new files, and goes on in them") {
    const RecordedRun run("predators");
    write_file(run.saved, read_file(SHOAL_TESTS_DIR "/snapshot/samples/v1-predators.shoal"));
    run.resume(12);
    const std::string frames = read_file(run.frames);
    run.resume(3, {"--save", run.saved});
    run.resume(9);
    CHECK((read_file(run.frames) == frames));
    CHECK(std::ranges::count(read_file(run.stats), '\n') == 14);
}
