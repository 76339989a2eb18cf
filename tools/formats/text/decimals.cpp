#include "formats/text/decimals.hpp"

#include <algorithm>

namespace shoal::harness {

void Decimals::normalise(std::string& number, std::size_t line) {
    if (constexpr std::string_view minus_sign = "\u2212"; number.starts_with(minus_sign)) {
        number.replace(0, minus_sign.size(), "-");
    }
    const auto mark = std::ranges::find_if(number, [](char letter) { return letter == '.' || letter == ','; });
    if (mark == number.end()) {
        return;
    }
    const auto first = number.begin() + (number.starts_with('-') || number.starts_with('+') ? 1 : 0);
    const bool could_group = number.end() - mark == 4 && mark != first && mark - first <= 3 && *first != '0';
    std::size_t& first_line = *mark == '.' ? point_line_ : comma_line_;
    bool& is_decimal = *mark == '.' ? point_is_decimal_ : comma_is_decimal_;
    first_line = first_line != 0 ? first_line : line;
    is_decimal = is_decimal || !could_group;
    *mark = '.';
}

std::size_t Decimals::doubtful_line() const noexcept {
    if (comma_line_ != 0) {
        return point_line_ != 0 || !comma_is_decimal_ ? comma_line_ : 0;
    }
    return point_is_decimal_ ? 0 : point_line_;
}

std::string Decimals::doubt() const {
    return std::string("a number's ") + (comma_line_ != 0 ? "comma" : "point") +
           " may separate decimals or thousands: write numbers as in 1234.5" +
           (comma_line_ != 0 ? "" : ", with commas between the columns");
}

} // namespace shoal::harness
