#include "readers/csv.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <array>

namespace shoal::command {

bool CsvReader::next(std::vector<std::string>& fields) {
    while (!rest_.empty()) {
        record_line_ = line_;
        skip_padding();
        record_ = rest_;
        fields.clear();
        fields.push_back(take_field());
        while (!take_line_end()) {
            rest_.remove_prefix(1);
            fields.push_back(take_field());
        }
        if (!std::ranges::all_of(fields, &std::string::empty)) {
            return true;
        }
    }
    return false;
}

void CsvReader::skip_padding() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(separator_ == '\t' ? " " : " \t")));
}

std::string CsvReader::take_field() {
    skip_padding();
    std::string field = rest_.starts_with('"') ? take_quoted() : "";
    const std::array stops{separator_, separator_ == ' ' ? '\t' : separator_, '\r', '\n'};
    const auto length = static_cast<std::size_t>(std::ranges::find_first_of(rest_, stops) - rest_.begin());
    field += rest_.substr(0, length);
    rest_.remove_prefix(length);
    field.erase(field.find_last_not_of(" \t") + 1);
    field.erase(0, field.find_first_not_of(" \t"));
    return field;
}

std::string CsvReader::take_quoted() {
    std::string field;
    while (rest_.starts_with('"')) {
        const std::size_t end = rest_.find('"', 1);
        if (end == std::string_view::npos) {
            throw Error("a field opens a quote that is never closed");
        }
        const std::string_view part = rest_.substr(1, end - 1);
        line_ += static_cast<std::size_t>(std::max(std::ranges::count(part, '\n'), std::ranges::count(part, '\r')));
        rest_.remove_prefix(end + 1);
        field += part;
        field += rest_.starts_with('"') ? "\"" : "";
    }
    return field;
}

bool CsvReader::take_line_end() {
    if (!rest_.empty() && rest_.front() != '\r' && rest_.front() != '\n') {
        return false;
    }
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    ++line_;
    return true;
}

} // namespace shoal::command
