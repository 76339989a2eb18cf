#include "tools/run_command.hpp"

using namespace test;

namespace {

class TemporaryFolder {
public:
    explicit TemporaryFolder(std::initializer_list<std::pair<const char*, const char*>> files) {
        std::filesystem::create_directory(path);
        for (const auto& [name, text] : files) {
            std::ofstream(path / name) << text;
        }
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    std::filesystem::path path = std::filesystem::temp_directory_path() / ("shoal-graph-" + std::to_string(getpid()));
};

} // namespace

TEST_CASE("an edge list reads the same however it was saved") {
    const std::string text =
        GENERATE("1 2\n2 18446744073709551615\n", "# from to\n1\t2\n\n  2   18446744073709551615 # last",
                 "\xEF\xBB\xBFsource,target\r\n1,2\r\n\"2\",18446744073709551615\r\n1,2\r\n",
                 ",u,v\n0,1,2\n1,2,18446744073709551615\n", "\"u\" \"v\"\n\"7\" 1 2\n\"8\" 2 18446744073709551615\n",
                 "edge_id,to_id,from_id\n9,2,1\n8,18446744073709551615,2\n",
                 "id,u,v,paid,valid\n9,1,2,0,0\n8,2,18446744073709551615,0,0\n",
                 "From Node\tTo Node\tlabel\n1\t2\tbest friend, ever\n2\t18446744073709551615\tfoe\n",
                 "1.000e+00 2.0 {}\n2 18446744073709551615 {'a': 3, 'b': 4}\n",
                 "sep=,\nRoads,\n,\nsource,target\n1,2\n2,18446744073709551615\n",
                 "Export 2024\nto;weight;from\n2;0.5;1\n;;\n18446744073709551615;1;2\n");
    const TemporaryFile file(text, ".txt");
    const CommandResult result =
        run_command({"query", "--edges", "E=" + file.path, "E($a, $b), E($b, $c), ?E($c, $d)"});
    CAPTURE(text, result.errors);
    CHECK(result.out == "a,b,c,d\n1,2,18446744073709551615,\n");
}

TEST_CASE("edge lists share their ids, and may hold both ways") {
    const TemporaryFile roads("3 1\n1 2\n", ".a");
    const TemporaryFile rails("2 3\n", ".b");
    const auto answer = [&](std::vector<std::string> more) {
        more.insert(more.begin(), {"query", "--edges", "Road=" + roads.path, "--edges", "Rail=" + rails.path});
        return run_command(more).out;
    };
    CHECK(answer({"Road+($a, $b), Rail($b, $a)"}) == "a,b\n3,2\n");
    CHECK(answer({"--count", "Road($a, $b), $a < $b"}) == "1\n");
    CHECK(answer({"--symmetric", "Road", "Road($a, $b), Node($a).id == 1", "--count"}) == "2\n");
    CHECK(answer({"--explain", "Rail($a, $b)"}).find("estimated") != std::string::npos);
    check_fails({"query", "--edges", "Road=" + roads.path, "Raod($a, $b)"}, "nearest is Road");
    check_fails({"query", "--edges", "Road=" + roads.path, "--symmetric", "Rail", "Node"}, "names no relation");
    check_fails({"query", "--edges", roads.path, "Node"}, "NAME=FILE");
    check_fails({"query", "Node"}, "--graph");
}

TEST_CASE("a row that is no edge is an error that names its line") {
    const auto [text, cause] = GENERATE(table<std::string, std::string>({{"1 2\n3\n", "line 2: field 2"},
                                                                         {"u v\n1 2\n\n3 x\n", "line 4"},
                                                                         {"x 2\n1 2\n", "line 1"},
                                                                         {"1 -2\n", "line 1"},
                                                                         {"1.000;2\n", "line 1"},
                                                                         {"\x1F\x8B\x08", "compressed"},
                                                                         {"1 2\n3 4 5\n", "line 2: this row has 3"},
                                                                         {"u,v\nn/a,none\n1,2\n", "line 2"},
                                                                         {"u,v\n#REF!,2\n", "line 2"},
                                                                         {"ann bob\nbob cy\n", "line 2"}}));
    const TemporaryFile file(text, ".txt");
    check_fails({"query", "--edges", "E=" + file.path, "E($a, $b)"}, cause);
}

TEST_CASE("a folder's ids are unique only within a type") {
    const TemporaryFolder folder({{"Person.csv", "name|id:ID(Person)\n\"Ann\nLee\"|1\nBob|2\n"},
                                  {"Post.csv", "id:ID(Post)\n1\n"},
                                  {"Person_likes_Post.csv", ":END_ID(Post)|:START_ID(Person)\n1|2\n"},
                                  {"person_likes_person_0_0.csv", "Person.id|Person.id\n2|1\n"}});
    const auto answer = [&](const char* text) { return run_command({"query", "--graph", folder.path, text}).out; };
    CHECK(answer("likes($a, $b), likes($a, $c), Post($b), $b != $c") == "a,b,c\n2,1,1\n");
    CHECK(answer("Person_likes_Post($a, $b)") == "a,b\n2,1\n");
    std::ofstream(folder.path / "Post_cites_Post.csv") << "a|b\n1|1\n1|2\n";
    check_fails({"query", "--graph", folder.path, "Post"}, "line 3: no Post has the id 2");
    std::ofstream(folder.path / "Post_about_Tag.csv") << "1|1\n";
    check_fails({"query", "--graph", folder.path, "Post"}, "Tag.csv");
    check_fails({"query", "--graph", folder.path / "absent", "Post"}, "can't read the folder");
}
