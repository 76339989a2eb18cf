#include "tools/run_command.hpp"

#include <fmt/format.h>

#include <random>
#include <set>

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

CommandResult query_edges(const std::string& text, std::vector<std::string> arguments) {
    const TemporaryFile file(text, ".txt");
    arguments.insert(arguments.begin(), {"query", "--edges", "E=" + file.path});
    return run_command(arguments);
}

/// The lines of the answer, without its header.
std::multiset<std::string> edges_in(const std::string& text, std::vector<std::string> flags = {}) {
    flags.emplace_back("E($a, $b)");
    const CommandResult result = query_edges(text, flags);
    CAPTURE(text, result.errors);
    REQUIRE(result.status == 0);
    std::istringstream lines(result.out.substr(result.out.find('\n') + 1));
    std::multiset<std::string> edges;
    for (std::string line; std::getline(lines, line);) {
        edges.insert(line);
    }
    return edges;
}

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
    const std::string banner = "%%MatrixMarket matrix coordinate pattern general\n";
    const auto [text, cause] = GENERATE_COPY(table<std::string, std::string>({
        {"1 2\n3\n", "line 2: field 2"},
        {"u v\n1 2\n\n3 x\n", "line 4"},
        {"x 2\n1 2\n", "line 1"},
        {"1 -2\n", "line 1"},
        {"1.000;2\n", "line 1"},
        {"1.23457E+11,2\n", "line 1"},
        {"1 2\n3 4 5\n", "line 2: this row has 3"},
        {"u,v\nn/a,none\n1,2\n", "line 2"},
        {"u,v\n#REF!,2\n", "line 2"},
        {"from,to\n1,2\n2,3\nTotal,5\n", "line 4: \"Total\" stands in a column of numbers"},
        {"from,to\nash,NA\n", "--names"},
        {"from,to\n#ash,#elm\n", "could start a comment"},
        {"from,to\nAndr\xE9,Andr\xE8\n", "UTF-8"},
        {"#ash #elm\n#elm #oak\n", "could start a comment"},
        {"#ash,elm\nelm,oak\noak,fir\n", "line 1: \"#ash\" could start a comment"},
        {"from to\n1 5 6\n2 6 7\n", "more fields than the header"},
        {"parent,child\nash,elm\n", "line 1: this could be a header"},
        {"5 3\n0 1\n1 2\n0 4\n", "line 1: this could be the counts"},
        {"4 4 2\n1 2 0.5\n2 3 0.5\n", "line 1: this could be the counts"},
        {banner + "4 4 3\n1 2\n2 3\n", "promises 3 entries and has 2"},
        {banner + "4 4 1\n0 2\n", "line 3: \"0\" is no whole number from 1 to 4"},
        {banner + "4 2 1\n1 3\n", "from 1 to 2"},
        {banner + "4 4 1\n1 2 3\n", "calls for 2 numbers"},
        {banner + "1 2\n", "size line"},
        {banner + "99999999999 99999999999 1\n1 2\n", "at most 1000000"},
        {"%%MatrixMarket matrix array real general\n1 1\n5\n", "coordinate"},
        {"%%MatrixMarket-matrix coordinate real symmetric\n2 2 1\n2 1 5\n", "line 1"},
        {"% asym unweighted\n% 3 2 2\n1 2\n", "promises 3"},
        {"% sym dynamic\n1 2 -1 7\n", "removals"},
    }));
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
    std::ofstream(folder.path / "Person_wrote_Post.csv") << "Post.id|Person.id\n1|2\n";
    CHECK(answer("wrote($a, $b)") == "a,b\n2,1\n");
    std::ofstream(folder.path / "Post_cites_Post.csv") << "a|b\n1|1\n1|2\n";
    check_fails({"query", "--graph", folder.path, "Post"}, "line 3: no Post has the id 2");
    std::ofstream(folder.path / "Post_about_Tag.csv") << "1|1\n";
    check_fails({"query", "--graph", folder.path, "Post"}, "Tag.csv");
    check_fails({"query", "--graph", folder.path / "absent", "Post"}, "can't read the folder");
}

