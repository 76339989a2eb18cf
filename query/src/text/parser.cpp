// Recursive descent, by the grammar in the manual's page on queries.

#include "parser.hpp"
#include "lexer.hpp"
#include "planning/comparison.hpp"

#include <shoal/kernel/error.hpp>

#include <charconv>

namespace shoal::detail {
namespace {

template <class Number>
    requires std::is_arithmetic_v<Number>
std::optional<long double> whole_text_as(std::string_view text) {
    Number value{};
    const char* const first = text.data();
    const auto [end, error] = std::from_chars(first, first + text.size(), value);
    return error == std::errc{} && end == first + text.size() ? std::optional<long double>(value) : std::nullopt;
}

void append(Terms& terms, const Terms& more) { terms.insert(terms.end(), more.begin(), more.end()); }

class Parser {
public:
    Parser(std::string_view text, const QueryNames& names) : lexer_(text), names_(names) {}

    Terms query() {
        Terms all = terms();
        if (lexer_.peek().kind != TokenKind::end) {
            lexer_.fail_expecting("`,` between terms");
        }
        return all;
    }

private:
    Terms terms() {
        Terms all;
        do {
            append(all, alternatives());
        } while (lexer_.accept(","));
        return all;
    }

    Terms alternatives() {
        const std::size_t start = lexer_.peek().offset;
        std::vector<Terms> branches;
        do {
            if (!branches.empty() && lexer_.is_at("?")) {
                lexer_.fail(lexer_.peek().offset, "an optional alternative always matches: write ?{ A || B }");
            }
            const bool is_optional = lexer_.is_at("?");
            branches.push_back(term());
            if (is_optional && lexer_.is_at("||")) {
                lexer_.fail(start, "an optional alternative always matches: write ?{ A || B }");
            }
        } while (lexer_.accept("||"));
        return branches.size() == 1 ? branches.front() : grouped(TermKind::any, std::move(branches), start);
    }

    Terms term() {
        skip_access_note();
        const std::size_t start = lexer_.peek().offset;
        if (!lexer_.is_at("!") && !lexer_.is_at("?") && !lexer_.is_at("{")) {
            return plain_term();
        }
        // `!{` is one level of groups but two of recursion, hence the factor.
        if (++depth_ > 2 * most_nesting) {
            lexer_.fail(start, "groups nest more than " + std::to_string(most_nesting) + " deep: flatten them");
        }
        const std::string_view sign = lexer_.take().text;
        const bool is_braced = lexer_.is_at("{");
        Terms inner = sign == "{" ? terms() : term();
        --depth_;
        if (sign == "{") {
            lexer_.expect("}");
            return inner;
        }
        if (sign == "!" && !is_braced && inner.size() == 1 && inner.front().kind == TermKind::has) {
            inner.front().kind = TermKind::lacks;
            return inner;
        }
        return grouped(sign == "!" ? TermKind::none : TermKind::optional, {std::move(inner)}, start);
    }

    /// flecs marks a term as [in] or [out]. Here, what is selected says that.
    void skip_access_note() {
        if (lexer_.accept("[")) {
            constexpr std::array<std::string_view, 5> notes{"in", "out", "inout", "none", "filter"};
            if (std::ranges::count(notes, lexer_.peek().text) == 0) {
                lexer_.fail_expecting("in, out, inout, none or filter");
            }
            lexer_.take();
            lexer_.expect("]");
        }
    }

    Terms plain_term() {
        const std::size_t start = lexer_.peek().offset;
        Terms implied;
        std::optional<Operand> left = operand(implied, "a term");
        if (!left) {
            return implied;
        }
        constexpr std::array<std::pair<std::string_view, unsigned>, 6> comparisons{
            {{"==", Outcomes::equal},
             {"!=", Outcomes::not_equal},
             {"<", Outcomes::less},
             {"<=", Outcomes::less | Outcomes::equal},
             {">", Outcomes::greater},
             {">=", Outcomes::greater | Outcomes::equal}}};
        for (const auto& [symbol, outcomes] : comparisons) {
            if (lexer_.accept(symbol)) {
                const std::optional<Operand> right = operand(implied, "a variable, a field or a number");
                if (!right) {
                    lexer_.fail_expecting("`.` and a field");
                }
                implied.push_back(at(start, [&, &sign = symbol, passing = outcomes] {
                    return comparison_term(*left, sign, passing, *right);
                }));
                return implied;
            }
        }
        lexer_.fail_expecting(lexer_.is_at(".") ? "a comparison (a field is written as in Type($a).field)"
                                                : "a comparison such as `==` or `<`");
    }

