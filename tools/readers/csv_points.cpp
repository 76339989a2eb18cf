#include "readers/csv_points.hpp"

#include "readers/csv.hpp"
#include "readers/text.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

namespace shoal::command {
namespace {

using Fields = std::vector<std::string>;

constexpr std::size_t most_title_lines = 100;

/// One file writes all its numbers with a point or all with a comma.
class DecimalReader {
public:
    [[nodiscard]] std::optional<double> read(std::string field, std::size_t line) {
        if (constexpr std::string_view minus_sign = "\u2212"; field.starts_with(minus_sign)) {
            field.replace(0, minus_sign.size(), "-");
        }
        const std::size_t comma = field.find(',');
        const bool has_point = field.find('.') != std::string::npos;
        if (comma != std::string::npos) {
            field[comma] = '.';
        }
        const std::optional<double> number = parse_real(field);
        if (number && (has_point || comma != std::string::npos)) {
            std::size_t& first_line = has_point ? point_line_ : comma_line_;
            first_line = first_line != 0 ? first_line : line;
            const bool could_group = field.size() == comma + 4 && std::abs(*number) >= 1 && std::abs(*number) < 1000;
            comma_is_decimal_ = comma_is_decimal_ || (!has_point && !could_group);
        }
        return number;
    }

    /// The line whose comma may separate thousands, or 0.
    [[nodiscard]] std::size_t doubtful_line() const noexcept {
        return point_line_ != 0 || !comma_is_decimal_ ? comma_line_ : 0;
    }

private:
    std::size_t point_line_ = 0;
    std::size_t comma_line_ = 0;
    bool comma_is_decimal_ = false;
};

/// Without the empty fields at its end.
std::size_t filled(const Fields& row) {
    std::size_t count = row.size();
    while (count != 0 && row[count - 1].empty()) {
        --count;
    }
    return count;
}

/// In lower case, and without the mark of a header that is written as a comment.
Fields header_names(Fields fields, char separator) {
    if (std::string& first = fields.front(); first.starts_with('#') && (separator == ' ' || first.size() > 1)) {
        first.erase(0, first.find_first_not_of("# "));
        if (first.empty()) {
            fields.erase(fields.begin());
        }
    }
    std::ranges::transform(fields, fields.begin(), lowercase);
    return fields;
}

/// As in "z (m)" or "pos_z", but not "zip".
bool mentions_z(std::string name) {
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
    return std::ranges::count(split(name), "z") != 0;
}

class CsvPointParser {
public:
    CsvPointParser(std::string_view text, std::string name, const Fields& columns)
        : name_(std::move(name)), reader_(text, ','), wanted_(columns.empty() ? Fields{"x", "y"} : columns) {
        std::ranges::transform(wanted_, wanted_.begin(), lowercase);
        find_header(text);
        if (columns.empty()) {
            find_third_axis();
        }
    }

    PointFile parse() {
        file_.axes = wanted_.size();
        try {
            find_columns();
            for (Fields fields; reader_.next(fields);) {
                if (is_comment(reader_, fields)) {
                    skip_comment(fields);
                } else if (is_total(fields)) {
                    skip_total(fields);
                } else {
                    read_row(fields);
                }
            }
        } catch (const Error& error) {
            throw Error(fmt::format("{}, line {}: {}", name_, reader_.line_number(), error.what()));
        }
        if (const std::size_t line = numbers_.doubtful_line(); line != 0) {
            throw Error(fmt::format(
                "{}, line {}: a number's comma may separate decimals or thousands: write numbers as in 1234.5", name_,
                line));
        }
        return std::move(file_);
    }

private:
    /// The first line that names all the columns, under any separator. What comes before it is a title.
    void find_header(std::string_view text) {
        LineReader lines(text);
        std::optional<std::string_view> first_line;
        for (std::optional<std::string_view> line;
             (line = lines.next_non_blank()) && lines.number() <= most_title_lines;) {
            first_line = first_line ? first_line : line;
            for (const char separator : {',', ';', '\t', '|', ' '}) {
                if (starts_table(text.substr(static_cast<std::size_t>(line->data() - text.data())), separator,
                                 lines.number())) {
                    return;
                }
            }
        }
        if (!first_line) {
            throw Error(name_ + " is empty");
        }
        throw Error(fmt::format("{} has no header with the columns {}: its first line is {}. Add a header, or "
                                "pass --columns the names in the one that it has",
                                name_, fmt::join(wanted_, ", "), excerpt(*first_line, 200)));
    }

