#include "lexer.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace shoal::detail {
namespace {

bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
bool starts_word(char c) noexcept { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_in_word(char c) noexcept { return starts_word(c) || is_digit(c); }
bool starts_character(char c) noexcept { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; }

/// Replaces control and non-ASCII characters by one stand-in each, so that the caret under an error lines up.
std::string printable(std::string_view text) {
    std::string shown;
    for (const char c : text) {
        if (starts_character(c)) {
            const char stand_in = c == '\t' || c == '\r' ? ' ' : '?';
            shown += c >= ' ' && c <= '~' ? c : stand_in;
        }
    }
    return shown;
}

} // namespace

Lexer::Lexer(std::string_view text) : text_(text) {
    if (text.size() > longest_query_text) {
        throw Error("a query's text has " + std::to_string(text.size()) + " bytes, and the limit is " +
                    std::to_string(longest_query_text));
    }
    next_ = scan();
}

Token Lexer::take() { return std::exchange(next_, scan()); }

bool Lexer::is_at(std::string_view symbol) const noexcept {
    return next_.kind == TokenKind::symbol && next_.text == symbol;
}

bool Lexer::accept(std::string_view symbol) {
    const bool is_next = is_at(symbol);
    if (is_next) {
        take();
    }
    return is_next;
}

void Lexer::expect(std::string_view symbol) {
    if (!accept(symbol)) {
        fail_expecting('`' + std::string(symbol) + '`');
    }
}

void Lexer::fail_expecting(const std::string& wanted) const {
    const std::string found =
        printable(text_.substr(next_.offset, std::min<std::size_t>(40, position_ - next_.offset)));
    fail(next_.offset,
         "expected " + wanted + (next_.kind == TokenKind::end ? ", but the text ends" : ", not `" + found + '`'));
}

void Lexer::fail(std::size_t offset, const std::string& cause) const {
    constexpr std::size_t context = 60;
    const std::string_view before = text_.substr(0, offset);
    const std::string left = printable(before.substr(before.rfind('\n') + 1));
    const std::string right = printable(text_.substr(offset, std::min(context, text_.find('\n', offset) - offset)));
    const std::size_t shown = std::min(left.size(), context);
    const std::string line = text_.find('\n') == std::string_view::npos
                                 ? ""
                                 : "line " + std::to_string(1 + std::ranges::count(before, '\n')) + ", ";
    throw Error("in the query at " + line + "column " + std::to_string(left.size() + 1) + ": " + printable(cause) +
                "\n    " + left.substr(left.size() - shown) + right + "\n    " + std::string(shown, ' ') + '^');
}

void Lexer::skip_blanks_and_comments() noexcept {
    while (true) {
        position_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n", position_));
        if (!text_.substr(position_).starts_with("//")) {
            return;
        }
        position_ = std::min(text_.size(), text_.find('\n', position_));
    }
}

std::size_t Lexer::end_of_name(std::size_t offset) const noexcept {
    while (true) {
        if (is_in_word(at(offset)) || (at(offset) == '.' && starts_word(at(offset + 1)))) {
            ++offset;
        } else if (at(offset) == ':' && at(offset + 1) == ':' && starts_word(at(offset + 2))) {
            offset += 2;
        } else {
            return offset;
        }
    }
}

std::size_t Lexer::end_of_number(std::size_t offset) const noexcept {
    const auto is_exponent_sign = [&] {
        return (at(offset) == '-' || at(offset) == '+') && (at(offset - 1) == 'e' || at(offset - 1) == 'E');
    };
    do {
        ++offset;
    } while (is_in_word(at(offset)) || at(offset) == '.' || is_exponent_sign());
    return offset;
}

Token Lexer::scan() {
    skip_blanks_and_comments();
    const std::size_t start = position_;
    const auto up_to = [&](TokenKind kind, std::size_t end, std::size_t before = 0, std::size_t after = 0) {
        position_ = end + after;
        return Token{kind, text_.substr(start + before, end - start - before), start};
    };
    const char first = at(start);
    if (start == text_.size()) {
        return up_to(TokenKind::end, start);
    }
    if (starts_word(first)) {
        return up_to(TokenKind::name, end_of_name(start));
    }
    if (is_digit(first) || (first == '-' && is_digit(at(start + 1)))) {
        return up_to(TokenKind::number, end_of_number(start));
    }
    if (first == '$') {
        const std::string_view rest = text_.substr(start + 1);
        const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin());
        if (length == 0) {
            fail(start, "a variable's name must follow `$`");
        }
        return up_to(TokenKind::variable, start + 1 + length, 1);
    }
    if (first == '"') {
        const std::size_t end = text_.find('"', start + 1);
        if (end == std::string_view::npos) {
            fail(start, "this quote is never closed");
        }
        return up_to(TokenKind::name, end, 1, 1);
    }
    constexpr std::array<std::string_view, 5> pairs{"||", "==", "!=", "<=", ">="};
    return up_to(TokenKind::symbol, start + (std::ranges::count(pairs, text_.substr(start, 2)) != 0 ? 2 : 1));
}

} // namespace shoal::detail
