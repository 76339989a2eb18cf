// The files that `shoal run` writes and resumes from, `shoal inspect` and `shoal tune`.

#include "formats/points/particle_file.hpp"
#include "formats/text/csv.hpp"
#include "support/files.hpp"
#include "tools/run_command.hpp"

#include <shoal/kernel/random.hpp>
#include <shoal/kernel/untyped.hpp>

#include <png.h>

using namespace shoal;
using namespace test;

namespace {

constexpr std::array scenario_names{"swarm", "particles", "flock", "predators", "station", "fleet"};

std::string hash_after(const std::vector<std::string>& arguments) { return run_for_json(arguments).at("hash"); }

std::vector<std::vector<std::string>> csv_rows(const std::string& path) {
    std::ifstream file(path);
    std::vector<std::vector<std::string>> rows;
    for (std::string line; std::getline(file, line);) {
        rows.push_back(harness::split_row(line, ','));
    }
    return rows;
}

std::vector<png_byte> grey_pixels(const std::string& path) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    REQUIRE(png_image_begin_read_from_file(&image, path.c_str()) != 0);
    image.format = PNG_FORMAT_GRAY;
    std::vector<png_byte> pixels(std::size_t{image.width} * image.height);
    REQUIRE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr) != 0);
    REQUIRE(pixels.size() == 800UL * 800);
    return pixels;
}

} // namespace

TEST_CASE("each scenario resumes to the unbroken run's hash, on each instruction set and whatever it writes") {
    const std::string name = GENERATE(from_range(scenario_names));
    const Scratch scratch;
    const std::string file = scratch / "run.shoal";
    for (const Simd simd : {Simd::neon, Simd::sse2, Simd::avx2, Simd::avx512}) {
        const std::string pin(to_string(simd));
        CAPTURE(name, pin);
        if (!can_run(simd)) {
            check_fails({"run", name, "--simd", pin}, "this processor can't run " + pin);
            continue;
        }
        const std::string expected = hash_after({"run", name, "--entities", "900", "--steps", "23", "--simd", pin});
        run_for_json({"run", name, "--entities", "900", "--steps", "9", "--simd", pin, "--threads", "1", "--save", file,
                      "--stats", scratch / "stats.csv", "--trajectory", scratch / "frames.xyz", "--profile"});
        const nlohmann::json resumed = run_for_json(
            {"run", name, "--resume", file, "--steps", "14", "--simd", pin, "--threads", "3", "--save", file});
        CHECK(resumed.at("hash").get<std::string>() == expected);
        CHECK(resumed.at("simd").get<std::string>() == pin);
        CHECK(resumed.at("total_steps").get<int>() == 23);
        CHECK(hash_after({"run", name, "--resume", file, "--steps", "0"}) == expected);
        CHECK(run_for_json({"inspect", file}).at("simd").get<std::string>() == pin);
    }
}

TEST_CASE("each scenario's sample of format version 1 opens whole, and runs on") {
    const std::string name = GENERATE(from_range(scenario_names));
    const std::string samples = SHOAL_TESTS_DIR "/snapshot/samples/";
    const std::string path = samples + "v1-" + name + ".shoal";
    // A checksum of its table pins the values whatever becomes of the hash, which also covers resources and links.
    const Scratch scratch;
    const std::string hash =
        hash_after({"run", name, "--resume", path, "--steps", "0", "--export", scratch / "all.csv"});
    const std::uint64_t table = shoal::detail::mix_key(0, read_file(scratch / "all.csv"));
    const std::string line = name + ' ' + std::to_string(table) + ' ' + hash;
    CAPTURE(line);
    CHECK(read_file(samples + "hashes.txt").find(line) != std::string::npos);
    CHECK(hash_after({"run", name, "--resume", path, "--steps", "3"}) != hash);
}

