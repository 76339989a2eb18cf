#include "formats/text/csv.hpp"

#include <shoal/kernel/error.hpp>

#include <csv.h>

#include <algorithm>

namespace shoal::harness {
namespace {

/// Whether a spreadsheet might make a number, a date or a truth value of it, as of (3), $5, 1e5 or Jan 5.
bool looks_like_value(const std::string& lower) {
    constexpr auto words =
        std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                         "september", "october", "november", "december", "e", "t", "z", "am", "pm"});
    if (lower.find_first_of("0123456789") == std::string::npos) {
        return lower == "true" || lower == "false";
    }
    std::string letters = lower;
    std::ranges::replace_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
    return std::ranges::all_of(split(letters), [&words](std::string_view found) {
        return std::ranges::any_of(words, [found](std::string_view word) {
            return word == found || (found.size() >= 3 && word.starts_with(found));
        });
    });
}

/// It looks past any apostrophes, so that a reader can tell one that was added from one that belongs to the text.
bool needs_apostrophe(std::string_view text) {
    const std::size_t first = text.find_first_not_of('\'');
    if (first == std::string_view::npos || contains(std::string_view("=+-@ \t\r\n"), text[first])) {
        return true;
    }
    return looks_like_value(lowercase(text.substr(first)));
}

} // namespace

class CsvSplitter {
public:
    explicit CsvSplitter(char separator, bool keeps_blanks = false, bool keeps_returns = false)
        : separator_(separator), keeps_blanks_(keeps_blanks), keeps_returns_(keeps_returns) {
        csv_init(&parser_, 0);
        csv_set_delim(&parser_, static_cast<unsigned char>(separator));
        csv_set_blk_size(&parser_, 4096);
    }
    CsvSplitter(const CsvSplitter&) = delete;
    CsvSplitter& operator=(const CsvSplitter&) = delete;
    ~CsvSplitter() { csv_free(&parser_); }

    /// Takes further lines from `more`, if it is given, while a quote is open.
    void split(std::string_view line, LineReader* more, Row& row) {
        row.clear();
        row_ = &row;
        is_complete_ = false;
        csv_set_opts(&parser_, CSV_EMPTY_IS_NULL);
        feed(separator_ == ' ' ? without_annotation(line) : line, more);
        while (!is_complete_ && more != nullptr) {
            // A stray quote is harmless within a line, but must not swallow the rows below it.
            csv_set_opts(&parser_, CSV_EMPTY_IS_NULL | CSV_STRICT);
            const std::optional<std::string_view> next = more->next();
            if (!next || !feed(*next, more)) {
                throw Error("a field opens a quote that is never closed: end it with one, and double those inside it");
            }
        }
        csv_fini(&parser_, add_field, end_row, this);
        if (row.size() > most_fields) {
            throw Error("a row may have no more than " + std::to_string(most_fields) + " fields");
        }
    }

private:
    static constexpr std::size_t most_fields = 100'000;

    /// Without a comment at its end, or the attributes that networkx writes there.
    static std::string_view without_annotation(std::string_view line) {
        const std::size_t end = std::min({line.find(" # "), line.find("\t# "), line.find(" {")});
        return line.find('"') < end ? line : line.substr(0, end);
    }

    bool feed(std::string_view line, const LineReader* source) {
        const bool keeps_ending = keeps_returns_ && source != nullptr && !source->ending().empty();
        line_.assign(line).append(keeps_ending ? source->ending() : "\n");
        if (separator_ == ' ') {
            std::ranges::replace(line_, '\t', ' ');
        }
        return csv_parse(&parser_, line_.data(), line_.size(), add_field, end_row, this) == line_.size();
    }

    static void add_field(void* text, std::size_t size, void* splitter) {
        const CsvSplitter& self = *static_cast<CsvSplitter*>(splitter);
        if ((text != nullptr || self.separator_ != ' ') && self.row_->size() <= most_fields) {
            const std::string_view field(static_cast<const char*>(text), size);
            self.row_->emplace_back(self.keeps_blanks_ ? field : trimmed(field));
        }
    }

