#include "formats/points/particle_file.hpp"
#include "support/files.hpp"
#include "tools/run_command.hpp"

#include <random>

using namespace test;
using shoal::harness::parse_particles;
using shoal::harness::ParticleFile;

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
        "2\nLattice={0 -5 0 4 0 0 0 0 6} pbc=[T, True, TRUE] Origin=\"-1 -1 -1\"\nAr 1 2 3\nAr -0.5 0 10\n",
        "2\n\"a key\" = [\"]\", \"pbc=F\"] path=\"c:\\\\\" \"Lattice\"=[4,5,6] b=c\\ pbc=F\nAr 1 2 3\nAr -0.5 0 10\n",
        "2\nlattice=fcc, it's a \"title\", cell: 4, 5, 6 at t='0\nAr 1 2 3\nAr -0.5 0 10\n",
        "2\nPROPERTIES=id:I:1:Pos:R:3 lattice = [[4, 0, 0], [3e-16, 5, 0], [0, 0, 6]]\n1 1 2 3\n2 -0.5 0 10\n");
    CAPTURE(text);
    const ParticleFile file = parse_particles(text, "test.xyz");
    const auto& [atoms, box, masses, species] = file.configuration;
    CHECK(box == std::array<double, 3>{4, 5, 6});
    REQUIRE(atoms.size() == 2);
    CHECK(std::array{atoms[0].position.x, atoms[0].position.y, atoms[0].position.z, atoms[1].position.x,
                     atoms[1].position.z} == std::array{1.0, 2.0, 3.0, -0.5, 10.0});
    CHECK(atoms[1].velocity.x == 0);
    CHECK(file.notes.empty());
}

TEST_CASE("velocities and open axes are read") {
    const ParticleFile file = parse_particles(
        "1\n" + lattice + " pbc=\"T F true\" Properties=velo:R:3:mass:R:1:pos:R:3\n1 2 3 9 4 5 6\n", "");
    CHECK(file.configuration.box == std::array<double, 3>{4, 0, 6});
    CHECK(file.configuration.atoms.at(0).velocity.z == 3);
    CHECK(file.configuration.atoms.at(0).position.x == 4);
    CHECK(parse_particles("1\npbc=\"F F F\"\nAr 0 0 0\n", "").configuration.box == std::array<double, 3>{});
}

