#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::detail {

/// The edit distance, ignoring letter case.
inline std::size_t edits_between(std::string_view a, std::string_view b) {
    const auto folded = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 0; j < b.size(); ++j) {
            const std::size_t replaced = diagonal + (folded(letter) == folded(b[j]) ? 0 : 1);
            diagonal = row[j + 1];
            row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
        }
    }
    return row.back();
}

/// `known` must not be empty. Of several names that are equally near, the first in the alphabet is returned.
inline std::string nearest_spelling(std::string_view wanted, std::span<const std::string> known) {
    return std::ranges::min(known, {},
                            [&](const std::string& name) { return std::pair(edits_between(wanted, name), name); });
}

} // namespace shoal::detail