    static void end_row(int /*terminator*/, void* splitter) {
        static_cast<CsvSplitter*>(splitter)->is_complete_ = true;
    }

    csv_parser parser_{};
    char separator_;
    bool keeps_blanks_;
    bool keeps_returns_;
    std::string line_;
    Row* row_ = nullptr;
    bool is_complete_ = false;
};

std::size_t filled_size(const Row& row) {
    std::size_t count = row.size();
    while (count != 0 && row[count - 1].empty()) {
        --count;
    }
    return count;
}

Row split_row(std::string_view line, char separator) {
    Row row;
    CsvSplitter(separator).split(line, nullptr, row);
    return row;
}

Row split_header(std::string_view line, std::string_view first_row, char separator) {
    Row header = split_row(line, separator);
    if (line.starts_with('"') && header.size() + 1 == split_row(first_row, separator).size()) {
        header.emplace(header.begin());
    }
    return header;
}

char separator_of(std::string_view line) {
    const Row words = split_row(line, ' ');
    const bool has_tab = trimmed(line).find('\t') != std::string_view::npos || line.starts_with('\t');
    // Numbers may be lined up with any mix of blanks.
    const auto numbers = static_cast<std::size_t>(std::ranges::find_if_not(words, is_number) - words.begin());
    if (numbers >= 2 && (numbers == words.size() || !has_tab)) {
        return ' ';
    }
    if (has_tab) {
        return '\t';
    }
    bool is_quoted = false;
    for (const char letter : line.substr(0, line.find(" {"))) {
        is_quoted = is_quoted != (letter == '"');
        if (!is_quoted && (letter == ',' || letter == ';' || letter == '|')) {
            return letter;
        }
    }
    return words.size() > 1 ? ' ' : ',';
}

bool has_comment_mark(std::string_view line, std::span<const std::string_view> marks) {
    line = trimmed(line);
    return std::ranges::any_of(marks, [line](std::string_view mark) { return line.starts_with(mark); }) &&
           !is_missing_value(line.substr(0, line.find_first_of(" \t,;|")));
}

std::string quoted_if_needed(std::string text) {
    if (text.find_first_of(",;|\"\t\r\n#%/") == std::string::npos && !text.ends_with(' ')) {
        return text;
    }
    std::string quoted((2 * text.size()) + 2, 0);
    quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
    return quoted;
}

std::string csv_field(std::string_view text) {
    return quoted_if_needed((text.find_first_of("=+-@") == 0 ? "'" : "") + std::string(text));
}

std::string text_cell(std::string_view text) {
    return quoted_if_needed((needs_apostrophe(text) ? "'" : "") + std::string(text));
}

std::string_view text_of_cell(std::string_view cell) {
    return cell.starts_with('\'') && needs_apostrophe(cell) ? cell.substr(1) : cell;
}

// Where rows end in CRLF, the breaks inside a text have been converted along with them.
CsvReader::CsvReader(LineReader lines, char separator, std::span<const std::string_view> comment_marks,
                     QuotedText quoted)
    : lines_(std::move(lines)), marks_(comment_marks),
      splitter_(std::make_unique<CsvSplitter>(separator, quoted == QuotedText::exact,
                                              quoted == QuotedText::exact && lines_.ending() == "\n")) {}

CsvReader::~CsvReader() = default;

bool CsvReader::next(Row& row) {
    while (const std::optional<std::string_view> line = lines_.next_non_blank()) {
        line_number_ = lines_.number();
        is_marked_ = has_comment_mark(*line, marks_);
        if (is_marked_ && split(*line).front().find_first_not_of("#%/") == std::string_view::npos) {
            continue;
        }
        splitter_->split(*line, is_marked_ ? nullptr : &lines_, row);
        if (filled_size(row) != 0) {
            return true;
        }
    }
    return false;
}

} // namespace shoal::harness
