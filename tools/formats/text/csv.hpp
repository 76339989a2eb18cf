#pragma once

// CSV as RFC 4180 has it, by way of libcsv. A space as the separator stands for any run of spaces and tabs.

#include "formats/text/text.hpp"

#include <array>
#include <memory>
#include <span>

namespace shoal::harness {

/// The fields of a record, trimmed.
using Row = std::vector<std::string>;

/// Without the empty fields at its end.
[[nodiscard]] std::size_t filled_size(const Row& row);

/// For a line that stands alone. A quote that it leaves open ends with it.
[[nodiscard]] Row split_row(std::string_view line, char separator);

/// The same, with an empty name in front if R's write.table has left out that of its row numbers.
[[nodiscard]] Row split_header(std::string_view line, std::string_view first_row, char separator);

/// The first of `,;|` outside quotes, unless the line has tabs. Spaces separate a line with none of those.
[[nodiscard]] char separator_of(std::string_view line);

/// Whether a line starts with one of the `marks`, and not with a spreadsheet's error such as #N/A.
[[nodiscard]] bool has_comment_mark(std::string_view line, std::span<const std::string_view> marks);

[[nodiscard]] std::string quoted_if_needed(std::string text);
/// The same, and after an apostrophe if a spreadsheet would run it as a formula.
[[nodiscard]] std::string csv_field(std::string_view text);

/// As `csv_field`, but `text_of_cell` gives back just this text, even if it is empty or has blanks at its ends.
[[nodiscard]] std::string text_cell(std::string_view text);
[[nodiscard]] std::string_view text_of_cell(std::string_view cell);

/// How people label a row that sums up those above it. The first `sum_labels` can mean nothing else.
inline constexpr auto summary_labels = std::to_array<std::string_view>(
    {"total", "totals", "sum", "grand total", "subtotal", "mean", "average", "avg", "median", "min", "minimum", "max",
     "maximum", "count", "sd", "std", "stdev", "centroid"});
inline constexpr std::size_t sum_labels = 4;
/// A label as `summary_labels` would spell it.
[[nodiscard]] inline std::string label_key(std::string_view label) {
    return lowercase(label.substr(0, label.find(':')));
}

/// Whether the blanks at the ends of a field in quotes, and the kind of line break inside it, are kept.
enum class QuotedText : std::uint8_t { tidied, exact };

class CsvSplitter;

/// Reads the rows of a table. Blank ones are left out, as are comments: lines with a mark and then a blank.
class CsvReader {
public:
    CsvReader(LineReader lines, char separator, std::span<const std::string_view> comment_marks,
              QuotedText quoted = QuotedText::tidied);
    CsvReader(const CsvReader&) = delete;
    CsvReader& operator=(const CsvReader&) = delete;
    ~CsvReader();

    /// False at the end. Throws if a quote is not closed as it should be.
    bool next(Row& row);
    /// Where the last row began, from 1.
    [[nodiscard]] std::size_t line_number() const noexcept { return line_number_; }
    /// Whether the last row starts with a mark and no blank, which leaves it to the caller to say if it is a comment.
    [[nodiscard]] bool is_marked() const noexcept { return is_marked_; }

private:
    LineReader lines_;
    std::span<const std::string_view> marks_;
    std::unique_ptr<CsvSplitter> splitter_;
    std::size_t line_number_ = 0;
    bool is_marked_ = false;
};

} // namespace shoal::harness
