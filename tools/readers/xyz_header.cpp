#include "readers/xyz_header.hpp"

#include "readers/text.hpp"

#include <shoal/kernel/error.hpp>

#include <algorithm>
#include <cmath>
#include <map>

namespace shoal::command {
namespace {

using Sides = std::array<double, 3>;
using KeyValues = std::multimap<std::string, std::string_view>;

constexpr std::string_view cell_key = "cell:";
constexpr std::string_view list_separators = " \t,[]";

void skip_blanks(std::string_view& rest) { rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(blanks))); }

std::string_view take_word(std::string_view& rest, std::string_view stops) {
    const std::string_view word = rest.substr(0, rest.find_first_of(stops));
    rest.remove_prefix(word.size());
    return word;
}

std::string_view take_value(std::string_view& rest) {
    constexpr std::array<std::array<std::string_view, 2>, 5> brackets{
        {{"\"", "\""}, {"'", "'"}, {"{", "}"}, {"[[", "]]"}, {"[", "]"}}};
    for (const auto& [open, close] : brackets) {
        if (rest.starts_with(open)) {
            const std::size_t end = rest.find(close, open.size());
            if (end == std::string_view::npos) {
                throw Error("the value " + excerpt(rest) + " has no closing " + std::string(close));
            }
            const std::string_view value = rest.substr(open.size(), end - open.size());
            rest.remove_prefix(end + close.size());
            return value;
        }
    }
    return take_word(rest, blanks);
}

/// Keys are in lower case. Words that are no key are a comment.
KeyValues key_values(std::string_view rest) {
    KeyValues pairs;
    for (skip_blanks(rest); !rest.empty(); skip_blanks(rest)) {
        const std::string_view key = take_word(rest, " \t\v\f=");
        skip_blanks(rest);
        if (rest.starts_with('=')) {
            rest.remove_prefix(1);
            skip_blanks(rest);
            pairs.emplace(lowercase(key), take_value(rest));
        }
    }
    return pairs;
}

std::optional<std::string_view> value_of(const KeyValues& pairs, const std::string& key) {
    if (pairs.count(key) > 1) {
        throw Error(key + " is given twice: keep one");
    }
    const auto found = pairs.find(key);
    return found == pairs.end() ? std::nullopt : std::optional(found->second);
}

std::vector<double> numbers_in(std::string_view text, std::string_view separators, const std::string& what) {
    std::vector<double> numbers;
    for (const std::string_view word : split(text, separators)) {
        const std::optional<double> number = parse_real(word);
        if (!number) {
            throw Error(what + " holds " + excerpt(word) + ", which is not a finite number");
        }
        numbers.push_back(*number);
    }
    return numbers;
}

[[noreturn]] void throw_skewed() {
    throw Error("the cell is skewed or rotated: only a box whose edges lie along x, y and z is supported");
}

Sides lattice_sides(std::string_view lattice) {
    const std::vector<double> matrix = numbers_in(lattice, list_separators, "Lattice");
    if (matrix.size() != 9) {
        throw Error("Lattice holds " + std::to_string(matrix.size()) +
                    " numbers: it needs 9, three per edge of the cell");
    }
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        // Programs that build the edges from angles leave a cosine of 90 degrees where a 0 belongs.
        if (i % 4 != 0 && std::abs(matrix[i]) > 1e-12 * std::abs(matrix[i / 3 * 4])) {
            throw_skewed();
        }
    }
    return {matrix[0], matrix[4], matrix[8]};
}

Sides cell_sides(std::string_view cell) {
    const std::vector<double> numbers = numbers_in(cell, blanks, "the cell");
    if (numbers.size() != 3 && numbers.size() != 6) {
        throw Error("the cell holds " + std::to_string(numbers.size()) + " numbers: it needs its 3 sides");
    }
    if (std::any_of(numbers.begin() + 3, numbers.end(), [](double angle) { return angle != 90; })) {
        throw_skewed();
    }
    return {numbers[0], numbers[1], numbers[2]};
}

std::array<bool, 3> periodic_axes(std::string_view pbc) {
    const std::vector<std::string_view> words = split(pbc, list_separators);
    std::array<bool, 3> periodic{};
    for (std::size_t axis = 0; axis < periodic.size(); ++axis) {
        const std::string flag = words.size() == periodic.size() ? lowercase(words[axis]) : "";
        periodic[axis] = flag == "t" || flag == "true" || flag == "1";
        if (!periodic[axis] && flag != "f" && flag != "false" && flag != "0") {
            throw Error("pbc is " + excerpt(pbc) + ": it needs T or F for each of the three axes");
        }
    }
    return periodic;
}

Sides box_of(std::string_view line, const KeyValues& pairs) {
    const std::array<bool, 3> periodic = periodic_axes(value_of(pairs, "pbc").value_or("T T T"));
    if (std::ranges::count(periodic, true) == 0) {
        return {};
    }

    Sides sides{};
    if (const std::optional<std::string_view> lattice = value_of(pairs, "lattice")) {
        sides = lattice_sides(*lattice);
    } else if (const std::size_t cell = lowercase(line).find(cell_key); cell != std::string::npos) {
        sides = cell_sides(line.substr(cell + cell_key.size()));
    } else {
        throw Error(R"(no periodic box is given: write `cell: Lx Ly Lz` or Lattice="Lx 0 0 0 Ly 0 0 0 Lz" here, )"
                    R"(or pbc="F F F" for open space)");
    }
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
        if (periodic[axis] && sides[axis] <= 0) {
            throw Error(std::string("the box's side along ") + "xyz"[axis] + " must be positive");
        }
        sides[axis] = periodic[axis] ? sides[axis] : 0;
    }
    return sides;
}

void read_properties(std::string_view properties, XyzHeader& header) {
    constexpr std::uint64_t widest_property = 1'000'000;
    const std::vector<std::string_view> parts = split(properties, ":");
    std::optional<std::size_t> position_column;
    std::size_t column = 0;
    for (std::size_t i = 0; i < parts.size(); i += 3) {
        const std::uint64_t width = i + 2 < parts.size() ? parse_count(parts[i + 2]).value_or(0) : 0;
        if (width == 0 || width > widest_property) {
            throw Error("Properties goes wrong at " + excerpt(parts[i]) + ": each is name:type:columns, as in pos:R:3");
        }
        const std::string name = lowercase(parts[i]);
        const bool is_position = name == "pos" || name == "position" || name == "positions";
        const bool is_velocity = name == "velo" || name == "vel" || name == "velocity" || name == "velocities";
        if (is_position || is_velocity) {
            std::optional<std::size_t>& first_column = is_position ? position_column : header.velocity_column;
            if (width != 3 || first_column) {
                throw Error("Properties must give " + name + " once, with 3 columns");
            }
            first_column = column;
        }
        header.has_momenta = header.has_momenta || name == "momenta";
        column += width;
    }
    if (!position_column) {
        throw Error("Properties names no positions: add pos:R:3");
    }
    header.position_column = *position_column;
    header.column_count = column;
}

} // namespace

XyzHeader parse_xyz_header(std::string_view line, XyzParts parts) {
    const KeyValues pairs = key_values(line);
    XyzHeader header;
    header.mentions_box = pairs.contains("lattice") || lowercase(line).find(cell_key) != std::string::npos;
    if (parts == XyzParts::all) {
        header.box = box_of(line, pairs);
    }
    if (const std::optional<std::string_view> properties = value_of(pairs, "properties")) {
        read_properties(*properties, header);
    }
    return header;
}

} // namespace shoal::command