    /// Returns nothing if what it read is a whole term, such as `Ship($s)`, and no operand of a comparison.
    std::optional<Operand> operand(Terms& implied, const char* wanted) {
        const Token first = lexer_.peek();
        const std::string text(first.text);
        if (first.kind == TokenKind::variable) {
            return Operand{{source()}, {}, 0, 0, '$' + text};
        }
        if (first.kind == TokenKind::number) {
            return Operand{{}, {}, 0, number(), text};
        }
        if (first.kind == TokenKind::name && (text == "true" || text == "false")) {
            lexer_.take();
            return Operand{{}, {}, 0, text == "true" ? 1.0L : 0.0L, text};
        }
        if (first.kind != TokenKind::name && !lexer_.is_at("(")) {
            lexer_.fail_expecting(wanted);
        }
        append(implied, lexer_.accept("(") ? pair() : call());
        return lexer_.is_at(".") ? std::optional(field_of(implied.back())) : std::nullopt;
    }

    Operand field_of(const Term& term) {
        const bool is_wild =
            std::ranges::any_of(term.sources, [](const auto& name) { return name == "_" || name == "*"; });
        if ((term.kind != TermKind::has && term.kind != TermKind::link) || is_wild) {
            lexer_.fail(lexer_.peek().offset, "only a variable's component, or a link between two, has fields");
        }
        lexer_.take();
        const std::size_t start = lexer_.peek().offset;
        const std::string name = field_path();
        const ComponentType& type = term.types.front();
        if (type.detail_info().fields.empty()) {
            lexer_.fail(start, type.name() + " has no named fields: give it SHOAL_FIELDS, or test it with `where`");
        }
        return {term.sources, type, at(start, [&] { return field_index(type.detail_info(), name); }), 0,
                type.name() + '.' + name};
    }

    /// A field's name, which may lead through members and arrays, as in `legs[2].foot.x`.
    std::string field_path() {
        std::string path;
        do {
            if (lexer_.peek().kind != TokenKind::name) {
                lexer_.fail_expecting("a field's name");
            }
            path.append(path.empty() ? "" : ".").append(lexer_.take().text);
            while (lexer_.accept("[")) {
                if (lexer_.peek().kind != TokenKind::number) {
                    lexer_.fail_expecting("an element's index");
                }
                path.append("[").append(lexer_.take().text).append("]");
                lexer_.expect("]");
            }
        } while (lexer_.accept("."));
        return path;
    }

    /// `(Relation, target)`, after its bracket.
    Terms pair() {
        const Token name = take_name();
        const TermKind kind = link_kind();
        if (!lexer_.accept(",")) {
            lexer_.fail_expecting("`,` as in (Relation, $target); groups go in braces");
        }
        const std::string target = source();
        lexer_.expect(")");
        return {typed_term(kind, name, {"this", target})};
    }

