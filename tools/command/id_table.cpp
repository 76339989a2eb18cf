#include "command/id_table.hpp"

#include "command/csv.hpp"
#include "command/text.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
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

char separator_of(std::string_view line) {
    line = line.substr(0, line.find('#'));
    for (const char separator : {'|', ';', ','}) {
        if (line.find(separator) != std::string_view::npos) {
            return separator;
        }
    }
    return ' ';
}

/// Without a comment at its end.
Row fields_of(std::string_view line, char separator) {
    Row row;
    CsvReader(line, separator).next(row);
    if (separator == ' ') {
        row.erase(
            std::ranges::find_if(row, [](const std::string& field) { return field.empty() || field.starts_with('#'); }),
            row.end());
    } else if (!row.empty() && row.back().find(" #") != std::string::npos) {
        row.back().erase(row.back().find_last_not_of(' ', row.back().find(" #")) + 1);
    }
    return row;
}

class IdTableParser {
public:
    IdTableParser(std::string_view text, std::size_t width) : lines_(text), width_(width) {}

    IdTable parse(const std::string& name) && {
        try {
            skip_to_data();
            while (const std::optional<std::string_view> line = next_line(lines_)) {
                read_row(with_its_quoted_lines(*line));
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
        return line;
    }

    static bool has_number(std::string_view line) {
        return std::ranges::any_of(split(line, " \t,;|\""),
                                   [](std::string_view word) { return parse_real(word).has_value(); });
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
            const auto width_of = [](std::string_view row) { return std::ranges::count(row, separator_of(row)); };
            if (!has_number(*line) && (!next || has_number(*next) || width_of(*next) == width_of(*line))) {
                lines_ = ahead;
                find_columns(fields_of(*line, separator_of(*line)));
                if (above != 0) {
                    table_.notes.push_back(fmt::format("what lies above line {} is taken for a title", ahead.number()));
                }
                return;
            }
        }
    }

    /// LDBC marks them `:START_ID` and `:END_ID`, or `:ID`, or ends their names in `id`. Otherwise they come first.
    void find_columns(Row header) {
        std::ranges::transform(header, header.begin(), lowercase);
        const auto columns_where = [&](const auto& passes) {
            std::vector<std::size_t> columns;
            for (std::size_t i = 0; i < header.size(); ++i) {
                if (passes(header[i])) {
                    columns.push_back(i);
                }
            }
            return columns;
        };
        const auto marked = [&](const char* mark, std::initializer_list<std::string_view> names) {
            return columns_where([&](const std::string& name) {
                return name.find(mark) != std::string::npos || std::ranges::count(names, name) != 0;
            });
        };
        const auto first = width_ == 1 ? marked(":id", {"id"}) : marked(":start_id", {"source", "src", "from"});
        const auto second = width_ == 1 ? first : marked(":end_id", {"target", "dst", "to"});
        const auto ids = columns_where([](const std::string& name) { return name.ends_with("id") && name != "id"; });
        if (!first.empty() && !second.empty()) {
            columns_ = {first[0], second[0]};
        } else if (width_ == 2 && ids.size() >= 2) {
            columns_ = {ids[0], ids[1]};
        }
    }

    /// A field that opens with a quote may go on over several lines.
    std::string_view with_its_quoted_lines(std::string_view line) {
        const std::size_t quote = line.find('"');
        if (quote == std::string_view::npos || (quote != 0 && line[quote - 1] != separator_of(line))) {
            return line;
        }
        LineReader ahead = lines_;
        auto quotes = std::ranges::count(line, '"');
        for (std::optional<std::string_view> more; quotes % 2 != 0 && (more = ahead.next());) {
            if (quotes += std::ranges::count(*more, '"'); quotes % 2 == 0) {
                lines_ = ahead;
                return {&line.front(), &more->back() + 1};
            }
        }
        return line;
    }

    void read_row(std::string_view line) {
        const bool is_first = table_.lines.empty();
        separator_ = is_first ? separator_of(line) : separator_;
        const Row row = fields_of(line, separator_);
        field_count_ = is_first ? row.size() : field_count_;
        for (const std::size_t column : std::span(columns_).first(width_)) {
            const std::optional<std::uint64_t> id = column < row.size() ? parse_count(row[column]) : std::nullopt;
            if (!id) {
                throw Error(fmt::format("field {} of {} is no id: ids are whole numbers from 0 to 2^64 - 1", column + 1,
                                        excerpt(line)));
            }
            table_.ids.push_back(*id);
        }
        if (row.size() != field_count_) {
            throw Error(fmt::format("this row has {} fields, and the first had {}", row.size(), field_count_));
        }
        if (is_first && row.size() > width_ && !row.back().empty()) {
            table_.notes.emplace_back("only its ids are read, and not its other columns");
        }
        table_.lines.push_back(lines_.number());
    }

    LineReader lines_;
    std::size_t width_;
    std::array<std::size_t, 2> columns_{0, 1};
    char separator_ = ' ';
    std::size_t field_count_ = 0;
    IdTable table_;
};

} // namespace

IdTable parse_id_table(std::string_view text, const std::string& name, std::size_t width) {
    return IdTableParser(text, width).parse(name);
}

} // namespace shoal::command
