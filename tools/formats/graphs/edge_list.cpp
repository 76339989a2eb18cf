#include "formats/graphs/edge_list.hpp"

#include "formats/text/text.hpp"

#include <fmt/format.h>

#include <array>

namespace shoal::harness {
namespace {

/// Reads the two formats that declare a matrix, and then list its entries with rows and columns counted from 1.
class MatrixParser {
public:
    explicit MatrixParser(LineReader below_banner) : lines_(std::move(below_banner)) {}

    [[nodiscard]] std::size_t line_number() const noexcept { return lines_.number(); }

    IdTable parse_matrix_market(const Words& banner) {
        if (banner.size() != 5 || banner[1] != "matrix" || banner[2] != "coordinate" ||
            !contains(split("pattern integer real double complex"), banner[3]) ||
            !contains(split("general symmetric skew-symmetric hermitian"), banner[4])) {
            throw Error("this is not Matrix Market's coordinate format: save a sparse matrix, whose first line is "
                        "like %%MatrixMarket matrix coordinate real general");
        }
        table_.is_symmetric = banner[4] != "general";
        const Words words = next_entry().value_or(Words());
        const std::optional<Size> size = words.size() == 3 ? size_of(words[0], words[1], words[2]) : std::nullopt;
        if (!size || (table_.is_symmetric && size->rows != size->columns)) {
            throw Error("the size line needs the rows, columns and entries, and a symmetric matrix must be square");
        }
        is_bipartite_ = size->rows != size->columns;
        const std::size_t values = banner[3] == "complex" ? 2 : static_cast<std::size_t>(banner[3] != "pattern");
        read_entries(2 + values, 2 + values, size->rows, size->columns);
        return finish(*size);
    }

    IdTable parse_konect(const Words& banner) {
        if (contains(banner, "dynamic")) {
            throw Error("this network lists additions and removals, not edges: save its state at one time");
        }
        table_.is_symmetric = banner[0] == "sym";
        is_bipartite_ = banner[0] == "bip";
        const std::string_view second = LineReader(lines_).next_non_blank().value_or("");
        const Words words = trimmed(second).starts_with('%') ? split(second, "% \t") : Words();
        std::optional<Size> size = words.size() == 3 ? size_of(words[1], words[2], words[0]) : std::nullopt;
        read_entries(2, 4, UINT64_MAX, UINT64_MAX);
        if (!size) {
            return std::move(table_);
        }
        // Some files count the ids that occur, and then those are all the nodes.
        if (highest_[0] > size->rows || highest_[1] > size->columns ||
            (!is_bipartite_ && size->rows != size->columns)) {
            size->rows = size->columns = 0;
        }
        return finish(*size);
    }

private:
    struct Size {
        std::uint64_t rows, columns, entries;
    };

    static std::optional<Size> size_of(std::string_view rows, std::string_view columns, std::string_view entries) {
        const std::array counts{parse_count(rows), parse_count(columns), parse_count(entries)};
        return counts[0] && counts[1] && counts[2]
                   ? std::optional(Size{counts[0].value_or(0), counts[1].value_or(0), counts[2].value_or(0)})
                   : std::nullopt;
    }

    std::optional<Words> next_entry() {
        while (const std::optional<std::string_view> line = lines_.next_non_blank()) {
            if (!trimmed(*line).starts_with('%')) {
                return split(*line);
            }
        }
        return std::nullopt;
    }

    void read_entries(std::size_t fewest_words, std::size_t most_words, std::uint64_t rows, std::uint64_t columns) {
        while (const std::optional<Words> words = next_entry()) {
            if (words->size() < fewest_words || words->size() > most_words) {
                throw Error(fmt::format("the first line calls for {} numbers in an entry, and this has {}",
                                        std::clamp(words->size(), fewest_words, most_words), words->size()));
            }
            for (const std::size_t end : {0, 1}) {
                const std::uint64_t number = parse_count((*words)[end]).value_or(0);
                if (const std::uint64_t last = end == 0 ? rows : columns; number == 0 || number > last) {
                    throw Error(fmt::format("{} is no whole number from 1 to {}", excerpt((*words)[end]), last));
                }
                highest_[end] = std::max(highest_[end], number);
                table_.ends.push_back(add_node(end, number));
            }
            table_.lines.push_back(lines_.number());
        }
    }

    std::size_t add_node(std::size_t end, std::uint64_t number) {
        return table_.add_node({static_cast<std::uint8_t>(is_bipartite_ ? end : 0), {}, number});
    }

    IdTable finish(const Size& size) {
        if (table_.ends.size() / 2 != size.entries) {
            throw Error(fmt::format("the file promises {} entries and has {}: fetch it again if it was cut short, or "
                                    "correct the count",
                                    size.entries, table_.ends.size() / 2));
        }
        // A line of a few bytes must not cost gigabytes.
        constexpr std::uint64_t most_isolated = 1'000'000;
        if (std::max(size.rows, size.columns) > table_.nodes.size() + most_isolated) {
            throw Error(fmt::format("the file declares {} nodes, and at most {} may have no edge: correct the size, or "
                                    "list the edges alone",
                                    std::max(size.rows, size.columns), most_isolated));
        }
        for (const std::size_t end : {0, 1}) {
            for (std::uint64_t number = end == 0 ? size.rows : size.columns; number > 0; --number) {
                add_node(end, number);
            }
        }
        return std::move(table_);
    }

    LineReader lines_;
    bool is_bipartite_ = false;
    std::array<std::uint64_t, 2> highest_{};
    IdTable table_;
};

} // namespace

IdTable parse_edge_list(std::string_view text, const std::string& name, IdKind kind) {
    LineReader lines(text);
    const std::string first_line = lowercase(trimmed(lines.next_non_blank().value_or("")));
    const Words banner = split(first_line, "% \t");
    MatrixParser parser(lines);
    // Without its banner, a matrix's size line would pass for an edge and its symmetry would be lost.
    if (first_line.find("%matrixmarket") != std::string::npos || contains(split(lowercase(name), "."), "mtx")) {
        return naming_line(name, parser, [&] { return parser.parse_matrix_market(banner); });
    }
    if (first_line.starts_with('%') && !banner.empty() && contains(split("sym asym bip"), banner[0])) {
        return naming_line(name, parser, [&] { return parser.parse_konect(banner); });
    }
    IdTable table = parse_csv_ids(text, name, 2, kind);
    table.is_symmetric = first_line.starts_with("# undirected graph"); // As SNAP begins such a file.
    return table;
}

} // namespace shoal::harness
