#include "readers/text.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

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

std::string read_text_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw Error("can't open " + path + ": " + std::generic_category().message(errno));
    }
    if (std::filesystem::is_directory(path)) {
        throw Error(path + " is a folder: name a file");
    }
    std::ostringstream contents;
    contents << file.rdbuf();
    std::string text = std::move(contents).str();
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        throw Error(path + " is UTF-16: save it as UTF-8");
    }
    if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) {
        text.erase(0, mark.size());
    }
    return text;
}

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

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> words;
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

} // namespace shoal::command
