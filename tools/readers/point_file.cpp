#include "readers/point_file.hpp"

#include "readers/csv.hpp"
#include "readers/text.hpp"
#include "readers/xyz.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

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

class CsvPointParser {
public:
    CsvPointParser(std::string_view text, std::string name, const Fields& columns)
        : name_(std::move(name)), reader_(text, ','), wanted_(columns.empty() ? Fields{"x", "y"} : columns) {
        std::ranges::transform(wanted_, wanted_.begin(), lowercase);
        find_header(text);
        if (columns.empty() && std::ranges::count(header_, "z") != 0) {
            wanted_.emplace_back("z");
        }
    }

    PointFile parse() {
        file_.axes = wanted_.size();
        try {
            find_columns();
            for (Fields fields; reader_.next(fields);) {
                is_total(fields) ? skip_total(fields) : read_row(fields);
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
        throw Error(fmt::format("{} has no header with the columns {}: its first line is {}. Name the columns with "
                                "--columns, or add a header",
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

    void find_columns() {
        for (const std::string& name : wanted_) {
            if (std::ranges::count(header_, name) > 1) {
                throw Error("two columns are named " + excerpt(name) + ": rename one");
            }
            columns_.push_back(static_cast<std::size_t>(std::ranges::find(header_, name) - header_.begin()));
        }
    }

    /// A spreadsheet's last row, whose sums would pass for a point.
    [[nodiscard]] bool is_total(const Fields& fields) const {
        const std::string label = lowercase(fields.front());
        Fields next;
        return (label == "total" || label == "totals" || label == "sum" || label == "grand total") &&
               !CsvReader(reader_).next(next);
    }

    void skip_total(const Fields& fields) {
        file_.notes.push_back(fmt::format("line {} is left out, since {} marks a row of sums", reader_.line_number(),
                                          excerpt(fields.front())));
    }

    void read_row(const Fields& fields) {
        const bool fits = filled(fields) <= header_.size() && fields.size() >= filled(header_);
        std::array<double, 3> point{};
        for (std::size_t axis = 0; axis < columns_.size(); ++axis) {
            const std::optional<double> number =
                fits ? numbers_.read(fields[columns_[axis]], reader_.line_number()) : std::nullopt;
            if (number) {
                point[axis] = *number;
            } else if (fields.front().starts_with(fits ? "# " : "#")) {
                return; // A comment.
            } else if (fits) {
                throw Error(fmt::format("{} is {}, which is not a finite number written as in -1234.5",
                                        excerpt(wanted_[axis]), excerpt(fields[columns_[axis]])));
            } else {
                throw Error(
                    fmt::format("the header has {} columns, but this row has {}", filled(header_), filled(fields)));
            }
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
};

bool is_xyz(std::string_view text, const std::string& name) {
    const std::vector<std::string_view> words = split(LineReader(text).next_non_blank().value_or(""));
    const bool starts_with_count = words.size() == 1 && parse_count(words.front());
    return lowercase(name).ends_with("xyz") || (starts_with_count && !lowercase(name).ends_with(".csv"));
}

PointFile parse_xyz_points(std::string_view text, const std::string& name, const Fields& columns) {
    std::vector<std::size_t> axes;
    for (const std::string& column : columns.empty() ? Fields{"x", "y", "z"} : columns) {
        axes.push_back(column.size() == 1 ? std::string_view("xyz").find(lowercase(column)) : std::string_view::npos);
        if (axes.back() == std::string_view::npos) {
            throw Error(
                fmt::format("{} is an XYZ file, whose columns are x, y and z, and not {}", name, excerpt(column)));
        }
    }
    XyzFile xyz = parse_xyz(text, name, XyzParts::positions);
    PointFile file{{}, axes.size(), std::move(xyz.notes)};
    for (const auto& [position, velocity] : xyz.configuration.atoms) {
        const std::array all{position.x, position.y, position.z};
        std::ranges::transform(axes, file.points.emplace_back().begin(), [&](std::size_t axis) { return all[axis]; });
    }
    file.declares_box = xyz.mentions_box;
    return file;
}

} // namespace

PointFile parse_points(std::string_view text, const std::string& name, const std::vector<std::string>& columns) {
    return is_xyz(text, name) ? parse_xyz_points(text, name, columns) : CsvPointParser(text, name, columns).parse();
}

} // namespace shoal::command
