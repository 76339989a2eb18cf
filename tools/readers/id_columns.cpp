#include "readers/id_columns.hpp"

#include "readers/text.hpp"

#include <algorithm>

namespace shoal::command {
namespace {

/// In lower case, and cut at punctuation and where a capital follows a small letter. LDBC's `:START_ID(Person)` gives
/// `start` and `id`.
std::vector<std::string> words_in_name(std::string_view name) {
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

} // namespace

std::array<std::size_t, 2> id_columns(const std::vector<std::string>& header, std::size_t width) {
    using Words = std::vector<std::string>;
    const auto is_among = [](const std::string& word, std::initializer_list<std::string_view> words) {
        return std::ranges::count(words, word) != 0;
    };
    const auto columns_where = [&](const auto& passes) {
        std::vector<std::size_t> columns;
        for (std::size_t i = 0; i < header.size(); ++i) {
            if (const Words words = words_in_name(header[i]); !words.empty() && passes(words)) {
                columns.push_back(i);
            }
        }
        return columns;
    };
    const auto named = [&](std::initializer_list<std::string_view> names) {
        return columns_where([&](const Words& words) {
            return is_among(words.front(), names) && (words.size() == 1 || is_among(words.back(), {"id", "node"}));
        });
    };
    const auto own_ids = named({"id", "edge", "index"});
    const auto ids = columns_where(
        [](const Words& words) { return words.back() == "id" && words.front() != "id" && words.front() != "edge"; });
    // pandas and R number their rows in a first column with no name.
    const std::size_t first = header.size() > width && header.front().empty() ? 1 : 0;
    if (width == 1) {
        const auto marked = named({"id"});
        const auto& best = marked.empty() ? ids : marked;
        return {best.empty() ? first : best[0], 0};
    }
    // A plain `start` or `end` is more often a time.
    const auto ends_named = [&](const char* ldbc, std::initializer_list<std::string_view> names) {
        const auto marked = columns_where([&](const Words& words) { return words == Words{ldbc, "id"}; });
        return marked.empty() ? named(names) : marked;
    };
    const auto sources = ends_named("start", {"source", "src", "from"});
    const auto targets = ends_named("end", {"target", "dst", "to"});
    if (!sources.empty() && !targets.empty()) {
        return {sources[0], targets[0]};
    }
    if (ids.size() >= 2) {
        return {ids[0], ids[1]};
    }
    const std::size_t skipped = first + (header.size() > first + 2 && std::ranges::count(own_ids, first) != 0 ? 1 : 0);
    return {skipped, skipped + 1};
}

} // namespace shoal::command
