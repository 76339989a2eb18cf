#include "query/harbour.hpp"

#include <random>

namespace harbour {

namespace other {
struct Ship {};
} // namespace other

TEST_CASE_METHOD(Harbour, "text is read as flecs users write it") {
    CHECK(count("Ship, (DockedTo, $p), Planet($p), !Hostile($p)") == 2);
    CHECK(count("[in] Ship($this), // a comment\n [none] !(DockedTo, _)") == 1);
    CHECK(count("Planet($p), DockedTo(*, $p), DockedTo(*, $p)") == 5);
    CHECK(count("Planet($p), DockedTo(_, $p)") == 2);
    CHECK(count("Ship, ?Fuel, ?(DockedTo, $p)") == 4);
    CHECK(count("harbour.Ship || harbour::Hostile || \"harbour::Fuel\"") == 5);
    CHECK(count("Planet($p), !{ DockedTo($s, $p), !Fuel($s) }") == 1);
    CHECK(count("Fuel($s).litres == 0.1") == 1);
    CHECK(count("2e1 <= Gold($s).coins, DockedTo($s, $p).fee > -3") == 2);
}

TEST_CASE_METHOD(Harbour, "a source that only a negated term names is handled or refused") {
    CHECK(count("Ship($s), !DockedTo($s, $p)") == 1);
    CHECK(count("Ship($s), !{ Hostile($p) }") == 0);
    CHECK_REFUSED(count("Ship($s), !Hostile($p)"), "$p", "negated");
    CHECK_REFUSED(count("Ship($s), !DockedTo($s, $p), !Hostile($p)"), "$p", "one negated group");
    CHECK_REFUSED(count("Ship($s), $s != $t"), "$t");
    CHECK_REFUSED(count("Ship($s), ?DockedTo($s, $p), ?Fuel($p)"), "$p", "optional");
    CHECK_REFUSED(count("Ship($s) || Planet($s) || Fuel($t)"), "$s", "every alternative");
    CHECK_REFUSED(count("Ship($s) || Planet($p)"), "would be empty");
    CHECK_REFUSED(count("DockedTo*($a, $b)"), "$a", "one of its ends");
    CHECK_REFUSED(QueryTerms::parse("Ship($s), !DockedTo($s, $p)", world).query().select<Entity>("p"), "no part of");
}

TEST_CASE_METHOD(Harbour, "an error in the text shows its column and its cause") {
    CHECK_REFUSED(count("Ship($s) Planet($p)"), "column 10", "`,`", "\n    Ship($s) Planet($p)\n             ^");
    CHECK_REFUSED(count("Ship($s),\n  DockedTo($s $p)"), "line 2, column 15", "`,` or `)`");
    CHECK_REFUSED(count("Ship($s), "), "column 11", "the text ends");
    CHECK_REFUSED(count(""), "column 1", "a term");
    CHECK_REFUSED(count("Ship($s), dokedto($s, $p)"), "column 11", "dokedto", "nearest is DockedTo");
    CHECK_REFUSED(count("(DockedTo, Mars)"), "column 12", "a variable");
    CHECK_REFUSED(count("DockedTo($s)"), "is a relation");
    CHECK_REFUSED(count("Ship($s, $p)"), "is a component");
    CHECK_REFUSED(count("Gold($s).coin > 1"), "column 10", "it has coins");
    CHECK_REFUSED(count("Gold($s).coins > 1x"), "column 18", "a number");
    CHECK_REFUSED(count("Gold($s).coins"), "a comparison");
    CHECK_REFUSED(count("Ship($s), $s == 3"), "column 11", "entity");
    CHECK_REFUSED(count("?Ship || Planet"), "always matches");
    CHECK_REFUSED(count("Ship(_)"), "`_`");
    CHECK_REFUSED(count("Gold($this|up)"), "ChildOf+");
    world.spawn(other::Ship{});
    CHECK_REFUSED(count("Ship"), "harbour::Ship", "harbour::other::Ship");
    CHECK(count("other::Ship") == 1);
}

TEST_CASE_METHOD(Harbour, "text past the limits is refused") {
    const auto nested = [](std::size_t depth) {
        std::string text = "Ship($s), ";
        for (std::size_t level = 0; level < depth; ++level) {
            text += "!{";
        }
        return text.append("Fuel($s)").append(depth, '}');
    };
    CHECK(count(nested(8)) == 2);
    CHECK_REFUSED(count(nested(9)), "8 deep");
    CHECK_REFUSED(count(std::string(10'000, '{')), "8 deep");
    CHECK_REFUSED(count(std::string(10'000, '!')), "8 deep");
    CHECK(count(std::string(16'380, ' ').append("Ship")) == 4);
    CHECK_REFUSED(count(std::string(16'381, ' ').append("Ship")), "16384");
}

TEST_CASE_METHOD(Harbour, "any text gives an error, or as many tuples as it counts") {
    const std::array<std::string_view, 22> words{"Ship($a)",
                                                 "Gold($b)",
                                                 "DockedTo($a, $b)",
                                                 "DockedTo*($b, $c)",
                                                 "DockedTo+($c, $a)",
                                                 "(DockedTo, *)",
                                                 "$a == $c",
                                                 "$b != $c",
                                                 ", ",
                                                 ", ",
                                                 ", ",
                                                 ", ",
                                                 " || ",
                                                 " || ",
                                                 "!",
                                                 "?",
                                                 "!{",
                                                 "?{",
                                                 "}",
                                                 ".coins > 20",
                                                 "\xC3(",
                                                 "\""};
    std::mt19937 random(1);
    std::size_t answered = 0;
    for (int round = 0; round < 4000; ++round) {
        std::string text;
        for (std::size_t count = 1 + (random() % 4); count != 0; --count) {
            text.append(random() % 3 == 0 ? words[14 + (random() % 8)] : "").append(words[random() % 8]);
            text.append(random() % 6 == 0 ? words[18 + (random() % 2)] : "")
                .append(count > 1 ? words[8 + (random() % 6)] : "");
        }
        INFO(text);
        try {
            const Matches<> matches = QueryTerms::parse(text, world).query().on(world);
            REQUIRE(matches.sum([](std::span<const Entity>) { return std::uint64_t{1}; }) == matches.count());
            ++answered;
        } catch (const Error& error) {
            REQUIRE(std::string_view(error.what()).find("query") != std::string_view::npos);
        }
    }
    CHECK(answered > 500);
}

} // namespace harbour
