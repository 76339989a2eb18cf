#include "readers/xyz.hpp"

#include "readers/text.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

namespace shoal::command {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::size_t plain_columns = 4;

std::optional<std::uint64_t> atom_count_in(std::string_view line) {
    const Words words = split(line);
    return words.size() == 1 ? parse_count(words.front()) : std::nullopt;
}

template <class Vector>
    requires std::is_aggregate_v<Vector>
Vector vector_at(const Words& words, std::size_t first) {
    const auto number_at = [&](std::size_t column) {
        const std::optional<double> number = parse_real(words[column]);
        if (!number) {
            throw Error(
                fmt::format("column {} is {}, which is not a finite number", column + 1, excerpt(words[column])));
        }
        return *number;
    };
    return {number_at(first), number_at(first + 1), number_at(first + 2)};
}

class XyzParser {
public:
    XyzParser(std::string_view text, XyzParts parts) : lines_(text), parts_(parts) {}

    [[nodiscard]] std::size_t line_number() const noexcept { return std::max<std::size_t>(1, lines_.number()); }

    XyzFile parse() {
        const std::uint64_t count = read_count();
        const std::optional<std::string_view> header_line = lines_.next();
        if (!header_line) {
            throw Error("the file ends after the number of atoms");
        }
        header_ = parse_xyz_header(*header_line, parts_);
        file_.mentions_box = header_.mentions_box;
        file_.configuration.box = header_.box;
        if (parts_ == XyzParts::all && header_.has_momenta && !header_.velocity_column) {
            file_.notes.emplace_back("momenta are not read, so the atoms start at rest: give velocities as velo:R:3");
        }
        // The count is not trusted to size anything.
        while (file_.configuration.atoms.size() < count) {
            const std::optional<std::string_view> line = lines_.next_non_blank();
            if (!line) {
                throw Error(fmt::format("the file ends after {} atoms, but its first line promises {}",
                                        file_.configuration.atoms.size(), count));
            }
            read_atom(split(*line));
        }
        check_rest(count);
        return std::move(file_);
    }

private:
    std::uint64_t read_count() {
        const std::optional<std::string_view> line = lines_.next_non_blank();
        if (!line) {
            throw Error("the file is empty");
        }
        const std::uint64_t count = atom_count_in(*line).value_or(0);
        if (count == 0) {
            throw Error("an XYZ file starts with its number of atoms, at least 1, but this is " + excerpt(*line));
        }
        return count;
    }

    void read_atom(const Words& words) {
        if (!header_.column_count) {
            header_.column_count = std::max(plain_columns, words.size());
            if (parts_ == XyzParts::all && words.size() > plain_columns) {
                file_.notes.emplace_back("the columns after z are not read: to give velocities, add "
                                         "Properties=species:S:1:pos:R:3:velo:R:3 beside a Lattice on the second line");
            }
        }
        if (words.size() != *header_.column_count) {
            throw Error(fmt::format("an atom needs {} columns, separated by spaces or tabs, but this line has {}",
                                    *header_.column_count, words.size()));
        }
        using scenarios::particles::Position;
        using scenarios::particles::Velocity;
        file_.configuration.atoms.push_back(
            {vector_at<Position>(words, header_.position_column),
             header_.velocity_column ? vector_at<Velocity>(words, *header_.velocity_column) : Velocity{}});
    }

    void check_rest(std::uint64_t count) {
        if (const std::optional<std::string_view> line = lines_.next_non_blank()) {
            if (!atom_count_in(*line)) {
                throw Error(
                    fmt::format("the first line promises {} atoms, but more follows them: {}", count, excerpt(*line)));
            }
            file_.notes.push_back(
                fmt::format("only the first frame is read; another starts on line {}", lines_.number()));
        }
    }

    LineReader lines_;
    XyzParts parts_;
    XyzHeader header_;
    XyzFile file_;
};

} // namespace

XyzFile parse_xyz(std::string_view text, const std::string& name, XyzParts parts) {
    XyzParser parser(text, parts);
    try {
        return parser.parse();
    } catch (const Error& error) {
        throw Error(fmt::format("{}, line {}: {}", name, parser.line_number(), error.what()));
    }
}

} // namespace shoal::command