    bool starts_table(std::string_view rest, char separator, std::size_t line) {
        reader_ = CsvReader(rest, separator, line);
        try {
            if (!reader_.next(header_)) {
                return false;
            }
        } catch (const Error&) {
            return false; // A title may hold a stray quote.
        }
        header_ = header_names(std::move(header_), separator);
        const auto is_named = [this](const std::string& name) { return std::ranges::count(header_, name) != 0; };
        // A title that merely mentions the columns has no numbers under them.
        return std::ranges::all_of(wanted_, is_named) && (separator != ' ' || has_numbers_below());
    }

    [[nodiscard]] bool has_numbers_below() const {
        Fields row;
        return !CsvReader(reader_).next(row) ||
               std::ranges::any_of(row, [](const std::string& field) { return parse_real(field).has_value(); });
    }

    void find_third_axis() {
        if (std::ranges::count(header_, "z") != 0) {
            wanted_.emplace_back("z");
        } else if (const auto likely = std::ranges::find_if(header_, mentions_z); likely != header_.end()) {
            file_.notes.push_back(fmt::format(
                "the points are in 2D, without the column {}: name it in --columns to take it", excerpt(*likely)));
        }
    }

    void find_columns() {
        for (const std::string& name : wanted_) {
            if (std::ranges::count(header_, name) > 1) {
                throw Error("two columns are named " + excerpt(name) + ": rename one");
            }
            columns_.push_back(static_cast<std::size_t>(std::ranges::find(header_, name) - header_.begin()));
        }
    }

    [[nodiscard]] bool fits_header(const Fields& fields) const {
        return filled(fields) <= header_.size() && fields.size() >= filled(header_);
    }

    [[nodiscard]] bool holds_point(const Fields& fields) const {
        return fits_header(fields) && std::ranges::all_of(columns_, [&](std::size_t column) {
                   return DecimalReader().read(fields[column], 0).has_value();
               });
    }

    /// Labels such as #ff0000 and errors such as #N/A start with the mark too. A spreadsheet may quote a comment.
    [[nodiscard]] bool is_comment(const CsvReader& reader, const Fields& fields) const {
        return reader.record_starts_with("# ") || reader.record_starts_with("#\t") ||
               (fields.front().starts_with(fits_header(fields) ? "# " : "#") && !holds_point(fields));
    }

    void skip_comment(const Fields& fields) {
        if (holds_point(fields) && !std::exchange(has_noted_comment_, true)) {
            file_.notes.push_back(fmt::format("line {} is left out as a comment, as is any other like it: put its "
                                              "first field in quotes if it is a point",
                                              reader_.line_number()));
        }
    }

    /// A spreadsheet's last row, whose sums would pass for a point.
    [[nodiscard]] bool is_total(const Fields& fields) const {
        const std::string label = lowercase(fields.front());
        return (label == "total" || label == "totals" || label == "sum" || label == "grand total") && is_last_row();
    }

    [[nodiscard]] bool is_last_row() const {
        CsvReader ahead = reader_;
        for (Fields fields; ahead.next(fields);) {
            if (!is_comment(ahead, fields)) {
                return false;
            }
        }
        return true;
    }

    void skip_total(const Fields& fields) {
        file_.notes.push_back(fmt::format("line {} is left out, since {} marks a row of sums", reader_.line_number(),
                                          excerpt(fields.front())));
    }

    void read_row(const Fields& fields) {
        if (!fits_header(fields)) {
            throw Error(fmt::format("the header has {} columns, but this row has {}", filled(header_), filled(fields)));
        }
        std::array<double, 3> point{};
        for (std::size_t axis = 0; axis < columns_.size(); ++axis) {
            const std::optional<double> number = numbers_.read(fields[columns_[axis]], reader_.line_number());
            if (!number) {
                throw Error(fmt::format("{} is {}, which is not a finite number written as in -1234.5",
                                        excerpt(wanted_[axis]), excerpt(fields[columns_[axis]])));
            }
            point[axis] = *number;
        }
        if (reader_.record_starts_with("#") && !std::exchange(has_noted_label_, true)) {
            file_.notes.push_back(fmt::format("line {} starts with # and is read as a point, as is any other like it: "
                                              "put a space after the # if it is a comment",
                                              reader_.line_number()));
        }
        file_.points.push_back(point);
    }

    std::string name_;
    CsvReader reader_;
    Fields wanted_;
    Fields header_;
    std::vector<std::size_t> columns_;
    DecimalReader numbers_;
    PointFile file_;
    bool has_noted_comment_ = false;
    bool has_noted_label_ = false;
};

} // namespace

PointFile parse_csv_points(std::string_view text, const std::string& name, const std::vector<std::string>& columns) {
    return CsvPointParser(text, name, columns).parse();
}

} // namespace shoal::command
