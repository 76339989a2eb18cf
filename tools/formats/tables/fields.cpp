#include "formats/tables/fields.hpp"

#include "formats/text/text.hpp"

#include <fmt/compile.h>

#include <cmath>

namespace shoal::harness {
namespace {

/// Programs that keep all numbers in doubles write a whole one as 3.0 or 1e+05.
template <std::integral Integer>
std::optional<Integer> parse_number(std::string_view text) {
    if (const std::optional<Integer> plain = parse_all<Integer>(text)) {
        return plain;
    }
    const double real = parse_real(text).value_or(0.5);
    // A spreadsheet rounds twelve digits or more to 1.23457E+11.
    const bool is_rounded = text.find_first_of("eE") != std::string_view::npos && std::abs(real) >= 1e11;
    if (real != std::trunc(real) || std::abs(real) >= 0x1p53 || is_rounded ||
        !std::in_range<Integer>(static_cast<std::int64_t>(real))) {
        return std::nullopt;
    }
    return static_cast<Integer>(real);
}

template <std::floating_point Real>
std::optional<Real> parse_number(std::string_view text) {
    if (const std::optional<Real> plain = parse_all<Real>(text)) {
        return plain;
    }
    const std::optional<double> real = parse_real(text);
    return real && std::abs(*real) <= std::numeric_limits<Real>::max() ? std::optional(static_cast<Real>(*real))
                                                                       : std::nullopt;
}

bool parse_bool(std::string_view text) {
    const std::string word = lowercase(text);
    const std::optional<std::uint8_t> number = parse_number<std::uint8_t>(text);
    if (word != "true" && word != "false" && number.value_or(2) > 1) {
        throw Error(excerpt(text) + " is not 1, 0, true or false");
    }
    return word == "true" || number == 1;
}

} // namespace

double real_at(FieldType type, const std::byte* place) {
    return with_number_type(type,
                            [place]<class Number>(Number) { return static_cast<double>(value_at<Number>(place)); });
}

char* write_number(char* out, FieldType type, const std::byte* place) {
    return with_number_type(
        type, [=]<class Number>(Number) { return fmt::format_to(out, FMT_COMPILE("{}"), value_at<Number>(place)); });
}

std::string field_text(const FlatField& field, const std::byte* value) {
    if (!field.number) {
        return text_at(value + field.offset);
    }
    std::array<char, longest_number> digits{};
    return {digits.data(), write_number(digits.data(), *field.number, value + field.offset)};
}

void parse_field(const FlatField& field, std::string_view text, std::byte* value, bool may_be_non_finite) {
    std::byte* const place = value + field.offset;
    if (!field.number) {
        *reinterpret_cast<std::string*>(place) = text;
        return;
    }
    if (field.number == FieldType::boolean) {
        *place = static_cast<std::byte>(parse_bool(text));
        return;
    }
    with_number_type(*field.number, [&]<class Number>(Number) {
        using Limits = std::numeric_limits<Number>;
        const std::optional<Number> number = parse_number<Number>(text);
        if (!number || !(may_be_non_finite || std::isfinite(*number))) {
            throw Error(
                Limits::is_integer
                    ? fmt::format("{} is not a whole number from {} to {}", excerpt(text), Limits::min(), Limits::max())
                    : fmt::format("{} is not a finite number, written as in -1234.5, that fits a {}", excerpt(text),
                                  sizeof(Number) == sizeof(float) ? "float" : "double"));
        }
        std::memcpy(place, &*number, sizeof(Number));
    });
}

} // namespace shoal::harness
