#include "readers/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace shoal::command {
namespace {

template <class Number>
    requires std::is_arithmetic_v<Number>
std::optional<Number> parse_all(std::string_view word) {
    Number value{};
    const char* const first = word.data();
    const char* const last = first + word.size();
    const auto [end, error] = std::from_chars(first, last, value);
    return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

} // namespace

std::optional<std::string_view> LineReader::next() {
    if (rest_.empty()) {
        return std::nullopt;
    }
    const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    ++number_;
    return line;
}

std::optional<std::string_view> LineReader::next_non_blank() {
    std::optional<std::string_view> line = next();
    while (line && line->find_first_not_of(blanks) == std::string_view::npos) {
        line = next();
    }
    return line;
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

Words split(std::string_view text, std::string_view separators) {
    Words words;
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, start);
        words.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return words;
}

std::string lowercase(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(),
                           [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
    return lower;
}

std::string printable(std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
    return text;
}

std::string excerpt(std::string_view text, std::size_t longest) {
    std::string shown(text.substr(0, longest));
    std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    return '"' + shown + (text.size() > longest ? "...\"" : "\"");
}

std::optional<std::uint64_t> parse_count(std::string_view word) { return parse_all<std::uint64_t>(word); }

std::optional<double> parse_real(std::string_view word) {
    std::string plain = lowercase(word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word);
    std::ranges::replace(plain, 'd', 'e');
    const std::optional<double> value = parse_all<double>(plain);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

bool is_missing_value(std::string_view word) {
    constexpr auto markers = std::to_array<std::string_view>(
        {"NA", "N/A", "n/a", "<NA>", "NaN",     "nan",    "NULL",   "null",  "None",  "\\N",    "-",
         "?",  "inf", "Inf", "#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"});
    return contains(markers, word);
}

} // namespace shoal::command