TEST_CASE("what is left unread is noted") {
    const auto note_on = [](const std::string& text) { return parse_particles(text, "").notes.at(0); };
    CHECK(note_on("1\ncell: 4 5 6\nAr 0 0 0 1 1 1\n").starts_with("the columns after z"));
    CHECK(note_on("1\ncell: 4 5 6\nAr 0 0 0\n1\ncell: 4 5 6\nAr 1 1 1\n").ends_with("another starts on line 4"));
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
        {"1\ncell: 4 -5 6\nAr 0 0 0\n", "2", "must be positive"},
        {"1\ncell: 4 5 6 90 90 120\nAr 0 0 0\n", "2", "skewed"},
        {"1\nLattice=\"4 0 0 0.001 5 0 0 0 6\"\nAr 0 0 0\n", "2", "skewed"},
        {"1\nLattice=\"4 5 6 7\"\nAr 0 0 0\n", "2", "needs 9"},
        {"1\nLattice=\"4 0 0 0 5 0 0 0 6\nAr 0 0 0\n", "2", "no closing"},
        {"1\n" + lattice + ' ' + lattice + "\nAr 0 0 0\n", "2", "twice"},
        {"1\n" + lattice + " pbc=\"T T\"\nAr 0 0 0\n", "2", "pbc"},
        {"1\n" + lattice + " Properties=species:S:1\nAr\n", "2", "no positions"},
        {"1\n" + lattice + " Properties=pos:R:2\n0 0\n", "2", "3 columns"},
        {"1\n" + lattice + " Properties=a:R:18446744073709551615:pos:R:3\n0 0\n", "2", "name:type:columns"},
        {"1\n" + lattice + " Properties=pos:Q:3\n0 0 0\n", "2", "S, I, R or L"},
        {"1\nnote=\"open " + std::string("pbc=F\nAr 0 0 0\n"), "2", "no closing"},
        {"1\npbc=\"T T T\"\nAr 0 0 0\n", "2", "no periodic box"},
        {"2\n1 8.0 7.0 8.0 4.0 0.0 0.0\n1 1 1 1\n2 2.2 1 1\n", "2", "with any tilt"},
        {"1\n" + lattice + " Properties=species:S:1:pos:R:3:momenta:R:3\nAr 0 0 0 1 1 1\n", "2", "no masses"},
        {"1\n" + lattice + " Properties=Z:I:1:pos:R:3\n119 0 0 0\n", "3", "no atomic number"},
        {"2\ncell: 4 5 6\n1 1 0 0 0\n2 1 0 0 1\n", "4", "ambiguous"},
        {"1\ncell: 4 5 6\n0.5 1 0 7\n", "3", "no species"},
        {"2\ncell: 4 5 6\nAr 0 0 0\nAr 0 0\n", "4", "4 columns"},
        {"2\ncell: 4 5 6\nAr 0 0 0\n\nAr 0 1,5 0\n", "5", "column 3 is \"1,5\""},
        {"1\ncell: 4 5 6\nAr 0 nan 0\n", "3", "finite"},
        {"99999999999999\ncell: 4 5 6\nAr 0 0 0\n", "3", "ends after 1 atoms"},
        {"1\ncell: 4 5 6\nAr 0 0 0\nAr 1 1 1\n", "4", "more follows"},
    }));
    const std::string& input = text;
    const std::string place = "test.xyz, line " + line + ':';
    CAPTURE(input);
    CHECK_REFUSED(parse_particles(input, "test.xyz"), place, cause);
}

namespace {

const std::string cube = R"(Lattice="8 0 0 0 8 0 0 0 8" )";

nlohmann::json run_particles(const std::string& text, std::vector<std::string> flags = {"--steps", "0"}) {
    const TemporaryFile file(text);
    flags.insert(flags.begin(), {"run", "particles", "--input", file.path});
    return run_for_json(flags);
}

} // namespace

TEST_CASE("masses and momenta count in the temperature") {
    const auto temperature = [](const std::string& properties, const std::string& first, const std::string& second) {
        return run_particles("2\n" + cube + "Properties=species:S:1:pos:R:3:" + properties + "\nA 1 1 1 " + first +
                             "\nA 5 5 5 " + second)
            .at("temperature")
            .get<double>();
    };
    CHECK(temperature("mass:R:1:vel:R:3", "4 1 0 0", "4 -1 0 0") == Approx(8.0 / 3));
    CHECK(temperature("momenta:R:3", "1 0 0", "-1 0 0") == Approx(2.0 / 3));
    CHECK(temperature("momenta:R:3:masses:R:1", "2 0 0 4", "-2 0 0 1") == Approx(5.0 / 3));
    const std::string both = "1\n" + cube + "Properties=pos:R:3:mass:R:1:velo:R:3:momenta:R:3\n0 0 0 ";
    CHECK(parse_particles(both + "2 1 0 0 2 0 0", "").configuration.atoms.at(0).velocity.x == 1);
    CHECK_REFUSED(parse_particles(both + "2 1 0 0 3 0 0", ""), "momentum of atom 1");
    CHECK_REFUSED(parse_particles(both + "0 1 0 0 0 0 0", ""), "atom 1", "positive");
}

