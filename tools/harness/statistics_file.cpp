#include "harness/statistics_file.hpp"

#include "formats/text/csv.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace shoal::harness {
namespace {

/// The last digits are not compared, since another build or instruction set may have written them.
bool is_row_of(const std::string& line, std::uint64_t step, const std::vector<NamedText>& columns) {
    const Row cells = split_row(line, ',');
    const auto agrees = [](const std::string& cell, const NamedText& column) {
        const std::optional<double> old = parse_real(cell);
        const std::optional<double> now = parse_real(column.text);
        return old && now ? std::abs(*old - *now) <= 1e-7 * std::abs(*now) : text_of_cell(cell) == column.text;
    };
    return cells.size() >= 2 + columns.size() && parse_count(cells[0]) == step &&
           std::ranges::equal(std::span(cells).subspan(2, columns.size()), columns, agrees);
}

} // namespace

std::string StatisticsFile::header() const { return "step,seconds" + csv_names(source_.of(subject().state)); }

void StatisticsFile::write_opening(const TextSink& sink) const {
    sink(header() + '\n');
    write_record(sink, 0);
}

void StatisticsFile::write_record(const TextSink& sink, double seconds) const {
    sink(fmt::format("{},{}{}\n", subject().steps, seconds, csv_values(source_.of(subject().state))));
}

std::string_view StatisticsFile::timing_in(std::string_view line) const {
    line.remove_prefix(line.find(',') + 1);
    return line.substr(0, line.find(','));
}

// The rows must follow each other step by step, up to one that describes the present state.
std::optional<RecordFile::Prefix> StatisticsFile::recognise() const {
    const std::vector<NamedText> columns = source_.of(subject().state);
    Reader reader(*this);
    if (!reader.next() || reader.line() != header() || !reader.next()) {
        return std::nullopt;
    }
    std::uint64_t step = 0;
    std::istringstream(reader.line()) >> step;
    while (step < subject().steps && is_row_of(reader.line(), step, {}) && reader.next()) {
        ++step;
    }
    const bool is_present = step == subject().steps && is_row_of(reader.line(), step, columns);
    return is_present ? std::optional(reader.prefix()) : std::nullopt;
}

// Runs that differ in their seed or time step may share their first row, so one row alone proves too little.
bool StatisticsFile::goes_on_differently(Reader& reader) const {
    if (reader.prefix().lines > 2 || !reader.next()) {
        return false;
    }
    // The present step's own row comes next if the run stopped for want of room for it.
    if (is_row_of(reader.line(), subject().steps, source_.of(subject().state))) {
        return false;
    }
    if (!subject().model.add_systems || subject().state.world() == nullptr) {
        return false;
    }
    World next = *subject().state.world();
    Schedule schedule(subject().settings);
    subject().model.add_systems(schedule);
    schedule.run(next);
    return !is_row_of(reader.line(), subject().steps + 1, source_.of(State(next)));
}

} // namespace shoal::harness
