#include "command/statistics_file.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace shoal::command {
namespace {

std::string csv_header(const scenarios::Statistics& columns) {
    std::string header = "step,seconds";
    for (const auto& [name, value] : columns) {
        header += fmt::format(",{}", name);
    }
    return header;
}

std::string csv_row(std::uint64_t step, double seconds, const scenarios::Statistics& columns) {
    std::string row = fmt::format("{},{}", step, seconds);
    for (const auto& [name, value] : columns) {
        row += fmt::format(",{}", value);
    }
    return row;
}

/// The last digits are not compared, since another build or instruction set may have written them.
bool is_row_of(std::string row, std::uint64_t step, const scenarios::Statistics& columns) {
    std::ranges::replace(row, ',', ' ');
    std::istringstream cells(row);
    std::uint64_t its_step = 0;
    double cell = 0;
    return cells >> its_step >> cell && its_step == step && std::ranges::all_of(columns, [&](const auto& column) {
               return cells >> cell && std::abs(cell - column.second) <= 1e-7 * std::abs(column.second);
           });
}

} // namespace

scenarios::Statistics StatisticsFile::columns_of(const World& world) const {
    scenarios::Statistics columns = simulation().scenario->view->statistics(world, simulation().schedule.settings());
    columns.emplace(columns.begin(), "entities", static_cast<double>(world.count()));
    return columns;
}

void StatisticsFile::write_opening(const LineSink& sink) const {
    const scenarios::Statistics columns = columns_of(simulation().world);
    sink(csv_header(columns));
    sink(csv_row(simulation().steps, 0, columns));
}

void StatisticsFile::write_record(const LineSink& sink, double seconds) const {
    sink(csv_row(simulation().steps, seconds, columns_of(simulation().world)));
}

std::string_view StatisticsFile::timing_in(std::string_view line) const {
    line.remove_prefix(line.find(',') + 1);
    return line.substr(0, line.find(','));
}

// The rows must follow each other step by step, up to one that describes the present state.
std::optional<RecordFile::Prefix> StatisticsFile::recognise() const {
    const scenarios::Statistics columns = columns_of(simulation().world);
    Reader reader(*this);
    if (!reader.next() || reader.line() != csv_header(columns) || !reader.next()) {
        return std::nullopt;
    }
    std::uint64_t step = 0;
    std::istringstream(reader.line()) >> step;
    while (step < simulation().steps && is_row_of(reader.line(), step, {}) && reader.next()) {
        ++step;
    }
    const bool is_present = step == simulation().steps && is_row_of(reader.line(), step, columns);
    return is_present ? std::optional(reader.prefix()) : std::nullopt;
}

// Runs that differ in their seed or time step may share their first row, so one row alone proves too little.
bool StatisticsFile::goes_on_differently(Reader& reader) const {
    if (reader.prefix().lines > 2 || !reader.next()) {
        return false;
    }
    // The present step's own row comes next if the run stopped for want of room for it.
    if (is_row_of(reader.line(), simulation().steps, columns_of(simulation().world))) {
        return false;
    }
    World next = simulation().world;
    simulation().schedule.run(next);
    return !is_row_of(reader.line(), simulation().steps + 1, columns_of(next));
}

} // namespace shoal::command
