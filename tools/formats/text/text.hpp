#pragma once

// Splitting and number parsing for text files, whatever the locale.

#include <shoal/harness/input.hpp>
#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::harness {

/// The file's text in UTF-8, unpacked if it is compressed. It is in UTF-8 unless a byte order mark says otherwise, and
/// bytes that are not valid become U+FFFD. Throws if it can't be read.
[[nodiscard]] std::string read_text_file(const std::string& path);

inline constexpr std::string_view blanks = " \t\v\f";

using Words = std::vector<std::string_view>;

[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Leaves out empty words.
[[nodiscard]] Words split(std::string_view text, std::string_view separators = blanks);
[[nodiscard]] std::string lowercase(std::string_view text);
/// With "?" for each control character, which a terminal might act on.
[[nodiscard]] std::string printable(std::string text);
/// In quotes, shortened, and with no control characters: safe to show in a message.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t longest = 40);

/// The end of a message about an unknown name, which offers the nearest of the known ones.
[[nodiscard]] std::string suggestion(std::string_view name, const std::vector<std::string>& known);

/// Decimal digits and nothing else.
[[nodiscard]] std::optional<std::uint64_t> parse_count(std::string_view word);
/// A finite number. A leading plus and Fortran's D exponent are fine.
[[nodiscard]] std::optional<double> parse_real(std::string_view word);
[[nodiscard]] inline bool is_number(std::string_view word) { return parse_real(word).has_value(); }
/// What R, pandas, a database or a spreadsheet writes where it has no value.
[[nodiscard]] bool is_missing_value(std::string_view word);

/// Returns nothing unless the whole word is such a number.
template <class Number>
    requires std::is_arithmetic_v<Number>
[[nodiscard]] std::optional<Number> parse_all(std::string_view word) {
    Number value{};
    const char* const last = std::to_address(word.end());
    const auto [end, error] = std::from_chars(std::to_address(word.begin()), last, value);
    return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

template <std::ranges::input_range Range, class Value>
    requires requires(const Range& range, const Value& value) { *std::begin(range) == value; }
[[nodiscard]] bool contains(const Range& range, const Value& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// Runs `parse`, and starts any error with the file's name and the line that `parser` had come to.
template <class Parser, std::invocable Parse>
    requires requires(const Parser& parser) { parser.line_number(); }
auto naming_line(const std::string& name, const Parser& parser, const Parse& parse) {
    try {
        return parse();
    } catch (const Error& error) {
        throw Error(name + ", line " + std::to_string(parser.line_number()) + ": " + error.what());
    }
}

} // namespace shoal::harness
