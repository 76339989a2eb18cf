#pragma once

// CSV as RFC 4180 has it, by way of libcsv. A space as the separator stands for any run of spaces and tabs.

#include "readers/text.hpp"

#include <memory>
#include <span>

namespace shoal::command {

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

/// The text as a field, in quotes if it needs them, and after an apostrophe if a spreadsheet would run it as a formula.
[[nodiscard]] std::string csv_field(std::string_view text);

class CsvSplitter;

/// Reads the rows of a table. Blank ones are left out, as are comments: lines with a mark and then a blank.
class CsvReader {
public:
    CsvReader(LineReader lines, char separator, std::span<const std::string_view> comment_marks);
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

} // namespace shoal::command
