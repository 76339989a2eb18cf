#include "quoting.hpp"

#include <array>
#include <bit>
#include <concepts>

namespace shoal::detail {
namespace {

/// Of the character of several bytes that `text` starts with, or 0 if it is not UTF-8.
std::size_t sequence_length(std::string_view text) noexcept {
    constexpr std::array<char32_t, 5> lowest{0, 0, 0x80, 0x800, 0x1'0000};
    const auto first = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(first));
    if (length < 2 || length > 4 || length > text.size()) {
        return 0;
    }
    char32_t code = first & (0x7FU >> length);
    for (const char next : text.substr(1, length - 1)) {
        const auto byte = static_cast<unsigned char>(next);
        if (std::countl_one(byte) != 1) {
            return 0;
        }
        code = (code << 6U) | (byte & 0x3FU);
    }
    return code >= lowest[length] && code <= 0x10'FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

/// `spell` gives the text for any ASCII character but the quote and the backslash.
std::string in_quotes(std::string_view text, const std::invocable<char> auto& spell) {
    std::string result(1, '"');
    while (!text.empty()) {
        const char first = text.front();
        const std::size_t length = sequence_length(text);
        if (length != 0) {
            result += text.substr(0, length);
        } else if (static_cast<unsigned char>(first) >= 0x80) {
            result += "\uFFFD";
        } else {
            result += first == '"' || first == '\\' ? std::string{'\\', first} : spell(first);
        }
        text.remove_prefix(length != 0 ? length : 1);
    }
    return result + '"';
}

} // namespace

std::string json_string(std::string_view text) {
    return in_quotes(text, [](char c) {
        constexpr std::string_view digits = "0123456789abcdef";
        return c < ' ' ? std::string{'\\', 'u', '0', '0', digits[c / 16], digits[c % 16]} : std::string{c};
    });
}

std::string dot_string(std::string_view text) {
    return in_quotes(text, [](char c) {
        if (c == '\n' || c == '&') {
            return std::string(c == '&' ? "&amp;" : "\\n");
        }
        return std::string{c < ' ' ? ' ' : c};
    });
}

} // namespace shoal::detail
