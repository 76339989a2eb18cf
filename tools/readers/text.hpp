#pragma once

// Splitting and number parsing for text files, whatever the locale.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::command {

/// Throws if the file can't be read or is UTF-16. A UTF-8 byte order mark is dropped.
[[nodiscard]] std::string read_text_file(const std::string& path);

/// Lines may end in LF, CRLF or CR.
class LineReader {
public:
    explicit LineReader(std::string_view text) : rest_(text) {}

    [[nodiscard]] std::optional<std::string_view> next();
    [[nodiscard]] std::optional<std::string_view> next_non_blank();
    /// Of the line last returned, from 1.
    [[nodiscard]] std::size_t number() const noexcept { return number_; }

private:
    std::string_view rest_;
    std::size_t number_ = 0;
};

inline constexpr std::string_view blanks = " \t\v\f";

/// Leaves out empty words.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators = blanks);
[[nodiscard]] std::string lowercase(std::string_view text);
/// With "?" for each control character, which a terminal might act on.
[[nodiscard]] std::string printable(std::string text);
/// In quotes, shortened, and with no control characters: safe to show in a message.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t longest = 40);

/// Decimal digits and nothing else.
[[nodiscard]] std::optional<std::uint64_t> parse_count(std::string_view word);
/// A finite number. A leading plus and Fortran's D exponent are fine.
[[nodiscard]] std::optional<double> parse_real(std::string_view word);

} // namespace shoal::command
