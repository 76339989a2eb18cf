// The command on published inputs, which lie outside the project in SHOAL_DATA_DIR.

#include "tools/run_command.hpp"

#include <filesystem>
#include <iostream>

using namespace test;

namespace {

/// Empty, after saying so, if the file is absent.
std::string data_file(const std::string& name) {
    const std::filesystem::path path = std::filesystem::path(SHOAL_DATA_DIR) / name;
    if (!std::filesystem::exists(path)) {
        std::cout << "Skipped, since there is no " << path << ": set SHOAL_DATA_DIR\n";
        return {};
    }
    return path;
}

} // namespace

TEST_CASE("NIST's Lennard-Jones reference configurations") {
    // From a double-precision full scan; they round to NIST's five digits.
    const auto [name, cutoff, pairs, energy, virial] = GENERATE(table<std::string, std::string, int, double, double>({
        {"lj-1.xyz", "3", 35677, -4351.540195, -568.6654653},
        {"lj-1.xyz", "4", 85488, -4467.495725, -1263.883372},
        {"lj-2.xyz", "3", 5038, -690.0040452, -568.4573407},
        {"lj-2.xyz", "4", 11215, -704.6033197, -655.9875607},
        {"lj-4.xyz", "3", 129, -16.79032130, -46.24919675},
        {"lj-4.xyz", "4", 249, -17.06045322, -47.86882819},
    }));
    if (const std::string path = data_file("nist-lj/" + name); !path.empty()) {
        const nlohmann::json result =
            run_for_json({"run", "particles", "--input", path, "--cutoff", cutoff, "--steps", "0", "--threads", "2"});
        CHECK(result.at("pairs").get<int>() == pairs);
        CHECK(result.at("pair_energy").get<double>() == Approx(energy).epsilon(1e-9));
        CHECK(result.at("virial").get<double>() == Approx(virial).epsilon(1e-9));
    }
}

TEST_CASE("the melt of LAMMPS's Lennard-Jones benchmark") {
    // Step 100 is from a run that missed no pair, which LAMMPS's own log does.
    const auto [steps, temperature, energy] =
        GENERATE(table<std::string, double, double>({{"0", 1.44, -6.7733681}, {"100", 0.7574600, -5.7584998}}));
    if (const std::string path = data_file("melt/melt.xyz"); !path.empty()) {
        const nlohmann::json result =
            run_for_json({"run", "particles", "--input", path, "--steps", steps, "--threads", "2"});
        CHECK(std::abs(result.at("temperature").get<double>() - temperature) < 1e-7);
        CHECK(std::abs((result.at("pair_energy").get<double>() / 32'000) - energy) < 1e-7);
    }
}

TEST_CASE("XYZ files as other programs write them") {
    if (const std::string path = data_file("xyz/ovito_rec_box_big.xyz"); !path.empty()) {
        // FCC with atoms on the faces: each of 108 has 12 nearest neighbours, at 2.86.
        CHECK(run_for_json({"run", "particles", "--input", path, "--cutoff", "3", "--steps", "0"})
                  .at("pairs")
                  .get<int>() == 648);
        CHECK(run_command({"run", "particles", "--input", data_file("xyz/ovito_AlCrNi.xyz")})
                  .errors.find("line 2: the cell is skewed") != std::string::npos);
        CHECK(run_command({"run", "particles", "--input", data_file("xyz/chemfiles_spaces.xyz")})
                  .errors.find("line 2: no periodic box") != std::string::npos);
    }
}

TEST_CASE("pairs among the US postal codes, and in a periodic XYZ file") {
    // From a full scan of GeoNames's 42,049 places.
    const auto [radius, pairs] =
        GENERATE(table<std::string, int>({{"0.05", 333'454}, {"0.25", 1'010'131}, {"1", 7'019'304}}));
    if (const std::string path = data_file("points/zipcodes.csv"); !path.empty()) {
        CHECK(run_for_json({"pairs", path, "--columns", "longitude,latitude", "--radius", radius})
                  .at("pairs")
                  .get<int>() == pairs);
    }
    if (const std::string path = data_file("nist-lj/lj-1.xyz"); !path.empty()) {
        CHECK(run_for_json({"pairs", path, "--radius", "3", "--box", "10"}).at("pairs").get<int>() == 35'677);
    }
}

TEST_CASE("the nine queries of LDBC's Labelled Subgraph Query Benchmark") {
    const std::string tagged = "Post($m) || Comment($m), hasTag($m, $t), hasCreator($m, $creator), ";
    const std::string replied =
        "Post($m) || Comment($m), hasTag($m, $t1), replyOf($c, $m), hasTag($c, $t2), $t1 != $t2";
    const std::string two_hops = "knows($a, $b), knows($b, $c), $a != $c, hasInterest($c, $t)";
    const std::vector<std::pair<std::string, std::string>> published{
        {"hasMember($f, $p), isLocatedIn($p, $city), isPartOf($city, $country), containerOf($f, $post), replyOf($c, "
         "$post), hasTag($c, $t), hasType($t, $class)",
         "8"},
        {"knows($a, $b), hasCreator($c, $a), replyOf($c, $p), Post($p), hasCreator($p, $b)", "3"},
        {"knows($a, $b), knows($b, $c), knows($c, $a), isLocatedIn($a, $x), isLocatedIn($b, $y), isLocatedIn($c, $z), "
         "isPartOf($x, $n), isPartOf($y, $n), isPartOf($z, $n)",
         "6"},
        {tagged + "likes($liker, $m), replyOf($c, $m)", "8"},
        {replied, "3"},
        {two_hops, "8"},
        {tagged + "?likes($liker, $m), ?replyOf($c, $m)", "11"},
        {replied + ", !hasTag($c, $t1)", "2"},
        {two_hops + ", !knows($a, $c)", "4"}};
    const std::string folder = data_file("lsqb/example");
    for (const auto& [text, count] : folder.empty() ? decltype(published)() : published) {
        CAPTURE(text);
        CHECK(run_command({"query", "--graph", folder, "--symmetric", "knows", "--count", text}).out == count + '\n');
        const std::string csv = run_command({"query", "--graph", folder, "--symmetric", "knows", text}).out;
        CHECK(std::to_string(std::ranges::count(csv, '\n') - 1) == count);
    }
}

TEST_CASE("the triangles of SNAP's ego-Facebook") {
    if (const std::string file = data_file("graphs/facebook_combined.txt"); !file.empty()) {
        const std::string triangle = "E($a, $b), E($b, $c), E($a, $c)";
        CHECK(run_command({"query", "--edges", "E=" + file, "--count", triangle}).out == "1612010\n");
        CHECK(run_command({"query", "--edges", "E=" + file, "--symmetric", "E", "--count", triangle}).out ==
              "9672060\n");
    }
}
