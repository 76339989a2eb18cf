#include "formats/points/xyz.hpp"

#include "formats/points/elements.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

namespace shoal::harness {
namespace {

constexpr std::size_t plain_columns = 4;

std::optional<std::uint64_t> atom_count_in(std::string_view line) {
    const Words words = split(line);
    return words.size() == 1 ? parse_count(words.front()) : std::nullopt;
}

double number_at(const Words& words, std::size_t column) {
    const std::optional<double> number = parse_real(words[column]);
    if (!number) {
        throw Error(fmt::format("column {} is {}, which is not a finite number", column + 1, excerpt(words[column])));
    }
    return *number;
}

void add_vector(std::vector<Vector3>& list, const Words& words, std::optional<std::size_t> first) {
    if (first) {
        list.push_back({number_at(words, *first), number_at(words, *first + 1), number_at(words, *first + 2)});
    }
}

std::string_view symbol_at(const Words& words, std::size_t column) {
    const std::uint64_t number = parse_count(words[column]).value_or(UINT64_MAX);
    if (number >= element_symbols().size()) {
        throw Error(fmt::format("column {} is {}, which is no atomic number", column + 1, excerpt(words[column])));
    }
    return element_symbols()[number];
}

std::uint64_t read_count(LineReader& lines) {
    const std::optional<std::string_view> line = lines.next_non_blank();
    if (!line) {
        throw Error("the file is empty");
    }
    const std::uint64_t count = atom_count_in(*line).value_or(0);
    if (count == 0) {
        throw Error("an XYZ file starts with its number of atoms, at least 1, but this is " + excerpt(*line));
    }
    return count;
}

} // namespace

XyzReader::XyzReader(LineReader lines, std::string name) : lines_(std::move(lines)), name_(std::move(name)) {
    naming_line(name_, *this, [this] { read_head(); });
}

XyzFile& XyzReader::next(std::size_t most) {
    file_.positions.clear();
    file_.species.clear();
    file_.masses.clear();
    file_.velocities.clear();
    file_.momenta.clear();
    naming_line(name_, *this, [&] { read_atoms(most); });
    return file_;
}

void XyzReader::read_head() {
    count_ = read_count(lines_);
    const std::optional<std::string_view> header_line = lines_.next();
    if (!header_line) {
        throw Error("the file ends after the number of atoms");
    }
    const XyzHeader header = parse_xyz_header(*header_line);
    columns_ = header.columns;
    file_.cell = header.cell;
    file_.header_line = lines_.number();
}

void XyzReader::read_atoms(std::size_t most) {
    // The count is not trusted to size anything.
    for (; !is_done() && file_.positions.size() < most; ++atoms_read_) {
        const std::optional<std::string_view> line = lines_.next_non_blank();
        if (!line) {
            throw Error(
                fmt::format("the file ends after {} atoms, but its first line promises {}", atoms_read_, count_));
        }
        read_atom(split(*line));
    }
    is_done() ? check_rest() : void();
}

void XyzReader::read_atom(const Words& words) {
    // A plain file may have further columns, but the same number in each line.
    width_ = columns_.count.value_or(width_ != 0 ? width_ : std::max(plain_columns, words.size()));
    if (words.size() != width_) {
        throw Error(fmt::format("an atom needs {} columns, separated by spaces or tabs, but this line has {}", width_,
                                words.size()));
    }
    if (!columns_.count) {
        check_plain_atom(words);
    }
    add_vector(file_.positions, words, columns_.position);
    add_vector(file_.velocities, words, columns_.velocity);
    add_vector(file_.momenta, words, columns_.momentum);
    if (columns_.mass) {
        file_.masses.push_back(number_at(words, *columns_.mass));
    }
    if (columns_.species) {
        file_.species.emplace_back(words[*columns_.species]);
    } else if (columns_.atomic_number) {
        file_.species.emplace_back(symbol_at(words, *columns_.atomic_number));
    }
}

void XyzReader::check_plain_atom(const Words& words) {
    if (!parse_count(words[0]) && parse_real(words[0])) {
        throw Error("the first column is " + excerpt(words[0]) +
                    ", which is no species: name the columns on the "
                    "second line, as in Properties=pos:R:3:charge:R:1");
    }
    file_.has_undeclared_columns = words.size() > plain_columns;
    rules_out_id_and_type_ = rules_out_id_and_type_ || !parse_count(words[0]) || !parse_count(words[1]);
}

void XyzReader::check_rest() {
    if (file_.has_undeclared_columns && !rules_out_id_and_type_) {
        throw Error("the columns are ambiguous, since the first two could be an id and a type: name them on the "
                    "second line, as in Properties=id:I:1:type:I:1:pos:R:3 or Properties=Z:I:1:pos:R:3:charge:R:1");
    }
    if (const std::optional<std::string_view> line = lines_.next_non_blank()) {
        if (!atom_count_in(*line)) {
            throw Error(
                fmt::format("the first line promises {} atoms, but more follows them: {}", count_, excerpt(*line)));
        }
        file_.notes.push_back(fmt::format("only the first frame is read; another starts on line {}", lines_.number()));
    }
}

XyzFile parse_xyz(std::string_view text, const std::string& name) {
    return std::move(XyzReader(LineReader(text), name).next(SIZE_MAX));
}

} // namespace shoal::harness
