#include "readers/id_table.hpp"

#include "readers/csv.hpp"
#include "readers/id_columns.hpp"
#include "readers/text.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace shoal::command {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t most_lines_above_header = 5;

bool is_comment(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    // A spreadsheet writes its errors as #N/A, #REF! or #NAME?.
    const std::string_view word = text.substr(0, text.find_first_of(" \t,;|"));
    const bool is_error = word == "#N/A" || (word.size() > 2 && (word.ends_with('!') || word.ends_with('?')));
    return (text.starts_with('#') && !is_error) || text.starts_with('%') || text.starts_with("//");
}

/// Without a comment at its end, or the attributes that networkx writes there.
std::string_view data_of(std::string_view line) {
    const std::size_t end = std::min({line.find(" #"), line.find("\t#"), line.find(" {")});
    return line.substr(0, line.find('"') < end ? line.size() : end);
}

/// A space stands for any run of blanks.
char separator_of(std::string_view line) {
    line = data_of(line);
    const std::size_t mark = line.find_first_of("|;,");
    const std::size_t tab = line.find('\t');
    if (tab < mark && tab != 0 && line.find("\t\t") != tab) {
        return '\t';
    }
    const bool follows_two_words = split(line.substr(0, mark)).size() > 2 && parse_count(split(line).front());
    return mark != std::string_view::npos && !follows_two_words ? line[mark] : ' ';
}

Row fields_of(std::string_view line) {
    Row row;
    const char separator = separator_of(line);
    CsvReader(separator == ' ' ? data_of(line) : line, separator).next(row);
    while (separator == ' ' && !row.empty() && row.back().empty()) {
        row.pop_back();
    }
    if (!row.empty()) {
        row.back() = std::string(data_of(row.back()));
        row.back().erase(row.back().find_last_not_of(' ') + 1);
    }
    return row;
}

/// numpy and pandas write whole numbers as 1.0 or 1.0e+00. In 1.000 the point could separate thousands.
std::optional<std::uint64_t> id_in(const std::string& field) {
    if (const std::optional<std::uint64_t> id = parse_count(field)) {
        return id;
    }
    const bool is_exact = field.ends_with(".0") || field.find("000e+") != std::string::npos;
    const double number = is_exact ? parse_real(field).value_or(-1) : -1;
    return number >= 0 && number < 0x1p53 && number == std::floor(number)
               ? std::optional(static_cast<std::uint64_t>(number))
               : std::nullopt;
}

class IdTableParser {
public:
    IdTableParser(std::string_view text, std::size_t width) : lines_(text), width_(width) {}

    IdTable parse(const std::string& name) && {
        try {
            skip_to_data();
            while (const std::optional<std::string_view> line = next_line(lines_)) {
                read_row(*line);
            }
        } catch (const Error& error) {
            throw Error(fmt::format("{}, line {}: {}", name, lines_.number(), error.what()));
        }
        if (table_.lines.empty()) {
            table_.notes.emplace_back("it has no rows");
        }
        return std::move(table_);
    }

private:
    static std::optional<std::string_view> next_line(LineReader& lines) {
        std::optional<std::string_view> line = lines.next();
        while (line && (is_comment(*line) || line->find_first_not_of(" \t,;|") == std::string_view::npos)) {
            line = lines.next();
        }
        return line ? std::optional(with_its_quoted_lines(*line, lines)) : std::nullopt;
    }

    static bool has_number(std::string_view line) {
        return std::ranges::any_of(split(line, " \t,;|\""),
                                   [](std::string_view word) { return parse_real(word).has_value(); });
    }

    /// A spreadsheet pads a title with empty fields.
    static bool is_as_wide(std::string_view line, std::string_view next) {
        const auto separators_in = [](std::string_view row) { return std::ranges::count(row, separator_of(row)); };
        const auto is_padded = [](std::string_view row) {
            return std::string_view(",;|\t").find(row.back()) != std::string_view::npos;
        };
        return separators_in(line) == separators_in(next) && !is_padded(line);
    }

