#include "formats/graphs/csv_ids.hpp"

#include "formats/graphs/id_layout.hpp"

#include <fmt/format.h>

#include <cmath>

namespace shoal::harness {
namespace {

/// pandas, numpy and R write whole numbers as 7.0, 7.000000000000000000e+00 or 1e+05.
std::optional<std::uint64_t> whole_number_in(std::string_view field) {
    if (const std::optional<std::uint64_t> number = parse_count(field)) {
        return number;
    }
    const double number = parse_real(field).value_or(-1);
    if (number < 0 || number >= 0x1p53 || number != std::floor(number)) {
        return std::nullopt;
    }
    const auto whole = static_cast<std::uint64_t>(number);
    const std::size_t exponent = field.find_first_of("eE");
    // In 1.000 the point could separate thousands, and 1.23457E+11 is what a spreadsheet leaves of a longer id.
    const bool is_exact = exponent == std::string_view::npos
                              ? !field.ends_with(".000")
                              : exponent > std::to_string(whole).size() || (field[exponent] == 'e' && exponent < 7);
    return is_exact ? std::optional(whole) : std::nullopt;
}

class CsvIdParser {
public:
    CsvIdParser(const IdLayout& layout, std::size_t width, IdKind kind, bool expects_numbers)
        : layout_(layout), columns_(layout.columns.data(), width), kind_(kind), expects_numbers_(expects_numbers),
          reader_(layout.rows, layout.separator, id_comment_marks) {}

    [[nodiscard]] std::size_t line_number() const noexcept { return doubtful_line_.value_or(reader_.line_number()); }

    /// Gives up if it expects numbers and meets a name.
    std::optional<IdTable> parse() {
        for (Row row; reader_.next(row);) {
            if (!is_comment(row) && !add_row(row)) {
                return std::nullopt;
            }
        }
        if (kind_ != IdKind::names) {
            refuse_stray_names();
            refuse_marked_name();
        }
        if (layout_.header.empty() && !table_.ends.empty()) {
            refuse_doubtful_first_row();
        }
        for (const std::size_t column : columns_) {
            table_.column_names.push_back(column < layout_.header.size() ? layout_.header[column] : "");
        }
        add_notes();
        return std::move(table_);
    }

private:
    /// A name may start with a comment's mark, as a hashtag does.
    bool is_comment(const Row& row) {
        if (!reader_.is_marked()) {
            return false;
        }
        const Row& model = first_row_.empty() ? layout_.header : first_row_;
        const bool fits = model.empty() ? row.size() >= columns_.size() : row.size() == model.size();
        if (fits && kind_ != IdKind::names) {
            marked_ = {row, reader_.line_number(), !model.empty()};
        }
        return !fits || kind_ != IdKind::names;
    }

    /// Among numbers, such a line is a comment. So is one above the table, if nothing suggests that it holds ids.
    void refuse_marked_name() {
        if (!marked_ || (expects_numbers_ && !first_row_.empty())) {
            return;
        }
        const auto is_node = [this](const std::string& name) { return table_.nodes.contains({0, name, 0}); };
        if (first_row_.empty() || marked_->is_in_table || std::ranges::any_of(marked_->row, is_node)) {
            doubtful_line_ = marked_->line;
            throw Error(excerpt(marked_->row.front()) +
                        " could start a comment or be a name: put a space after the mark, or pass --names");
        }
    }

    bool add_row(const Row& row) {
        if (first_row_.empty()) {
            first_row_ = row;
        }
        for (std::size_t end = 0; end < columns_.size(); ++end) {
            if (columns_[end] >= row.size() || row[columns_[end]].empty()) {
                throw Error(fmt::format("field {} is missing, and should be an id", columns_[end] + 1));
            }
            const std::string& field = row[columns_[end]];
            const std::optional<std::uint64_t> number = whole_number_in(field);
            if (expects_numbers_ && !number) {
                return false;
            }
            // Among names, 007 and 7 are two nodes.
            const bool is_name = !expects_numbers_ && (!number || std::to_string(*number) != field);
            if (!number) {
                check_name(field, end);
            }
            table_.ends.push_back(table_.add_node(is_name ? NodeId{0, field, 0} : NodeId{0, {}, number.value_or(0)}));
        }
        table_.lines.push_back(reader_.line_number());
        if (row.size() != first_row_.size()) {
            throw Error(fmt::format("this row has {} fields, and the first had {}", row.size(), first_row_.size()));
        }
        if (!layout_.header.empty() && filled_size(row) > layout_.header.size()) {
            throw Error("this row has more fields than the header, so its ids could be in any: name each column");
        }
        return true;
    }

