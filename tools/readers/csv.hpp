#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shoal::command {

/// Splits text into records. A field in double quotes may hold separators, line ends and doubled quotes.
class CsvReader {
public:
    /// A space stands for any run of spaces and tabs.
    CsvReader(std::string_view text, char separator, std::size_t first_line = 1)
        : rest_(text), separator_(separator), line_(first_line), record_line_(first_line) {}

    /// The next record that isn't blank, with its fields trimmed. False at the end. Throws if a quote is never closed.
    bool next(std::vector<std::string>& fields);
    /// Where the last record began, from 1.
    [[nodiscard]] std::size_t line_number() const noexcept { return record_line_; }
    /// Whether the last record begins so as it is written, quotes and all.
    [[nodiscard]] bool record_starts_with(std::string_view text) const noexcept { return record_.starts_with(text); }

private:
    void skip_padding();
    [[nodiscard]] std::string take_field();
    [[nodiscard]] std::string take_quoted();
    /// False if a separator is next.
    bool take_line_end();

    std::string_view rest_;
    std::string_view record_;
    char separator_;
    std::size_t line_;
    std::size_t record_line_;
};

} // namespace shoal::command
