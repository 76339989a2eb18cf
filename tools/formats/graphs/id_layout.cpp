#include "formats/graphs/id_layout.hpp"

#include <algorithm>

namespace shoal::harness {
namespace {

/// In lower case, and cut at punctuation and where a capital follows a small letter. LDBC's `:START_ID(Person)` gives
/// `start` and `id`.
Row words_in_name(std::string_view name) {
    std::string spaced;
    for (const char letter : name.substr(0, name.find('('))) {
        if (letter >= 'A' && letter <= 'Z' && !spaced.empty() && spaced.back() >= 'a' && spaced.back() <= 'z') {
            spaced += ' ';
        }
        spaced += letter;
    }
    spaced = lowercase(spaced);
    const std::vector<std::string_view> words = split(spaced, " _.:-");
    return {words.begin(), words.end()};
}

using IdColumns = std::array<std::size_t, 2>;

std::vector<std::size_t> columns_where(const Row& header, const std::predicate<const Row&> auto& passes) {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < header.size(); ++i) {
        if (const Row words = words_in_name(header[i]); !words.empty() && passes(words)) {
            columns.push_back(i);
        }
    }
    return columns;
}

/// Those with one of the names, alone or before `id` or `node`.
std::vector<std::size_t> columns_named(const Row& header, std::string_view names) {
    return columns_where(header, [&](const Row& words) {
        return contains(split(names), words.front()) &&
               (words.size() == 1 || words.back() == "id" || words.back() == "node");
    });
}

/// Unset unless the names say where the ids are.
std::optional<IdColumns> named_id_columns(const Row& header, std::size_t width) {
    const std::vector<std::size_t> ids = columns_where(header, [](const Row& words) {
        return words.back() == "id" && words.front() != "id" && words.front() != "edge";
    });
    if (width == 1) {
        const std::vector<std::size_t> plain = columns_named(header, "id");
        const std::vector<std::size_t>& best = plain.empty() ? ids : plain;
        return best.empty() ? std::nullopt : std::optional(IdColumns{best[0], 0});
    }
    // A plain `start` or `end` is more often a time.
    const auto ends_named = [&](const char* ldbc, std::string_view names) {
        const auto marked = columns_where(header, [&](const Row& words) { return words == Row{ldbc, "id"}; });
        return marked.empty() ? columns_named(header, names) : marked;
    };
    const std::vector<std::size_t> sources = ends_named("start", "source src from");
    const std::vector<std::size_t> targets = ends_named("end", "target dst to");
    if (!sources.empty() && !targets.empty()) {
        return IdColumns{sources[0], targets[0]};
    }
    return ids.size() >= 2 ? std::optional(IdColumns{ids[0], ids[1]}) : std::nullopt;
}

/// The first columns, after any that number the rows. pandas and R give theirs no name.
IdColumns first_id_columns(const Row& header, std::size_t width) {
    std::size_t first = header.size() > width && header.front().empty() ? 1 : 0;
    first += header.size() > first + width && contains(columns_named(header, "id edge index"), first) ? 1 : 0;
    return {first, first + 1};
}

struct TopLine {
    std::string_view text;
    LineReader below;
};

std::vector<TopLine> top_lines(std::string_view text, std::size_t most) {
    std::vector<TopLine> top;
    LineReader lines(text);
    for (std::optional<std::string_view> line; top.size() < most && (line = lines.next());) {
        if (!has_comment_mark(*line, id_comment_marks) && line->find_first_not_of(" \t,;|") != std::string_view::npos) {
            top.push_back({*line, lines});
        }
    }
    return top;
}

/// Words are no row if they stand over a column of numbers, nor is a line that starts as pandas starts a header.
bool differs_from_rows(const Row& line, std::span<const TopLine> below, char separator, std::size_t width) {
    if (line.front().empty() && filled_size(line) > width) {
        return true;
    }
    std::vector<std::size_t> numbers(line.size());
    for (const TopLine& other : below) {
        const Row row = split_row(other.text, separator);
        for (std::size_t i = 0; i < std::min(row.size(), line.size()); ++i) {
            numbers[i] += is_number(row[i]) ? 1 : 0;
        }
    }
    return std::ranges::none_of(line, is_number) && 2 * std::ranges::max(numbers) > below.size();
}

} // namespace

IdLayout find_id_layout(std::string_view text, std::size_t width) {
    constexpr std::size_t most_title_lines = 5;
    const std::vector<TopLine> top = top_lines(text, 20);
    std::optional<IdLayout> unnamed;
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < top.size() && i <= most_title_lines; ++i) {
        const std::span<const TopLine> below = std::span(top).subspan(i + 1);
        const std::string_view next = below.empty() ? top[i].text : below.front().text;
        // A tab that starts this line alone is no indentation, but follows a column with no name.
        const char separator =
            top[i].text.starts_with('\t') && !next.starts_with('\t') ? '\t' : separator_of(top[i].text);
        const Row header = split_header(top[i].text, next, separator);
        if (filled_size(header) < width) {
            continue;
        }
        if (is_number(header.front())) {
            break;
        }
        if (const std::optional<IdColumns> columns = named_id_columns(header, width)) {
            return {top[i].below, separator, header, *columns, i != 0};
        }
        // A line as wide as one above it may be a row, and then that one is no title.
        const bool may_be_row = contains(widths, header.size());
        widths.push_back(header.size());
        if (!may_be_row && differs_from_rows(header, below, separator, width)) {
            unnamed = {top[i].below, separator, header, first_id_columns(header, width), i != 0};
        }
    }
    const std::string_view first = top.empty() ? LineReader(text).next_non_blank().value_or("") : top.front().text;
    return unnamed.value_or(IdLayout{LineReader(text), separator_of(first), {}});
}

} // namespace shoal::harness
