#include "formats/text/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace shoal::harness {
namespace {

/// Levenshtein's distance.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> costs(b.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t cost =
                std::min({costs[j] + 1, costs[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
            diagonal = costs[j];
            costs[j] = cost;
        }
    }
    return costs.back();
}

} // namespace

std::optional<std::string_view> LineReader::next() {
    if (rest_.empty() && more_) {
        rest_ = more_();
    }
    if (rest_.empty()) {
        return std::nullopt;
    }
    const std::string_view line(rest_.begin(),
                                std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }));
    rest_.remove_prefix(line.size());
    ending_ = rest_.substr(0, rest_.starts_with("\r\n") ? 2 : 1);
    rest_.remove_prefix(ending_.size());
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
    if (!text.empty() && text.front() > ' ' && text.back() > ' ') {
        return text; // As nearly every cell of a table is.
    }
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

std::string suggestion(std::string_view name, const std::vector<std::string>& known) {
    if (known.empty()) {
        return ": there are none";
    }
    const std::string wanted = lowercase(name.substr(0, 200));
    const auto distance = [&wanted](const std::string& candidate) {
        const std::string lower = lowercase(candidate);
        return std::min(edit_distance(wanted, lower), edit_distance(wanted, lower.substr(lower.find('.') + 1)));
    };
    const std::string& nearest = *std::ranges::min_element(known, {}, distance);
    constexpr std::size_t most_listed = 30;
    if (2 * distance(nearest) > wanted.size() && known.size() <= most_listed) {
        return fmt::format(": choose from {}", fmt::join(known, ", "));
    }
    return ": did you mean " + nearest + '?';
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

} // namespace shoal::harness
