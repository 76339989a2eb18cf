#pragma once

#include <string>

namespace shoal::harness {

/// One file writes all its numbers with a decimal point or all with a comma, and either may separate thousands instead.
class Decimals {
public:
    /// `separator` is that of the file's fields.
    explicit Decimals(char separator) : point_is_decimal_(separator != ';') {}

    /// Rewrites a number with a point and a plain minus, and notes how it was written.
    void normalise(std::string& number, std::size_t line);

    /// The first line with a number that could be read in two ways, or 0.
    [[nodiscard]] std::size_t doubtful_line() const noexcept;
    /// What to say of that line.
    [[nodiscard]] std::string doubt() const;

private:
    std::size_t point_line_ = 0;
    std::size_t comma_line_ = 0;
    bool point_is_decimal_;
    bool comma_is_decimal_ = false;
};

} // namespace shoal::harness
