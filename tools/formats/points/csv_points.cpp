#include "formats/points/csv_points.hpp"

#include "formats/text/csv.hpp"
#include "formats/text/decimals.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace shoal::harness {
namespace {

constexpr std::array<std::string_view, 1> point_comment_marks{"#"};

struct PointTable {
    /// Stands before the first row.
    LineReader rows;
    char separator;
    /// In lower case.
    Row header;
    bool has_header = true;
};

/// The header is the first line that names all the `wanted` columns. What comes before it is a title.
std::optional<PointTable> find_header(std::string_view text, const Row& wanted) {
    constexpr std::size_t most_title_lines = 100;
    LineReader lines(text);
    for (std::optional<std::string_view> line; (line = lines.next_non_blank()) && lines.number() <= most_title_lines;) {
        const std::string_view below = LineReader(lines).next_non_blank().value_or("0");
        for (const char separator : {',', ';', '\t', '|', ' '}) {
            Row header = split_header(lowercase(*line), below, separator);
            if (!header.empty() && header.front().starts_with('#')) { // As numpy writes one.
                header = split_row(lowercase(line->substr(line->find('#') + 1)), separator);
            }
            // A title that merely mentions the columns has no numbers under them.
            if (std::ranges::all_of(wanted, [&](const std::string& name) { return contains(header, name); }) &&
                (separator != ' ' || std::ranges::any_of(split(below), is_number))) {
                return PointTable{lines, separator, header};
            }
        }
    }
    return std::nullopt;
}

/// Two or three columns of numbers need no header, unless they are the 0,1,2 that pandas writes for one, or a
/// comment above three may name them as something else.
PointTable find_table(std::string_view text, const std::string& name, const Row& wanted, bool needs_header) {
    if (std::optional<PointTable> table = find_header(text, wanted)) {
        return *std::move(table);
    }
    LineReader lines(text);
    std::optional<std::string_view> line = lines.next_non_blank();
    std::string_view comment;
    while (line && has_comment_mark(*line, point_comment_marks)) {
        comment = trimmed(*line).substr(1);
        line = lines.next_non_blank();
    }
    if (!line) {
        throw Error(name + " is empty");
    }
    const char separator = separator_of(*line);
    Row row = split_row(*line, separator);
    row.resize(filled_size(row));
    needs_header = needs_header || (row.size() == 3 && split_row(comment, separator).size() == 3);
    if (needs_header || row.size() < 2 || row.size() > 3 || !std::ranges::all_of(row, is_number) || *line == "0,1" ||
        *line == "0,1,2") {
        throw Error(fmt::format("{} has no header with the columns {}, {}{}: its first line is {}. Add a header, or "
                                "pass --columns the names in the one that it has",
                                name, wanted[0], wanted[1], wanted.size() > 2 ? ", " + wanted[2] : "",
                                excerpt(*line, 200)));
    }
    return {LineReader(text), separator, row.size() == 2 ? Row{"x", "y"} : Row{"x", "y", "z"}, false};
}

/// Whether the first of three axes counts the rows while the others vary, as in a table of id, x and y.
bool looks_numbered(const std::vector<Vector3>& points) {
    const auto breaks_count = [](const Vector3& a, const Vector3& b) { return b[0] != a[0] + 1; };
    const auto moves = [](const Vector3& a, const Vector3& b) { return a[1] != b[1] || a[2] != b[2]; };
    return points.size() >= 3 && std::ranges::adjacent_find(points, breaks_count) == points.end() &&
           std::ranges::adjacent_find(points, moves) != points.end();
}

class CsvPointParser {
public:
    CsvPointParser(const PointTable& table, Row wanted)
        : table_(table), wanted_(std::move(wanted)), line_(table.rows.number()) {}

    [[nodiscard]] std::size_t line_number() const noexcept { return line_; }