    /// The header is a line of words, with numbers or as many fields under it. Any lines above it are a title.
    void skip_to_data() {
        LineReader ahead = lines_;
        for (std::size_t above = 0; above <= most_lines_above_header; ++above) {
            const std::optional<std::string_view> line = next_line(ahead);
            const std::vector<std::string_view> words = split(line.value_or(""), " \t,;|\"");
            if (!line || words.empty() || parse_real(words.front())) {
                return;
            }
            LineReader below = ahead;
            const std::optional<std::string_view> next = next_line(below);
            if (!has_number(*line) && (!next || has_number(*next) || is_as_wide(*line, *next))) {
                lines_ = ahead;
                header_ = fields_of(*line);
                is_quoted_header_ = line->starts_with('"');
                if (above != 0) {
                    table_.notes.push_back(fmt::format("what lies above line {} is taken for a title", ahead.number()));
                }
                return;
            }
        }
    }

    void find_columns(const Row& first_row) {
        field_count_ = first_row.size();
        if (!header_.empty() && header_.size() + 1 == field_count_ && is_quoted_header_) {
            header_.emplace(header_.begin()); // R names no column for its row numbers.
        }
        const bool is_named = header_.size() == field_count_;
        columns_ = is_named ? id_columns(header_, width_) : columns_;
        if (field_count_ > width_ && !first_row.back().empty()) {
            std::vector<std::string> read;
            for (const std::size_t column : std::span(columns_).first(width_)) {
                read.push_back(is_named ? excerpt(header_[column]) : std::to_string(column + 1));
            }
            table_.notes.push_back(fmt::format("its ids are taken from column {}, and the others are left out",
                                               fmt::join(read, " and column ")));
        }
    }

    /// A field that opens with a quote may go on over several lines.
    static std::string_view with_its_quoted_lines(std::string_view line, LineReader& lines) {
        const std::size_t quote = line.find('"');
        if (quote == std::string_view::npos || (quote != 0 && line[quote - 1] != separator_of(line))) {
            return line;
        }
        LineReader ahead = lines;
        auto quotes = std::ranges::count(line, '"');
        for (std::optional<std::string_view> more; quotes % 2 != 0 && (more = ahead.next());) {
            if (quotes += std::ranges::count(*more, '"'); quotes % 2 == 0) {
                lines = ahead;
                return {&line.front(), &more->back() + 1};
            }
        }
        return line;
    }

    void read_row(std::string_view line) {
        const Row row = fields_of(line);
        if (table_.lines.empty()) {
            find_columns(row);
        }
        for (const std::size_t column : std::span(columns_).first(width_)) {
            const std::optional<std::uint64_t> id = column < row.size() ? id_in(row[column]) : std::nullopt;
            if (!id) {
                throw Error(fmt::format("field {} of {} is no id: ids are whole numbers from 0 to 2^64 - 1", column + 1,
                                        excerpt(line)));
            }
            table_.ids.push_back(*id);
        }
        if (row.size() != field_count_) {
            throw Error(fmt::format("this row has {} fields, and the first had {}", row.size(), field_count_));
        }
        table_.lines.push_back(lines_.number());
    }

    LineReader lines_;
    std::size_t width_;
    std::array<std::size_t, 2> columns_{0, 1};
    Row header_;
    bool is_quoted_header_ = false;
    std::size_t field_count_ = 0;
    IdTable table_;
};

} // namespace

IdTable parse_id_table(std::string_view text, const std::string& name, std::size_t width) {
    if (text.starts_with("\x1F\x8B") || text.find('\0') != std::string_view::npos) {
        throw Error(name + " is not text: if it is compressed, unpack it first");
    }
    return IdTableParser(text, width).parse(name);
}

} // namespace shoal::command