TEST_CASE("statistics and frames hold the run's values, and a resumed run adds to them") {
    const Scratch scratch;
    write_file(scratch / "two.xyz", "2\nLattice=\"8 0 0 0 8 0 0 0 8\" Properties=species:S:1:pos:R:3:velo:R:3\n"
                                    "Ar -1 2 4 0 0 0\nAr 3 6 4 4 0 0\n");
    const auto run_with = [&](std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"run", "particles", "--steps", "2", "--save", scratch / "two.shoal", "--stats",
                                     scratch / "two.csv", "--trajectory", scratch / "frames.xyz", "--trajectory-every",
                                     "2", "--picture", scratch / "two.png"});
        run_for_json(flags);
    };
    run_with({"--input", scratch / "two.xyz", "--dt", "0.125"});
    run_with({"--resume", scratch / "two.shoal"});

    const auto rows = csv_rows(scratch / "two.csv");
    REQUIRE(rows.size() == 6);
    CHECK(rows[0] == std::vector<std::string>{"step", "seconds", "entities", "temperature", "pair_energy",
                                              "total_energy", "virial"});
    CHECK((rows[5][0] == "4" && rows[5][2] == "2"));
    CHECK(std::stod(rows[5][5]) == Approx(8));

    const std::string frames = read_file(scratch / "frames.xyz");
    CHECK(std::ranges::count(frames, '\n') == 12); // Three frames of four lines.
    const std::string moving_id = frames.substr(frames.find("Ar 3 6 4 ") + 9, 2);
    CHECK(frames.find("Ar 5 6 4 " + moving_id, frames.find("Step=4")) != std::string::npos);
    const harness::ParticleFile first = harness::parse_particles(frames, "frames");
    CHECK(first.configuration.box == std::array<double, 3>{8, 8, 8});
    CHECK(std::ranges::count(first.configuration.atoms, 7, [](const auto& atom) { return atom.position.x; }) == 1);

    const std::vector<png_byte> pixels = grey_pixels(scratch / "two.png");
    const auto is_lit = [&](std::size_t x, std::size_t y) {
        return pixels[((800 - (100 * y)) * 800) + (100 * x)] > 60;
    };
    CHECK((is_lit(7, 2) && is_lit(5, 6) && !is_lit(3, 6) && !is_lit(7, 6)));
}

TEST_CASE("each scenario has a picture, a profile, a plan, a graph and a trace") {
    const std::string name = GENERATE(from_range(scenario_names));
    const Scratch scratch;
    const nlohmann::json result =
        run_for_json({"run", name, "--entities", "900", "--steps", "2", "--profile", "--explain", "--picture",
                      scratch / "a.png", "--dot", scratch / "a.dot", "--trace", scratch / "a.json"});
    CHECK(std::ranges::count_if(grey_pixels(scratch / "a.png"), [](png_byte grey) { return grey > 60; }) > 2000);
    const std::string system = result.at("systems").at(0).at("name");
    CHECK(result.at("groups").at(0).at(0).get<std::string>() == system);
    CHECK(result.at("plan").get<std::string>().find("group 1: " + system) != std::string::npos);
    CHECK(read_file(scratch / "a.dot").find("0 [label=\"" + system) != std::string::npos);
    CHECK(nlohmann::json::parse(read_file(scratch / "a.json")).at("traceEvents").size() > 4);
}

TEST_CASE("inspect lists any program's snapshot, and its names stay text") {
    const Scratch scratch;
    World world(7);
    const ComponentType odd({.name = "odd\"\x1B[2J\xFF", .size = 1, .fields = {{"f", FieldType::u8, 0}}});
    Untyped(world).insert(world.spawn(), UntypedValue(odd));
    save_snapshot(world, scratch / "odd");
    const nlohmann::json info = run_for_json({"inspect", scratch / "odd"});
    CHECK(info.at("entities").get<int>() == 1);
    CHECK(info.at("types").at(0).at("name").get<std::string>() == "odd\"\x1B[2J\uFFFD");
    CHECK(run_command({"inspect", scratch / "odd"}).out.find("1 row           odd\"?[2J\xFF (u8 f)") !=
          std::string::npos);
    check_fails({"run", "swarm", "--resume", scratch / "odd"}, "not saved by `shoal run`");
}