    PointFile parse(bool takes_z) {
        find_columns(takes_z);
        read_rows();
        if (numbers_.doubtful_line() != 0) {
            line_ = numbers_.doubtful_line();
            throw Error(numbers_.doubt());
        }
        if (marked_line_ != 0 && has_unmarked_label_) {
            line_ = marked_line_;
            throw Error("this could be a comment or a point: put a space after the #, or its label in quotes");
        }
        if (!table_.has_header && file_.axes == 3 && looks_numbered(file_.points)) {
            throw Error("the first column counts up to here, so it could be x or an id: add a header, such as x y z");
        }
        return std::move(file_);
    }

private:
    void find_columns(bool takes_z) {
        const Row& header = table_.header;
        // As in "z (m)" or "pos_z", but not "zip".
        const auto like_z = std::ranges::find_if(
            header, [](const std::string& name) { return contains(split(name, " _.-()[]/"), "z"); });
        if (takes_z && contains(header, "z")) {
            wanted_.emplace_back("z");
        } else if (takes_z && like_z != header.end()) {
            throw Error(excerpt(*like_z) + " could be a third axis: name the two or three axes with --columns");
        }
        for (const std::string& name : wanted_) {
            if (std::ranges::count(header, name) > 1) {
                throw Error("two columns are named " + excerpt(name) + ": rename one");
            }
            columns_.push_back(static_cast<std::size_t>(std::ranges::find(header, name) - header.begin()));
        }
        while (contains(columns_, label_column_)) {
            ++label_column_;
        }
        file_.axes = columns_.size();
    }

    void read_rows() {
        CsvReader reader(table_.rows, table_.separator, point_comment_marks);
        // Rows with a label such as Mean wait here, since they are points only if an ordinary row follows.
        std::vector<std::pair<std::size_t, Row>> summaries;
        for (Row row; next_row(reader, row);) {
            if (contains(summary_labels, summary_key(row))) {
                summaries.emplace_back(line_, row);
                continue;
            }
            for (const auto& [line, waiting] : std::exchange(summaries, {})) {
                add_point(waiting, line);
            }
            add_point(row, reader.line_number());
            marked_line_ = marked_line_ == 0 && reader.is_marked() ? line_ : marked_line_;
            has_unmarked_label_ = has_unmarked_label_ || (!row.front().empty() && !row.front().starts_with('#'));
        }
        for (const auto& [line, row] : summaries) {
            line_ = line;
            if (!contains(std::span(summary_labels).first(sum_labels), summary_key(row))) {
                throw Error(excerpt(label_in(row)) + " could label a summary of the rows above or a point: "
                                                     "delete the row, or rename it");
            }
            file_.notes.push_back(fmt::format("line {} is left out, since it is labelled as a row of sums", line));
        }
    }

    bool next_row(CsvReader& reader, Row& row) {
        try {
            while (reader.next(row)) {
                line_ = reader.line_number();
                // A spreadsheet saves a comment as a row of one field, perhaps in quotes.
                const bool is_comment = reader.is_marked()
                                            ? !fits_header(row) || label_column_ != 0 || filled_size(row) == 1
                                            : row.front().starts_with("# ") && filled_size(row) == 1;
                if (!is_comment) {
                    return true;
                }
            }
            return false;
        } catch (const Error&) {
            line_ = reader.line_number();
            throw;
        }
    }

    [[nodiscard]] std::string_view label_in(const Row& row) const {
        return row[label_column_ < filled_size(row) ? label_column_ : 0];
    }

    [[nodiscard]] std::string summary_key(const Row& row) const { return label_key(label_in(row)); }

    [[nodiscard]] bool fits_header(const Row& row) const {
        return filled_size(row) <= table_.header.size() && row.size() >= filled_size(table_.header);
    }

    void add_point(const Row& row, std::size_t line) {
        line_ = line;
        if (!fits_header(row)) {
            throw Error(fmt::format("the table has {} columns, but this row has {}", filled_size(table_.header),
                                    filled_size(row)));
        }
        Vector3& point = file_.points.emplace_back();
        for (std::size_t axis = 0; axis < columns_.size(); ++axis) {
            std::string field = row[columns_[axis]];
            numbers_.normalise(field, line);
            const std::optional<double> number = parse_real(field);
            if (!number) {
                throw Error(fmt::format("{} is {}, which is not a finite number written as in -1234.5",
                                        excerpt(wanted_[axis]), excerpt(row[columns_[axis]])));
            }
            point[axis] = *number;
        }
    }

    const PointTable& table_;
    Row wanted_;
    std::size_t line_;
    std::vector<std::size_t> columns_;
    /// The first that holds no coordinate.
    std::size_t label_column_ = 0;
    Decimals numbers_{table_.separator};
    std::size_t marked_line_ = 0;
    bool has_unmarked_label_ = false;
    PointFile file_;
};

} // namespace

PointFile parse_csv_points(std::string_view text, const std::string& name, const std::vector<std::string>& columns) {
    Row wanted = columns.empty() ? Row{"x", "y"} : columns;
    std::ranges::transform(wanted, wanted.begin(), lowercase);
    const PointTable table = find_table(text, name, wanted, !columns.empty());
    CsvPointParser parser(table, wanted);
    return naming_line(name, parser, [&] { return parser.parse(columns.empty()); });
}

} // namespace shoal::harness