    void check_name(const std::string& name, std::size_t end) {
        const auto is_control = [](unsigned char letter) { return letter < ' ' && letter != '\t' && letter != '\n'; };
        if (name.find("\uFFFD") != std::string::npos || std::ranges::any_of(name, is_control)) {
            throw Error(excerpt(name) + " is not text, or not in UTF-8: save the file as UTF-8");
        }
        const bool is_grouped =
            name.size() > 4 && name.find_first_not_of("0123456789,\u00A0\u202F") == std::string::npos;
        if (kind_ != IdKind::names && (is_number(name) || is_grouped || is_missing_value(name))) {
            throw Error(excerpt(name) + " looks like a missing value, or a number that is no plain whole one from 0 "
                                        "to 2^64 - 1: correct it, or pass --names if it is a name");
        }
        if (Names& names = names_[end]; names.count++ == 0) {
            names = {1, name, reader_.line_number()};
        }
    }

    /// A word in a column of numbers is more likely a total, a second header or a slip.
    void refuse_stray_names() {
        for (const Names& names : names_) {
            if (names.count != 0 && 2 * names.count <= table_.ends.size() / columns_.size()) {
                doubtful_line_ = names.first_line;
                throw Error(excerpt(names.first) + " stands in a column of numbers: correct or delete the row, or "
                                                   "pass --names if it is a name");
            }
        }
    }

    void refuse_doubtful_first_row() {
        const std::span<const std::size_t> rest = std::span(table_.ends).subspan(columns_.size());
        const std::span<const std::size_t> first = std::span(table_.ends).first(columns_.size());
        const bool could_be_header =
            std::ranges::none_of(first_row_, is_number) && std::ranges::find_first_of(rest, first) == rest.end();
        if (could_be_header || (expects_numbers_ && columns_.size() == 2 && could_be_counts(rest.size() / 2))) {
            doubtful_line_ = table_.lines.front();
            throw Error(fmt::format("this could be {} or a row: if it is a row, put the header `{}` above it, and "
                                    "otherwise put \"# \" before it",
                                    could_be_header ? "a header" : "the counts of nodes and edges",
                                    columns_.size() == 1 ? "id" : fmt::format("source{}target", layout_.separator)));
        }
    }

    /// As `nodes edges`, or as Matrix Market's `rows columns entries` with no banner.
    [[nodiscard]] bool could_be_counts(std::size_t other_rows) const {
        const std::uint64_t nodes = std::max(parse_count(first_row_.front()).value_or(0),
                                             first_row_.size() == 3 ? parse_count(first_row_[1]).value_or(0) : 0);
        return other_rows >= 2 && first_row_.size() <= 3 && parse_count(first_row_.back()) == other_rows &&
               std::ranges::all_of(table_.nodes, [&](const auto& node) {
                   return node.first.number <= nodes || node.second == table_.ends[1];
               });
    }

    void add_notes() {
        if (layout_.has_title) {
            table_.notes.push_back(fmt::format("what lies above line {} is taken for a title", layout_.rows.number()));
        }
        if (first_row_.empty()) {
            table_.notes.emplace_back("it has no rows");
        } else if (filled_size(first_row_) > columns_.size()) {
            table_.notes.push_back(
                fmt::format("its ids are taken from column {}{}, and the others are left out", columns_.front() + 1,
                            columns_.size() == 2 ? fmt::format(" and column {}", columns_.back() + 1) : ""));
        }
    }

    /// The ids of one column that are no numbers.
    struct Names {
        std::size_t count = 0;
        std::string first;
        std::size_t first_line = 0;
    };

    /// A line with a comment's mark that would fit the table.
    struct Marked {
        Row row;
        std::size_t line;
        bool is_in_table;
    };

    const IdLayout& layout_;
    std::span<const std::size_t> columns_;
    IdKind kind_;
    bool expects_numbers_;
    CsvReader reader_;
    Row first_row_;
    std::optional<std::size_t> doubtful_line_;
    std::array<Names, 2> names_;
    std::optional<Marked> marked_;
    IdTable table_;
};

} // namespace

IdTable parse_csv_ids(std::string_view text, const std::string& name, std::size_t width, IdKind kind) {
    const IdLayout layout = find_id_layout(text, width);
    for (bool expects_numbers = kind != IdKind::names;; expects_numbers = false) {
        CsvIdParser parser(layout, width, kind, expects_numbers);
        if (std::optional<IdTable> table = naming_line(name, parser, [&] { return parser.parse(); })) {
            return *std::move(table);
        }
    }
}

} // namespace shoal::harness