TEST_CASE("edge lists that people bring have the right edges") {
    using Edges = std::multiset<std::string>;
    const std::string banner = "%%MatrixMarket matrix coordinate ";
    CHECK(edges_in(banner + "real general\n4 4 2\n1 2 0.5\n2 3 0.5\n") == Edges{"1,2", "2,3"});
    CHECK(edges_in(banner + "pattern general\n4 4 2\n1 2\n2 3\n") == Edges{"1,2", "2,3"});
    CHECK(edges_in(banner + "real symmetric\n4 4 2\n2 1 0.5\n3 2 0.5\n") == Edges{"1,2", "2,1", "2,3", "3,2"});
    CHECK(edges_in("% sym positive\n% 1 2 2\n1 2 5 946684800\n") == Edges{"1,2", "2,1"});
    CHECK(edges_in("# Undirected graph: g.txt\n# Nodes: 2 Edges: 1\n0\t1\n") == Edges{"0,1", "1,0"});
    CHECK(edges_in("# Directed graph: g.txt\n#FromNodeId\tToNodeId\n0\t1\n#1\t2\n") == Edges{"0,1"});
    CHECK(edges_in(",0,1\n0,7,8\n1,8,9\n") == Edges{"7,8", "8,9"});
    CHECK(edges_in("\"from\",\"to\"\n1e+05,2\n100000,3\n") == Edges{"100000,2", "100000,3"});
    CHECK(edges_in("\t0\t1\n0\t7\t8\n1\t8\t9\n") == Edges{"7,8", "8,9"});
    CHECK(edges_in("#node1 node2\nash elm {\"w\": 1}\nelm oak {}\n") == Edges{"ash,elm", "elm,oak"});
    CHECK(edges_in("source target\n5 2\n0 1\n1 2\n") == Edges{"5,2", "0,1", "1,2"});
}

TEST_CASE("ids may be names, which are printed as CSV that a spreadsheet won't run") {
    using Edges = std::multiset<std::string>;
    const std::string text = GENERATE("source,target\nash,birch\nbirch,cedar\n", "ash birch\nbirch cedar\n",
                                      "parent\tchild\tyears\nash\tbirch\t3\nbirch\tcedar\t4\n",
                                      "\"\",\"V1\",\"V2\"\n\"1\",\"ash\",\"birch\"\n\"2\",\"birch\",\"cedar\"\n");
    CHECK(edges_in(text) == Edges{"ash,birch", "birch,cedar"});
    CHECK(query_edges(text, {"Node($a).id == 0"}).status != 0);
    CHECK(edges_in("from;to\nLee, Ann;\"the \"\"Kid\"\"\"\n=1+1;@x\n") ==
          Edges{R"("Lee, Ann","the ""Kid""")", "'=1+1,'@x"});
    CHECK(edges_in("from,to\n007,7\nNA,0704.0001\n#a,b\n", {"--names"}) == Edges{"007,7", "NA,0704.0001", "\"#a\",b"});
}

TEST_CASE("each side of a bipartite graph has its own numbers") {
    const std::string text =
        GENERATE("% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n", "% bip unweighted\n1 1\n1 2\n2 1\n");
    CHECK(query_edges(text, {"--count", "Node($a)"}).out == "4\n");
    CHECK(query_edges(text, {"--count", "E($a, $b), E($b, $c)"}).out == "0\n");
    CHECK(query_edges(text, {"E($a, $b), Node($b).side == 1, Node($b).id == 2"}).out == "a,b\n1,2\n");
}

TEST_CASE("a random Matrix Market file gives the matrix that was written") {
    std::mt19937 random(GENERATE(range(0U, 20U)));
    const std::array<std::pair<const char*, const char*>, 4> fields{
        {{"pattern", ""}, {"integer", " 7"}, {"real", " -1.5e0"}, {"complex", " 1 2"}}};
    const auto [field, value] = fields[random() % 4];
    const std::string symmetry =
        std::array{"general", "general", "symmetric", "skew-symmetric", "hermitian"}[random() % 5];
    const std::size_t rows = 2 + (random() % 6);
    const std::size_t columns = symmetry == "general" ? 2 + (random() % 6) : rows;
    std::multiset<std::string> expected;
    std::string entries;
    for (std::size_t cell = 0; cell < rows * columns; ++cell) {
        const std::size_t row = 1 + (cell / columns);
        const std::size_t column = 1 + (cell % columns);
        if (random() % 3 == 0 && (symmetry == "general" || column < row)) {
            entries += fmt::format("{} {}{}\n", row, column, value);
            expected.insert(fmt::format("{},{}", row, column));
            if (symmetry != "general") {
                expected.insert(fmt::format("{},{}", column, row));
            }
        }
    }
    const std::string text = fmt::format("%%MatrixMarket matrix coordinate {} {}\n%\n{} {} {}\n{}", field, symmetry,
                                         rows, columns, std::ranges::count(entries, '\n'), entries);
    CHECK(edges_in(text) == expected);
    CHECK(query_edges(text, {"--count", "Node($a)"}).out ==
          fmt::format("{}\n", rows == columns ? rows : rows + columns));
}
