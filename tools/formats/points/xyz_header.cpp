#include "formats/points/xyz_header.hpp"

#include "formats/points/key_values.hpp"
#include "formats/text/text.hpp"

#include <shoal/kernel/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shoal::harness {
namespace {

using KeyValues = std::vector<KeyValue>;

Words items_of(const KeyValue& pair) { return split(pair.value, " \t,:[]{}"); }

/// A key in another letter case counts only if the usual one is absent and it has `fewest_items`, as `lattice=fcc` has
/// not.
std::optional<Words> find_items(const KeyValues& pairs, std::string_view key, std::size_t fewest_items) {
    const bool has_exact = std::ranges::find(pairs, key, &KeyValue::key) != pairs.end();
    const std::string lower = lowercase(key);
    std::optional<Words> found;
    for (const KeyValue& pair : pairs) {
        const bool matches =
            has_exact ? pair.key == key : lowercase(pair.key) == lower && items_of(pair).size() >= fewest_items;
        // A quote that is left open may have swallowed the key.
        const bool hides_key = lowercase(pair.value).find(lower + '=') != std::string::npos;
        if (!pair.is_closed && (matches || hides_key)) {
            throw Error(fmt::format("the value {} has no closing quote or bracket", excerpt(pair.value)));
        }
        if (matches && found) {
            throw Error(fmt::format("{} is given twice: keep one", key));
        }
        found = matches ? items_of(pair) : found;
    }
    return found;
}

Cell lattice_edges(const Words& items) {
    if (items.size() != 9 && items.size() != 3) {
        throw Error(fmt::format("Lattice holds {} items: it needs 9 numbers, three per edge", items.size()));
    }
    Cell edges(3);
    for (std::size_t i = 0; i < items.size(); ++i) {
        const std::optional<double> number = parse_real(items[i]);
        if (!number) {
            throw Error("Lattice holds " + excerpt(items[i]) + ", which is not a finite number");
        }
        edges[items.size() == 3 ? i : i / 3][i % 3] = *number;
    }
    return edges;
}

/// Reads the numbers after the word `cell:`. With none, it is part of a title.
std::optional<Cell> titled_edges(const KeyValues& pairs) {
    constexpr std::string_view label = "cell:";
    auto word = std::ranges::find_if(
        pairs, [&](const KeyValue& pair) { return pair.key.empty() && lowercase(pair.value).starts_with(label); });
    std::string text;
    for (; word != pairs.end() && word->key.empty(); ++word) {
        text += word->value + ' ';
    }
    std::vector<double> numbers;
    for (const std::string_view item : split(std::string_view(text).substr(std::min(text.size(), label.size())))) {
        const std::optional<double> number = parse_real(item.ends_with(',') ? item.substr(0, item.size() - 1) : item);
        if (!number && (item.front() < '0' || item.front() > '9')) {
            break;
        }
        if (number.value_or(0) <= 0) {
            throw Error("the cell holds " + excerpt(item) + ": its sides and angles must be positive numbers");
        }
        numbers.push_back(number.value_or(0));
    }
    if (numbers.empty()) {
        return std::nullopt;
    }
    if (numbers.size() != 3 && numbers.size() != 6) {
        throw Error(fmt::format("the cell holds {} numbers: it needs 3 sides, and may have 3 angles", numbers.size()));
    }
    numbers.resize(6, 90);
    return cell_from_angles({numbers[0], numbers[1], numbers[2]}, {numbers[3], numbers[4], numbers[5]});
}

bool is_periodic(const Words& pbc, std::size_t axis) {
    const std::string flag = pbc.size() == 3 || pbc.size() == 1 ? lowercase(pbc[axis % pbc.size()]) : "";
    const bool is_true = flag == "t" || flag == "true" || flag == "1";
    if (!is_true && flag != "f" && flag != "false" && flag != "0") {
        throw Error("pbc needs T or F for each of the three edges");
    }
    return is_true;
}

std::optional<Cell> read_cell(const KeyValues& pairs) {
    const std::optional<Words> lattice = find_items(pairs, "Lattice", 3);
    const std::optional<Words> pbc = find_items(pairs, "pbc", 1);
    std::optional<Cell> edges = lattice ? lattice_edges(*lattice) : titled_edges(pairs);
    if (!pbc) {
        return edges;
    }
    Cell cell;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (is_periodic(*pbc, axis)) {
            cell.push_back(edges ? (*edges)[axis] : Vector3{});
        }
    }
    return cell;
}

struct KnownProperty {
    std::string_view names;
    /// The letters of the types that it may have.
    std::string_view types;
    std::uint64_t width;
    std::optional<std::size_t> XyzColumns::* column;
};

constexpr std::array<KnownProperty, 6> known_properties{{
    {"pos position positions", "ri", 3, &XyzColumns::position},
    {"velo vel velocity velocities", "ri", 3, &XyzColumns::velocity},
    {"momenta momentum", "ri", 3, &XyzColumns::momentum},
    {"mass masses", "ri", 1, &XyzColumns::mass},
    {"species symbols", "si", 1, &XyzColumns::species},
    {"z numbers", "i", 1, &XyzColumns::atomic_number},
}};

XyzColumns read_properties(const Words& items) {
    constexpr std::uint64_t widest_property = 1'000'000;
    XyzColumns columns;
    columns.species = columns.position = std::nullopt;
    std::size_t column = 0;
    for (std::size_t i = 0; i < items.size(); i += 3) {
        const std::uint64_t width = i + 2 < items.size() ? parse_count(items[i + 2]).value_or(0) : 0;
        const std::string type = width != 0 ? lowercase(items[i + 1]) : "";
        if (width > widest_property || (type != "s" && type != "i" && type != "r" && type != "l")) {
            throw Error("Properties goes wrong at " + excerpt(items[i]) +
                        ": each is name:type:columns, as in pos:R:3, where the type is S, I, R or L");
        }
        for (const KnownProperty& known : known_properties) {
            const Words names = split(known.names);
            if (!contains(names, lowercase(items[i])) || known.types.find(type) == std::string::npos) {
                continue;
            }
            if (width != known.width || columns.*known.column) {
                throw Error(fmt::format("Properties must give {} once, with {} columns", names.front(), known.width));
            }
            columns.*known.column = column;
        }
        column += width;
    }
    if (!columns.position) {
        throw Error("Properties names no positions: add pos:R:3");
    }
    columns.count = column;
    return columns;
}

} // namespace

XyzHeader parse_xyz_header(std::string_view line) {
    const KeyValues pairs = split_key_values(line);
    XyzHeader header;
    header.cell = read_cell(pairs);
    if (const std::optional<Words> properties = find_items(pairs, "Properties", 3)) {
        header.columns = read_properties(*properties);
    }
    return header;
}

} // namespace shoal::harness
