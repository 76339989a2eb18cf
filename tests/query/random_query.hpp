#pragma once

// Random queries, each as text and as SQL over the tables of `TwinWorlds`.

#include "query/twin_worlds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace twins {

class RandomQuery {
public:
    /// A small world can afford sources that no link connects.
    RandomQuery(std::uint32_t seed, bool is_small) : dice_(seed), is_small_(is_small) {
        std::string where = "1";
        for (std::size_t count = 1 + dice_.below(3) + (is_small ? dice_.below(2) : 1);
             sources.size() < std::min<std::size_t>(count, is_small ? 4 : 3);) {
            const std::string name = fresh_name();
            const Part part =
                sources.empty() || (is_small && dice_.below(8) == 0) ? start(name) : step(dice_.among(sources), name);
            terms_.push_back(part.text);
            sql += fmt::format("{} alive {}", sources.empty() ? "" : " CROSS JOIN", name);
            where += " AND " + among(name, part.sql);
            sources.push_back(name);
        }
        required = sources.size();
        for (std::size_t count = dice_.below(4); count != 0; --count) {
            const Part part = condition(sources, 0);
            terms_.push_back(part.text);
            where += " AND " + part.sql;
        }
        for (std::size_t count = dice_.below(is_small ? 4 : 3); count >= 2; --count) {
            terms_.push_back(
                optional({sources.begin(), sources.begin() + static_cast<std::ptrdiff_t>(required)}, is_small));
        }
        sql = fmt::format("SELECT {}.id FROM {} WHERE {}", fmt::join(sources, ".id, "), sql, where);
    }

    std::string shuffled_text() {
        std::ranges::shuffle(terms_, dice_.engine());
        return fmt::format("{}", fmt::join(terms_, ", "));
    }

    /// The optional ones come last.
    std::vector<std::string> sources;
    std::size_t required = 0;
    std::string sql;

private:
    using Names = std::vector<std::string>;

    struct Part {
        std::string text;
        std::string sql;
    };

    /// In no order, since sources are numbered by name.
    std::string fresh_name() { return fmt::format("{}_{}", static_cast<char>('a' + dice_.below(26)), name_count_++); }
    static std::string among(const std::string& name, const std::string& values) {
        return fmt::format("{0}.id IN ({1}) AND {0}.id NOT IN SwitchedOff", name, values);
    }

    /// Its SQL lists the values of `name`.
    Part start(const std::string& name, bool may_fork = true) {
        const char* type = dice_.among(std::array{"A", "B", "S", "V"});
        const char* relation = dice_.among(std::array{"R", "X", "P"});
        switch (dice_.below(may_fork ? 6 : 5)) {
        case 0:
            return {fmt::format("{}(${}, _)", relation, name), fmt::format("SELECT s FROM {}", relation)};
        case 1:
            return {fmt::format("{}(_, ${})", relation, name), fmt::format("SELECT t FROM {}", relation)};
        case 2:
            return {fmt::format("Changed<V>(${})", name), "SELECT id FROM changed"};
        case 5:
            return either(start(name, false), start(name, false), " UNION ");
        default:
            return {fmt::format("{}(${})", type, name), fmt::format("SELECT id FROM {}", type)};
        }
    }

    Part link(const std::string& from, const std::string& to, const std::string& relation, const std::string& table) {
        const bool is_forward = dice_.below(2) == 0;
        return {fmt::format("{}(${}, ${})", relation, is_forward ? from : to, is_forward ? to : from),
                fmt::format("SELECT {} FROM {} WHERE {} = {}.id", is_forward ? 't' : 's', table, is_forward ? 's' : 't',
                            from)};
    }

    /// Its SQL lists the values of `to`, given `from`.
    Part step(const std::string& from, const std::string& to, int depth = 0) {
        const std::string rare = dice_.below(2) == 0 ? "X" : "P";
        switch (dice_.below(depth < 2 ? 13 : 10)) {
        case 0:
        case 1:
            return link(from, to, rare, rare);
        case 2:
            return link(from, to, rare + '+', rare + "_path");
        case 3: {
            const Part path = link(from, to, rare + '*', rare + "_path");
            return {path.text, fmt::format("{} UNION SELECT {}.id", path.sql, from)};
        }
        case 4:
            return {fmt::format("${} == ${}", to, from), fmt::format("SELECT {}.id", from)};
        case 5:
            return {fmt::format("Near(${}, ${}, 2)", from, to),
                    fmt::format("SELECT t FROM near WHERE s = {}.id", from)};
        case 10:
        case 11:
            return either(step(from, to, depth + 1), two_steps(from, to, depth + 1), " UNION ");
        case 12:
            return either(step(from, to, depth + 1), step(from, to, depth + 1), " UNION ");
        default:
            return link(from, to, "R", "R");
        }
    }

