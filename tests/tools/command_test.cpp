#include "tools/run_command.hpp"

using namespace test;

TEST_CASE("run prints one JSON object, whose hash follows the seed and not the settings") {
    const auto flock = [](std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"run", "flock", "--entities", "0900", "--steps", "3"});
        return run_for_json(flags);
    };
    const nlohmann::json result = flock({"--threads", "7", "--grain", "2", "--partitioner", "static", "--no-fusion"});
    CHECK(result.size() == 11);
    CHECK(result.at("entities").get<int>() == 900);
    CHECK(result.at("steps").get<int>() == 3);
    CHECK(result.at("threads").get<int>() == 7);
    CHECK(result.at("simd").is_string());
    CHECK(result.at("seconds").is_number());
    CHECK((result.at("hash") == flock({"--threads", "1"}).at("hash")));
    CHECK((result.at("hash") != flock({"--seed", "2"}).at("hash")));
}

TEST_CASE("two atoms across the edge of a box give the potential's values") {
    const TemporaryFile file("2\nLattice=\"6 0 0 0 6 0 0 0 6\" Properties=species:S:1:pos:R:3:velo:R:3\nAr 0.5 0 0 3 0 "
                             "0\nAr 4.5 0 0 0 0 0\n");
    const nlohmann::json result = run_for_json({"run", "particles", "--input", file.path, "--steps", "0"});
    CHECK(result.at("pairs").get<int>() == 1);
    CHECK(result.at("pair_energy").get<double>() == Approx(4 * ((1.0 / 4096) - (1.0 / 64))));
    CHECK(result.at("virial").get<double>() == Approx((48.0 / 4096) - (24.0 / 64)));
    CHECK(result.at("temperature").get<double>() == Approx(3));
    CHECK(run_for_json({"run", "particles", "--input", file.path, "--steps", "0", "--cutoff", "2"})
              .at("pairs")
              .get<int>() == 0);
    CHECK(run_command({"run", "particles", "--input", file.path, "--steps", "0"}).out.find("temperature  3\n") !=
          std::string::npos);
    check_fails({"run", "particles", "--input", file.path, "--cutoff", "3.01"}, "half the box");
}

TEST_CASE("a bad flag or file is named") {
    check_fails({}, "shoal run swarm");
    check_fails({"run"}, "SCENARIO");
    check_fails({"run", "swam"}, "\"swam\": choose one of swarm, particles");
    check_fails({"run", "swarm", "--thread", "2"}, "--thread");
    check_fails({"run", "swarm", "--cutoff", "2"}, "are for particles");
    check_fails({"run", "swarm", "--partitioner", "best"}, "auto, simple, static or affinity");
    for (const char* flag : {"--entities", "--threads", "--grain"}) {
        check_fails({"run", "swarm", flag, "0"}, flag);
    }
    for (const char* value : {"-1", "1.5", "ten", "", "99999999999999999999"}) {
        check_fails({"run", "swarm", "--steps", value}, "--steps");
    }
    for (const char* value : {"0", "-1", "nan", "inf", "2,5"}) {
        check_fails({"run", "particles", "--dt", value}, "--dt");
    }
    check_fails({"run", "particles", "--input", "no-such-file.xyz"}, "can't open no-such-file.xyz");
    check_fails({"run", "particles", "--input", "."}, "folder");

    const TemporaryFile overlapping("\xEF\xBB\xBF"
                                    "2\ncell: 9 9 9\nAr 1 1 1\nAr 1 1 10\n");
    check_fails({"run", "particles", "--input", overlapping.path, "--entities", "5"}, "--entities");
    check_fails({"run", "particles", "--input", overlapping.path}, "atoms 1 and 2");
}
