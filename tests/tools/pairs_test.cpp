#include "formats/points/point_file.hpp"
#include "formats/text/text.hpp"
#include "support/files.hpp"
#include "tools/run_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <map>
#include <random>

#include <sys/resource.h>

using namespace test;
using shoal::harness::parse_points;

TEST_CASE("one table of points reads the same however it is spelled") {
    const std::string text = GENERATE(
        as<std::string>{}, "x,y\n1.5,2\n-3,40\n", "name, Y ,\"X\"\r\n\"a, \"\"b\"\"\r\nc\",2,1.5\r\n\r\n,,\r\nd,4e1,-3",
        "sep=;\nA survey of x and y\n\nx;y;\n1,5;2;\n-3;40;\n", "id\tx\ty\r#1\t1.5\t2\r\t-3\t40\r",
        "id,x,y\n1,1.5,2\n2,\u22123,40\nTotal,-1.5,42\n", "x|y\n1.5|2\n#moved later\n# a|b\n-3|+40\n",
        "# x y\n  1.5   2 \n-3\t40\n", "1.5 2\n-3\t40\n", "# no header\n1.5,2\n-3,40\n", ",x,y\n0,1.5,2\n1,-3,40\n",
        "name,x,y\nMax,1.5,2\n5\" pipe,-3,40\n", "\"A title\nx,y\n\"1,5\",2\n-3,40\n");
    CAPTURE(text);
    const auto file = parse_points(text, "test.csv", {});
    CHECK(file.axes == 2);
    CHECK(file.points == std::vector<std::array<double, 3>>{{1.5, 2, 0}, {-3, 40, 0}});
}

TEST_CASE("a row that is commented out is no point") {
    const std::string text =
        GENERATE(as<std::string>{}, "id,x,y\n1,0,0\n# 2,0,0.5\n3,9,9\n", "id x y\n1 0 0\n# 0 0.5\n3 9 9\n",
                 "id;x;y\n1;0;0\n  #\t2;1,234;oops\n3;9;9\n", "id,x,y\n1,0,0\n\"# a, b\",,\n3,9,9\n",
                 "id,x,y\n1,0,0\n3,9,9\nTotal,9,9\n# the end\n#really\n");
    CAPTURE(text);
    CHECK(parse_points(text, "test.csv", {}).points == std::vector<std::array<double, 3>>{{0, 0, 0}, {9, 9, 0}});
}

TEST_CASE("a table that could be read in two ways is refused") {
    const auto count = [](const char* text, const std::vector<std::string>& columns = {}) {
        return parse_points(text, "test.csv", columns).points.size();
    };
    CHECK_REFUSED(count("name,x,y\na,0,0\nb,1,1\nMean,0.5,0.5\n"), "line 4", "\"Mean\"");
    CHECK_REFUSED(count("x,y,name\n0,0,a\n1,1,b\n1,1,Total\n0.5,0.5,Average:\n"), "line 5", "summary");
    CHECK_REFUSED(count("id,x,y\n1,0,0\n#2,1,1\n"), "line 3", "comment or a point");
    CHECK(count("id,x,y\n#a,0,0\n#b,1,1\n") == 2);
    CHECK(count("id,x,y\n\"#a\",0,0\n# moved, twice, today\nb,1,1\n") == 2);
    CHECK_REFUSED(count("x,y,Z (m)\n0,0,0\n0,0,9\n"), "third axis", "--columns");
    CHECK(count("x,y,z (m)\n0,0,0\n0,0,9\n", {"x", "y"}) == 2);
    CHECK(count("x,y,zip,size\n0,0,0,1\n0,0,9,1\n") == 2);
    CHECK_REFUSED(count("1 0 0\n2 0 1\n3 5 5\n"), "x or an id");
    CHECK(count("0 0 0\n1 0 0\n2 0 0\n") == 3);
    CHECK_REFUSED(count("0,1\n0.5,7\n"), "no header");
    CHECK(count("0,1\n0.5,7\n", {"0", "1"}) == 1);
    CHECK_REFUSED(count("# lon lat id\n5 0 1\n5 0 9\n"), "--columns");
    CHECK(count("\"x\" \"y\"\n\"1\" 0 0\n") == 1);
    CHECK_REFUSED(count("1 2 3 4\n"), "no header");
}

