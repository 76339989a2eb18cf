#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shoal::detail {

inline constexpr std::size_t longest_query_text = 16'384;

enum class TokenKind : std::uint8_t { name, variable, number, symbol, end };

struct Token {
    TokenKind kind;
    /// Without a variable's `$` or a name's quotes.
    std::string_view text;
    std::size_t offset;
};

class Lexer {
public:
    explicit Lexer(std::string_view text);

    [[nodiscard]] const Token& peek() const noexcept { return next_; }
    Token take();
    [[nodiscard]] bool is_at(std::string_view symbol) const noexcept;
    /// Takes the symbol if it is the next token, and returns whether it was.
    bool accept(std::string_view symbol);
    void expect(std::string_view symbol);

    /// The message gives the column, and marks it under the text.
    [[noreturn]] void fail(std::size_t offset, const std::string& cause) const;
    [[noreturn]] void fail_expecting(const std::string& wanted) const;

private:
    [[nodiscard]] char at(std::size_t offset) const noexcept { return offset < text_.size() ? text_[offset] : '\0'; }
    void skip_blanks_and_comments() noexcept;
    [[nodiscard]] std::size_t end_of_name(std::size_t offset) const noexcept;
    [[nodiscard]] std::size_t end_of_number(std::size_t offset) const noexcept;
    [[nodiscard]] Token scan();

    std::string_view text_;
    std::size_t position_ = 0;
    Token next_{};
};

} // namespace shoal::detail
