#include "readers/point_file.hpp"
#include "readers/text.hpp"
#include "tools/run_command.hpp"

#include <numeric>

using namespace test;
using shoal::command::parse_points;

TEST_CASE("one table of points reads the same however it is spelled") {
    const std::string text = GENERATE(
        as<std::string>{}, "x,y\n1.5,2\n-3,40\n", "name, Y ,\"X\"\r\n\"a, \"\"b\"\"\r\nc\",2,1.5\r\n\r\n,,\r\nd,4e1,-3",
        "sep=;\nA survey of x and y\n\nx;y;\n1,5;2;\n-3;40;\n", "id\tx\ty\r#1\t1.5\t2\r\t-3\t40\r",
        "id,x,y\n1,1.5,2\n2,\u22123,40\nTotal,-1.5,42\n", "x|y\n1.5|2\n#moved later\n# a|b\n-3|+40\n",
        "# x y\n  1.5   2 \n-3\t40\n", "\"A title\nx,y\n\"1,5\",2\n-3,40\n");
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

TEST_CASE("a note tells of each doubtful reading") {
    const auto notes = [](const char* text, const std::vector<std::string>& columns = {}) {
        const auto file = parse_points(text, "test.csv", columns);
        CHECK(file.points.size() == 2);
        return std::accumulate(file.notes.begin(), file.notes.end(), std::string());
    };
    CHECK(notes("id,x,y\n#a,0,0\n#b,1,1\n").starts_with("line 2 starts with # and is read as a point"));
    CHECK(notes("id,x,y\na,0,0\n# b,1,1\n# c,1,1\nd,2,2\n").starts_with("line 3 is left out as a comment"));
    CHECK(notes("id,x,y\n\"#a\",0,0\n# moved, twice, today\n\"# b\",1,1\n").empty());
    CHECK(notes("x,y,Z (m)\n0,0,0\n0,0,9\n").starts_with("the points are in 2D, without the column \"z (m)\""));
    CHECK(notes("x,y,pos_z\n0,0,0\n0,0,9\n").starts_with("the points are in 2D"));
    CHECK(notes("x,y,z (m)\n0,0,0\n0,0,9\n", {"x", "y"}).empty());
    CHECK(notes("x,y,zip,size\n0,0,0,1\n0,0,9,1\n").empty());
}

TEST_CASE("an unreadable row is named by its line") {
    const auto parse = [](const char* text) { return parse_points(text, "test.csv", {}); };
    CHECK_REFUSED(parse("title\nx,y,note\n1,2,\"two\nlines\"\n\n3,four,\n"), "test.csv, line 6", "\"y\" is \"four\"");
    CHECK_REFUSED(parse("x,y,z\n1,2,\n"), "line 2");
    CHECK_REFUSED(parse("x,y\n1,nan\n"), "line 2", "finite");
    CHECK_REFUSED(parse("x,y\n1,2\n1,5,2,5\n"), "line 3", "this row has 4");
    CHECK_REFUSED(parse("x,y,note\n1,2,\"open\n3,4,\n"), "line 2", "never closed");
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
    CHECK(shoal::command::read_text_file(list.path) == "first,second,distance\n0,1,1\n0,2,1\n");

    check_fails({"pairs", path}, "--radius");
    check_fails({"pairs", path, "--radius", "-1"}, "--radius");
    check_fails({"pairs", path, "--radius", "1", "--box", "1,2"}, "3 axes");
    check_fails({"pairs", path, "--radius", "1", "--box", "1,,2"}, "--box");
    check_fails({"pairs", path, "--radius", "1", "--columns", "x,X"}, "different names");
    check_fails({"pairs", path, "--radius", "1", "--columns", "x,v"}, "columns");
    check_fails({"pairs", path, "--radius", "1", "--out", path}, "would be lost");
    check_fails({"pairs", path, "--radius", "1", "--out", path + "/list"}, "can't write");
}
