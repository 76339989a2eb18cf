#include "readers/xyz.hpp"
#include "support/catch.hpp"

using shoal::command::parse_xyz;
using shoal::command::XyzFile;

namespace {

const std::string lattice = R"(Lattice="4 0 0 0 5 0 0 0 6")";

} // namespace

TEST_CASE("one configuration reads the same however it is spelled") {
    const std::string text = GENERATE_COPY(
        as<std::string>{}, "2\ncell: 4 5 6\nAr 1 2 3\nAr -0.5 0 1e1\n",
        "\n  2 \r\n a title, CELL: 4.0 5.0 6.0 90 90 90\r\n\tAr\t+1\t2\t3\r\n\r\nAr -.5 0 1.0D+01",
        "2\r" + lattice + "\rAr 1 2 3\rAr -0.5 0 10\r\r",
        "2\nnote=\"cell: 1 1 1\" " + lattice +
            " Properties=pos:R:3:species:S:1 pbc=\"T T T\"\n1 2 3 Ar\n-0.5 0 10 Ar\n",
        "2\nPROPERTIES=id:I:1:Pos:R:3 lattice = [[4, 0, 0], [3e-16, 5, 0], [0, 0, 6]]\n1 1 2 3\n2 -0.5 0 10\n");
    CAPTURE(text);
    const XyzFile file = parse_xyz(text, "test.xyz");
    const auto& [atoms, box] = file.configuration;
    CHECK(box == std::array<double, 3>{4, 5, 6});
    REQUIRE(atoms.size() == 2);
    CHECK(std::array{atoms[0].position.x, atoms[0].position.y, atoms[0].position.z, atoms[1].position.x,
                     atoms[1].position.z} == std::array{1.0, 2.0, 3.0, -0.5, 10.0});
    CHECK(atoms[1].velocity.x == 0);
    CHECK(file.notes.empty());
}

TEST_CASE("velocities and open axes are read") {
    const XyzFile file =
        parse_xyz("1\n" + lattice + " pbc=\"T F true\" Properties=velo:R:3:mass:R:1:pos:R:3\n1 2 3 9 4 5 6\n", "");
    CHECK(file.configuration.box == std::array<double, 3>{4, 0, 6});
    CHECK(file.configuration.atoms.at(0).velocity.z == 3);
    CHECK(file.configuration.atoms.at(0).position.x == 4);
    CHECK(parse_xyz("1\npbc=\"F F F\"\nAr 0 0 0\n", "").configuration.box == std::array<double, 3>{});
}

TEST_CASE("what is left unread is noted") {
    const auto note_on = [](const std::string& text) { return parse_xyz(text, "").notes.at(0); };
    CHECK(note_on("1\ncell: 4 5 6\nAr 0 0 0 1 1 1\n").starts_with("the columns after z"));
    CHECK(note_on("1\ncell: 4 5 6\nAr 0 0 0\n1\ncell: 4 5 6\nAr 1 1 1\n").ends_with("another starts on line 4"));
    CHECK(note_on("1\n" + lattice + " Properties=pos:R:3:momenta:R:3\n0 0 0 1 1 1\n").starts_with("momenta"));
}

TEST_CASE("a bad file is refused with its line and the cause") {
    const auto [text, line, cause] = GENERATE_COPY(table<std::string, std::string, std::string>({
        {"", "1", "empty"},
        {"two\n", "1", "number of atoms"},
        {"-2\n", "1", "number of atoms"},
        {"0\ncell: 4 5 6\n", "1", "at least 1"},
        {"1\n", "1", "ends after"},
        {"1\njust a title\nAr 0 0 0\n", "2", "no periodic box"},
        {"1\ncell: 4 5\nAr 0 0 0\n", "2", "3 sides"},
        {"1\ncell: 4 -5 6\nAr 0 0 0\n", "2", "along y must be positive"},
        {"1\ncell: 4 5 6 90 90 120\nAr 0 0 0\n", "2", "skewed"},
        {"1\nLattice=\"4 0 0 0.001 5 0 0 0 6\"\nAr 0 0 0\n", "2", "skewed"},
        {"1\nLattice=\"4 5 6\"\nAr 0 0 0\n", "2", "needs 9"},
        {"1\nLattice=\"4 0 0 0 5 0 0 0 6\nAr 0 0 0\n", "2", "no closing"},
        {"1\n" + lattice + ' ' + lattice + "\nAr 0 0 0\n", "2", "twice"},
        {"1\n" + lattice + " pbc=\"T T\"\nAr 0 0 0\n", "2", "pbc"},
        {"1\n" + lattice + " Properties=species:S:1\nAr\n", "2", "no positions"},
        {"1\n" + lattice + " Properties=pos:R:2\n0 0\n", "2", "3 columns"},
        {"1\n" + lattice + " Properties=a:R:18446744073709551615:pos:R:3\n0 0\n", "2", "name:type:columns"},
        {"2\ncell: 4 5 6\nAr 0 0 0\nAr 0 0\n", "4", "4 columns"},
        {"2\ncell: 4 5 6\nAr 0 0 0\n\nAr 0 1,5 0\n", "5", "column 3 is \"1,5\""},
        {"1\ncell: 4 5 6\nAr 0 nan 0\n", "3", "finite"},
        {"99999999999999\ncell: 4 5 6\nAr 0 0 0\n", "3", "ends after 1 atoms"},
        {"1\ncell: 4 5 6\nAr 0 0 0\nAr 1 1 1\n", "4", "more follows"},
    }));
    const std::string& input = text;
    const std::string place = "test.xyz, line " + line + ':';
    CAPTURE(input);
    CHECK_REFUSED(parse_xyz(input, "test.xyz"), place, cause);
}