TEST_CASE("an unreadable row is named by its line") {
    const auto parse = [](const char* text) { return parse_points(text, "test.csv", {}); };
    CHECK_REFUSED(parse("title\nx,y,note\n1,2,\"two\nlines\"\n\n3,four,\n"), "test.csv, line 6", "\"y\" is \"four\"");
    CHECK_REFUSED(parse("x,y,z\n1,2,\n"), "line 2");
    CHECK_REFUSED(parse("x,y\n1,nan\n"), "line 2", "finite");
    CHECK_REFUSED(parse("x,y\n1,2\n1,5,2,5\n"), "line 3", "this row has 4");
    CHECK_REFUSED(parse("x,y,note\n1,2,\"open\n3,4,\n"), "line 2", "never closed");
    CHECK_REFUSED(parse("id,x,y\n\"Big\" Jo,1,2\n\"Wee\" Al,3,4\n\"Cy\",5,6\n"), "line 2", "never closed");
    CHECK_REFUSED(parse("x,y\n1,2\n#N/A,3\n"), "line 3");
    CHECK_REFUSED(parse("x;y\n7;8\n1,234;2\n"), "line 3", "thousands");
    CHECK_REFUSED(parse("x;y\n1.234;8\n1,5;2\n"), "line 3", "thousands");
    CHECK_REFUSED(parse("x,y,X\n1,2,3\n"), "line 1", "two columns");
    CHECK_REFUSED(parse("lat,lon\n1,2\n"), "lat,lon", "--columns");
    CHECK_REFUSED(parse("\n"), "is empty");
}

TEST_CASE("pairs are counted and listed, open and periodic") {
    const TemporaryFile csv("x,y,z,w\n0,0,0,9\n9,0,0,9\n0,1,0,9\n0,0,5,0\n", ".csv");
    const TemporaryFile xyz("4\nno box\nA 0 0 0\nA 9 0 0\nA 0 1 0\nA 0 0 5\n");
    const std::string path = GENERATE(true, false) ? csv.path : xyz.path;
    const auto count = [&](std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"pairs", path, "--radius", "1"});
        return run_for_json(flags).at("pairs").get<int>();
    };
    CHECK(count({}) == 1);
    CHECK(count({"--box", "10"}) == 2);
    CHECK(count({"--box", "0,0,5"}) == 3);
    CHECK(count({"--columns", "X,y"}) == 3);
    const TemporaryFile list("", "-list.csv");
    CHECK(count({"--box", "10", "--out", list.path}) == 2);
    CHECK(shoal::harness::read_text_file(list.path) == "first,second,distance\n0,1,1\n0,2,1\n");

    check_fails({"pairs", path}, "--radius");
    check_fails({"pairs", path, "--radius", "-1"}, "--radius");
    check_fails({"pairs", path, "--radius", "1", "--box", "1,2"}, "3 axes");
    check_fails({"pairs", path, "--radius", "1", "--box", "1,,2"}, "--box");
    check_fails({"pairs", path, "--radius", "1", "--columns", "x,X"}, "different names");
    check_fails({"pairs", path, "--radius", "1", "--columns", "x,v"}, "columns");
    check_fails({"pairs", path, "--radius", "1", "--out", path}, "would be lost");
    check_fails({"pairs", path, "--radius", "1", "--out", path + "/list"}, "can't write");
}

TEST_CASE("a list of pairs that can't be finished leaves the old one as it was") {
    const Scratch scratch;
    std::string points = "x,y\n";
    for (int i = 0; i < 300; ++i) {
        points += "0,0\n";
    }
    write_file(scratch / "points.csv", points);
    write_file(scratch / "list.csv", "old");

    rlimit unlimited{};
    getrlimit(RLIMIT_FSIZE, &unlimited);
    const rlimit short_file{100'000, unlimited.rlim_max};
    const auto old_handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &short_file);
    const CommandResult result =
        run_command({"pairs", scratch / "points.csv", "--radius=1", "--out", scratch / "list.csv"});
    setrlimit(RLIMIT_FSIZE, &unlimited);
    static_cast<void>(std::signal(SIGXFSZ, old_handler));

    CHECK(result.errors.find("File too large") != std::string::npos);
    CHECK(read_file(scratch / "list.csv") == "old");
    CHECK(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}) == 2);
}