    /// By way of a source that is no part of the tuples, and so may lead to one value many times.
    Part two_steps(const std::string& from, const std::string& to, int depth) {
        const std::string between = fresh_name();
        const Part first = step(from, between, depth);
        const Part second = link(between, to, "X", "X");
        return {first.text + ", " + second.text,
                fmt::format("SELECT last.id FROM alive {} CROSS JOIN alive last WHERE {} AND last.id IN ({})", between,
                            among(between, first.sql), second.sql)};
    }

    Part either(Part a, Part b, const char* word) {
        if (dice_.below(2) == 0) {
            std::swap(a, b);
        }
        const char* select = word[1] == 'U' ? "SELECT * FROM " : "";
        return {fmt::format("{{ {} }} || {{ {} }}", a.text, b.text),
                fmt::format("{0}({1}){2}{0}({3})", select, a.sql, word, b.sql)};
    }

    Part comparison(const std::string& a, const std::string& b) {
        const char* sign = dice_.among(std::array{"==", "!=", "!=", "<", "<=", ">", ">="});
        const int number = static_cast<int>(dice_.below(4)) - 1;
        switch (dice_.below(5)) {
        case 0:
            return {fmt::format("S(${}).level {} {}", a, sign, number),
                    fmt::format("{}.id IN (SELECT id FROM S WHERE level {} {})", a, sign, number)};
        case 1:
            return {fmt::format("P(${}, ${}).weight {} {}", a, b, sign, number),
                    fmt::format("EXISTS (SELECT 1 FROM P WHERE s = {}.id AND t = {}.id AND weight {} {})", a, b, sign,
                                number)};
        case 2:
            return {fmt::format("V(${}).x {} V(${}).y", a, sign, b),
                    fmt::format("EXISTS (SELECT 1 FROM V l, V r WHERE l.id = {}.id AND r.id = {}.id AND l.x {} r.y)", a,
                                b, sign)};
        default:
            return {fmt::format("${} {} ${}", a, sign, b), fmt::format("{}.id {} {}.id", a, sign, b)};
        }
    }

    /// Its SQL is true or false.
    Part condition(Names names, int depth) {
        const std::string a = dice_.among(names);
        const std::string b = dice_.among(names);
        const auto holds = [](const std::string& name, const Part& values) {
            return Part{values.text, fmt::format("{}.id IN ({})", name, values.sql)};
        };
        switch (dice_.below(depth < 2 ? 9 : 4)) {
        case 0:
            return holds(a, start(a, false));
        case 1:
        case 2:
            return holds(b, a == b || dice_.below(2) == 0 ? link(a, b, "R", "R") : step(a, b, 2));
        case 3:
            return comparison(a, b);
        case 4:
        case 5: {
            const Part inner = condition(names, depth + 1);
            return {
                fmt::format(fmt::runtime(inner.text.find("||") == std::string::npos ? "!{}" : "!{{ {} }}"), inner.text),
                "NOT (" + inner.sql + ")"};
        }
        case 6: {
            const Part both = either(condition(names, depth + 1), condition(names, depth + 1), " OR ");
            return {both.text, "(" + both.sql + ")"};
        }
        default:
            names.push_back(fresh_name());
            const Part to = step(a, names.back(), 1);
            const Part inner = condition({b, names.back()}, depth + 1);
            return {fmt::format("!{{ {}, {} }}", inner.text, to.text),
                    fmt::format("NOT EXISTS (SELECT 1 FROM alive {} WHERE {} AND {})", names.back(),
                                among(names.back(), to.sql), inner.sql)};
        }
    }

    std::string optional(const Names& outer, bool may_nest) {
        const std::string name = sources.emplace_back(fresh_name());
        const Part to = is_small_ ? step(dice_.among(outer), name) : link(dice_.among(outer), name, "X", "X");
        const Part inner = dice_.below(2) == 0 ? Part{to.text, "1"} : condition({name, dice_.among(outer)}, 1);
        sql += fmt::format(" LEFT JOIN alive {} ON {} AND {}", name, among(name, to.sql), inner.sql);
        const std::string nested = may_nest && dice_.below(3) == 0 ? ", " + optional({name}, false) : "";
        return fmt::format("?{{ {}{}{} }}", to.text, inner.sql == "1" ? "" : ", " + inner.text, nested);
    }

    Dice dice_;
    bool is_small_;
    std::size_t name_count_ = 0;
    Names terms_;
};

} // namespace twins