    Terms call() {
        const Token name = lexer_.take();
        if ((name.text == "Added" || name.text == "Changed") && lexer_.accept("<")) {
            const Token type = take_name();
            lexer_.expect(">");
            return {typed_term(name.text == "Added" ? TermKind::added : TermKind::changed, type, {lone_source()})};
        }
        if (name.text == "OnOrOff" || name.text == "Pinned") {
            return {{name.text == "Pinned" ? TermKind::pinned : TermKind::on_or_off, {lone_source()}}};
        }
        const std::shared_ptr<const Nearness> nearness = find(name).nearness;
        const TermKind kind = nearness ? TermKind::near : link_kind();
        if (kind == TermKind::link && !lexer_.is_at("(")) {
            return {typed_term(TermKind::has, name, {"this"})};
        }
        lexer_.expect("(");
        const std::string first = source();
        if (kind == TermKind::link && lexer_.accept(")")) {
            return {typed_term(TermKind::has, name, {first})};
        }
        if (!lexer_.accept(",")) {
            lexer_.fail_expecting(kind == TermKind::link ? "`,` or `)`" : "`,`");
        }
        const std::string second = source();
        Terms called = nearness ? near(nearness, first, second) : Terms{typed_term(kind, name, {first, second})};
        lexer_.expect(")");
        return called;
    }

    Terms near(const std::shared_ptr<const Nearness>& nearness, const std::string& centre, const std::string& member) {
        if (!lexer_.accept(",")) {
            lexer_.fail_expecting("`,` and a radius");
        }
        const std::size_t start = lexer_.peek().offset;
        const auto radius = static_cast<double>(number());
        return at(start, [&] { return near_terms(nearness, centre, member, radius); });
    }

    TermKind link_kind() {
        if (lexer_.accept("+")) {
            return TermKind::path;
        }
        return lexer_.accept("*") ? TermKind::path_or_same : TermKind::link;
    }

    Term typed_term(TermKind kind, const Token& name, SourceNames sources) {
        const QueryName& found = find(name);
        const std::string text(name.text);
        if (found.nearness) {
            lexer_.fail(name.offset, text + " is a spatial index: write " + text + "($centre, $member, radius)");
        }
        if (sources.size() == 1 && found.use == KnownUse::relation) {
            lexer_.fail(name.offset, text + " is a relation, so it has two ends: write " + text + "($a, $b)");
        }
        if (sources.size() == 2 && found.use == KnownUse::component) {
            lexer_.fail(name.offset, text + " is a component, so it has one source: write " + text + "($a)");
        }
        return {kind, std::move(sources), {found.type}};
    }

    std::string lone_source() {
        if (!lexer_.accept("(")) {
            return "this";
        }
        std::string name = source();
        lexer_.expect(")");
        return name;
    }

    std::string source() {
        const Token token = lexer_.peek();
        const bool is_any = token.kind == TokenKind::name && token.text == "_";
        if (token.kind != TokenKind::variable && !is_any && !lexer_.is_at("*")) {
            lexer_.fail_expecting("a variable such as $a");
        }
        lexer_.take();
        if (lexer_.is_at("|")) {
            lexer_.fail(lexer_.peek().offset,
                        "write a traversal as a term of its own, such as ChildOf+($a, $ancestor)");
        }
        return std::string(token.text);
    }

    Token take_name() {
        if (lexer_.peek().kind != TokenKind::name) {
            lexer_.fail_expecting("a type's name");
        }
        return lexer_.take();
    }

    long double number() {
        const std::string_view text = lexer_.peek().text;
        for (const auto value :
             {whole_text_as<std::uint64_t>(text), whole_text_as<std::int64_t>(text), whole_text_as<double>(text)}) {
            if (value && lexer_.peek().kind == TokenKind::number) {
                lexer_.take();
                return *value;
            }
        }
        lexer_.fail_expecting("a number");
    }

    const QueryName& find(const Token& name) {
        return *at(name.offset, [&] { return &names_.detail_find(name.text); });
    }

    Terms grouped(TermKind kind, std::vector<Terms> groups, std::size_t offset) {
        return {at(offset, [&] { return group_term(kind, std::move(groups)); })};
    }

    /// Adds the column to an error.
    template <std::invocable Make>
    std::invoke_result_t<Make> at(std::size_t offset, const Make& make) {
        try {
            return make();
        } catch (const Error& error) {
            lexer_.fail(offset, error.what());
        }
    }

    Lexer lexer_;
    const QueryNames& names_;
    std::size_t depth_ = 0;
};

} // namespace

Terms parse_terms(std::string_view text, const QueryNames& names) { return Parser(text, names).query(); }

} // namespace shoal::detail