TEST_CASE("files that people bring have the right number of pairs") {
    using namespace std::string_literals;
    const auto count = [](const std::string& text, const char* ending, std::vector<std::string> flags = {}) {
        const TemporaryFile file(text, ending);
        flags.insert(flags.begin(), {"pairs", file.path, "--radius", "1"});
        return run_for_json(flags).at("pairs").get<int>();
    };
    const std::string across = "2\nLattice=\"8 0 0 0 8 0 0 0 8\"\nAr 0.2 1 1\nAr 7.8 1 1\n";
    CHECK(count(across, ".xyz") == 1);
    CHECK(count(across, ".xyz", {"--box", "0"}) == 0);
    CHECK(count(across, ".xyz", {"--box", "9"}) == 0);
    const std::string skewed = "2\nLattice=\"8 0 0 4 7 0 0 0 8\"\nA 0.1 0.1 1\nA 4.1 6.9 1\n";
    CHECK(count(skewed, ".xyz") == 1);
    CHECK(count(skewed, ".xyz", {"--columns", "y,x"}) == 1);
    CHECK(count("2\ncell: 8 8 8 90 90 60\nA 0.1 0.1 1\nA 4.1 6.9 1\n", ".xyz") == 1);
    CHECK(count("0 0 0\n0 0 1\n0 0 5\n", GENERATE(".txt", ".xyz")) == 1);
    CHECK(count("\xFF\xFEx\0\t\0y\0\r\0\n\0000\0\t\0000\0\r\0\n\0000\0\t\0001\0\r\0\n\0"s, ".csv") == 1);

    const auto refuse = [](const std::string& text, const char* cause) {
        const TemporaryFile file(text);
        check_fails({"pairs", file.path, "--radius", "1.5"}, cause);
    };
    refuse("3\nid, type, and then the position\n1 1 0 0 0\n2 1 0 0 1\n3 1 0 0 5\n", "ambiguous");
    refuse("1\nLattice=\"1 2 3 2 4 6 0 0 1\"\nA 0 0 0\n", "flat");
    refuse("1\npbc=\"T T T\"\nA 0 0 0\n", "--box");
}

namespace {

using shoal::harness::Vector3;
using CellEdges = std::array<Vector3, 3>;

Vector3 combination(const CellEdges& edges, const Vector3& times) {
    Vector3 sum{};
    for (std::size_t i = 0; i < 9; ++i) {
        sum[i % 3] += times[i / 3] * edges[i / 3][i % 3];
    }
    return sum;
}

/// Tries every image up to five edges away along each of the first `periodic` edges.
double nearest_image(const CellEdges& edges, int periodic, const Vector3& from, const Vector3& to) {
    const auto reach = [&](int edge) { return edge < periodic ? 5 : 0; };
    double nearest = HUGE_VAL;
    for (int a = -reach(0); a <= reach(0); ++a) {
        for (int b = -reach(1); b <= reach(1); ++b) {
            for (int c = -reach(2); c <= reach(2); ++c) {
                const Vector3 d = combination(edges, {to[0] - from[0] + a, to[1] - from[1] + b, to[2] - from[2] + c});
                nearest = std::min(nearest, std::hypot(d[0], d[1], d[2]));
            }
        }
    }
    return nearest;
}

} // namespace

TEST_CASE("pairs in a triclinic cell are those of a scan of every image") {
    const int seed = GENERATE(range(0, 24));
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    CellEdges edges{};
    for (std::size_t i = 0; i < 9; ++i) {
        edges[i / 3][i % 3] = i % 4 == 0 ? between(4, 7) : between(-1.8, 1.8);
    }
    const int periodic = std::min(3, 1 + (seed % 4));

    // The file has the same lattice, sheared by whole edges, and its points lie outside the cell too.
    const CellEdges written{combination(edges, {1, 0, 0}), combination(edges, {std::round(between(-20, 20)), 1, 0}),
                            combination(edges, {std::round(between(-20, 20)), std::round(between(-20, 20)), 1})};
    std::vector<Vector3> fractions(16);
    std::string text = fmt::format("16\nLattice=\"{} {} {}\" pbc=[T,{},{}]\n", fmt::join(written[0], " "),
                                   fmt::join(written[1], " "), fmt::join(written[2], " "), periodic > 1, periodic > 2);
    for (Vector3& fraction : fractions) {
        fraction = {between(-1, 1), between(-1, 1), between(0, 1)};
        text += fmt::format("A {}\n", fmt::join(combination(edges, fraction), " "));
    }
    std::map<std::string, double> distances;
    for (std::size_t second = 0; second < fractions.size(); ++second) {
        for (std::size_t first = 0; first < second; ++first) {
            distances[fmt::format("{},{}", first, second)] =
                nearest_image(edges, periodic, fractions[first], fractions[second]);
        }
    }

    const TemporaryFile file(text);
    const TemporaryFile list("", "-list.csv");
    for (const double radius : {between(1, 2), between(2, 4), 100.0}) {
        CAPTURE(radius);
        const auto expected = std::ranges::count_if(distances, [&](const auto& pair) { return pair.second <= radius; });
        const std::string flag = fmt::format("--radius={}", radius);
        CHECK(run_for_json({"pairs", file.path, flag}).at("pairs").get<int>() == expected);
        CHECK(run_for_json({"pairs", file.path, flag, "--out", list.path}).at("pairs").get<int>() == expected);
        std::istringstream rows(read_file(list.path));
        std::string row;
        for (std::getline(rows, row); std::getline(rows, row);) {
            const std::size_t comma = row.rfind(',');
            REQUIRE(std::stod(row.substr(comma + 1)) == Approx(distances.at(row.substr(0, comma))).epsilon(1e-9));
        }
    }
}