TEST_CASE("flags that would lose a file or a run are refused before the first step") {
    const Scratch scratch;
    const std::string file = scratch / "run.shoal";
    run_for_json({"run", "swarm", "--entities", "9", "--save", file});
    const std::string forever = "1000000000000";
    check_fails({"run", "flock", "--resume", file}, "holds the model \"swarm\"");
    check_fails({"run", "swarm", "--resume", file, "--seed", "2"}, "--seed");
    check_fails({"run", "swarm", "--resume", file, "--stats", scratch / "./run.shoal"}, "both name");
    check_fails({"run", "swarm", "--dot", scratch / "a", "--trace", scratch / "./a"}, "both name");
    check_fails({"run", "swarm", "--save-every", "2"}, "--save");
    check_fails({"run", "swarm", "--steps", forever, "--save", scratch / "absent/a"}, "No such file");
    check_fails({"run", "swarm", "--steps", forever, "--entities", "9", "--picture", scratch / "absent/a"},
                "No such file");
    std::filesystem::create_symlink("absent/a", scratch / "dangling");
    write_file(scratch / "protected", "kept");
    std::filesystem::permissions(scratch / "protected", std::filesystem::perms::owner_read);
    for (const char* flag : {"--save", "--stats", "--trajectory", "--trace", "--picture", "--dot"}) {
        // A run that went ahead would fail in another way within a few steps.
        const auto check_refuses = [&](const char* name, const char* cause) {
            check_fails({"run", "particles", "--entities", "500", "--dt", "0.05", flag, scratch / name}, cause);
        };
        check_refuses("dangling", "No such file");
        check_refuses("protected", "read-only");
    }
    CHECK(read_file(scratch / "protected") == "kept");
    check_fails({"run", "swarm", "--simd", "avx3"}, "avx512");
    check_fails({"inspect", scratch / "absent"}, "No such file");
    CHECK(inspect_snapshot(file).entities == 9);
}

TEST_CASE("a run that is refused changes no file") {
    const Scratch scratch;
    const std::string old = "step,other\n1,2\n";
    write_file(scratch / "old", old);
    for (const char* flag : {"--stats", "--trajectory", "--trace", "--picture", "--dot"}) {
        for (const char* bad_flag : {"--stats", "--trajectory", "--trace", "--picture", "--dot"}) {
            for (const char* name : {"old", "new"}) {
                if (std::string_view(flag) != bad_flag) {
                    check_fails(
                        {"run", "swarm", "--entities", "9", flag, scratch / name, bad_flag, scratch / "absent/a"},
                        "No such file");
                }
            }
        }
    }
    const std::string saved = scratch / "saved";
    run_for_json({"run", "swarm", "--entities", "9", "--save", saved});
    check_fails({"run", "swarm", "--resume", saved, "--stats", scratch / "old"}, "Give --stats a new file");
    check_fails({"run", "swarm", "--resume", saved, "--trajectory", scratch / "old"}, "Give --trajectory a new file");
    CHECK(read_file(scratch / "old") == old);
    CHECK(!std::filesystem::exists(scratch / "new"));

    std::filesystem::create_symlink("new", scratch / "link");
    check_fails({"run", "swarm", "--entities", "9", "--save", scratch / "new", "--stats", scratch / "link"},
                "both name");
}

TEST_CASE("a command that fails late leaves each old file as it was, and no other") {
    const Scratch scratch;
    std::vector<std::string> run{"run", "particles", "--entities", "500", "--dt", "0.05"};
    const std::vector<std::string> names{"save", "stats", "trajectory", "trace", "picture", "dot"};
    for (const std::string& name : names) {
        write_file(scratch / name, "the old " + name);
        run.insert(run.end(), {"--" + name, scratch / name});
    }
    check_fails(run, "blew up");
    for (const std::string& name : names) {
        CHECK((read_file(scratch / name) == "the old " + name));
    }
    run[5] = "0.005";
    run_for_json(run);
    CHECK(read_file(scratch / "stats").starts_with("step,"));
    CHECK(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}) == 6);
}

TEST_CASE("progress shows on a terminal alone, and is wiped") {
    const std::vector<std::string> arguments{"run", "swarm", "--entities", "9", "--steps", "4"};
    CHECK(run_command(arguments).errors.empty());
    const std::string shown = run_command(arguments, true).errors;
    CHECK(shown.find("[######                  ] step 1 of 4") != std::string::npos);
    CHECK(shown.ends_with("\r\x1B[K"));
}

TEST_CASE("tune gives the best settings beside the default") {
    const nlohmann::json result = run_for_json({"tune", "swarm", "--entities", "900", "--steps", "1"});
    CHECK(result.at("default").at("partitioner").get<std::string>() == "auto");
    CHECK(std::ranges::count(result.at("trials"), result.at("best")) == 1);
    CHECK(run_command({"tune", "swarm", "--entities", "900"}).out.find("ms a step with --threads") !=
          std::string::npos);
}