TEST_CASE("atoms of unlike masses move as a plain integrator moves them, across a resume") {
    std::mt19937_64 random(GENERATE(1U, 2U, 3U));
    const auto between = [&](double low, double high) {
        return std::stod(std::to_string(std::uniform_real_distribution(low, high)(random)));
    };
    // On a line, which keeps the oracle short.
    constexpr std::size_t count = 5;
    std::array<double, count> x{};
    std::array<double, count> v{};
    std::array<double, count> mass{};
    std::string text = "5\npbc=\"F F F\" Properties=pos:R:3:masses:R:1:velo:R:3\n";
    for (std::size_t i = 0; i < count; ++i) {
        x[i] = (1.25 * static_cast<double>(i)) + between(0, 0.1);
        v[i] = between(-1, 1);
        mass[i] = between(0.5, 20);
        text += std::to_string(x[i]) + " 0 0 " + std::to_string(mass[i]) + ' ' + std::to_string(v[i]) + " 0 0\n";
    }
    constexpr double dt = 0.005;
    const auto half_kick = [&] {
        for (std::size_t pair = 0; pair < count * count; ++pair) {
            const std::size_t i = pair / count;
            const double d = x[i] - x[pair % count];
            v[i] += d != 0 ? dt / 2 * ((48 / std::pow(d, 13)) - (24 / std::pow(d, 7))) / mass[i] : 0;
        }
    };
    for (int step = 0; step < 100; ++step) {
        half_kick();
        std::ranges::transform(x, v, x.begin(), [](double at, double speed) { return at + (dt * speed); });
        half_kick();
    }
    double kinetic = 0;
    for (std::size_t i = 0; i < count; ++i) {
        kinetic += mass[i] * v[i] * v[i] / 2;
    }

    const Scratch scratch;
    run_particles(text, {"--steps", "40", "--cutoff", "20", "--save", scratch / "saved"});
    const nlohmann::json result = run_for_json(
        {"run", "particles", "--resume", scratch / "saved", "--steps", "60", "--stats", scratch / "stats"});
    CHECK(result.at("temperature").get<double>() == Approx(2 * kinetic / 12).epsilon(1e-9));
    const std::string stats = read_file(scratch / "stats");
    const std::size_t total_energy = stats.rfind(',', stats.rfind(',') - 1) + 1;
    CHECK(std::stod(stats.substr(total_energy)) == Approx(kinetic + result.at("pair_energy").get<double>()));
}

TEST_CASE("a cell that is square but for rounding, and a line with escaped quotes, are read") {
    const std::string text =
        GENERATE_COPY(as<std::string>{}, "2\nLattice=\"8 0 0 -5e-08 8 0 1e-07 0 8\"\nA 1 1 1\nA 1 1 7.8\n",
                      "2\n" + cube + R"(note="from \"md\" with pbc=on" lattice=fcc)" + "\nAr 1 1 1\nAr 2.2 1 1\n");
    const nlohmann::json result = run_particles(text);
    CHECK(result.at("pairs").get<int>() == 1);
    CHECK(result.at("pair_energy").get<double>() == Approx(-0.890965));
}

TEST_CASE("species are written back, after a resume too") {
    const std::string atoms =
        GENERATE(as<std::string>{}, "\nH 1 1 1\nXe 2.2 1 1\n", "Properties=Z:I:1:pos:R:3\n1 1 1 1\n54 2.2 1 1\n");
    const Scratch scratch;
    run_particles("2\n" + cube + atoms, {"--steps", "0", "--save", scratch / "saved"});
    run_for_json({"run", "particles", "--resume", scratch / "saved", "--steps", "0", "--trajectory", scratch / "out"});
    CHECK(parse_particles(read_file(scratch / "out"), "").configuration.species == std::vector<std::string>{"H", "Xe"});
}

TEST_CASE("coincident atoms are refused before any step, and nothing is saved") {
    const std::string third = GENERATE(as<std::string>{}, "0.1 0 0", "8.1 0 -8");
    const TemporaryFile file("3\n" + cube + "\nAr 0.1 0 0\nAr 3 3 3\nAr " + third);
    const Scratch scratch;
    check_fails({"run", "particles", "--input", file.path, "--steps", "10", "--save", scratch / "saved"},
                "atoms 1 and 3");
    CHECK_FALSE(std::filesystem::exists(scratch / "saved"));
}
