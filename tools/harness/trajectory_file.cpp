#include "harness/trajectory_file.hpp"

#include "formats/text/text.hpp"

namespace shoal::harness {

// Runs that differ in their velocities or parameters may share their first positions, but not their hash.
void XyzTrajectory::write_opening(const TextSink& sink) const {
    write_frame(sink, fmt::format(" Hash=0x{:016x}", subject().state.hash().value_or(0)));
}

void XyzTrajectory::write_record(const TextSink& sink, double /*seconds*/) const { write_frame(sink, ""); }

void XyzTrajectory::write_frame(const TextSink& sink, std::string_view more_keys) const {
    const Table table = subject().state.table(RowOrder::short_ids, subject().types);
    Scene scene(table, subject().model.view);
    write_xyz_frame(scene, fmt::format(" Step={}{}", subject().steps, more_keys), subject().threads(), sink);
}

std::string CsvTrajectory::header() const { return "step," + csv_header(columns_of(subject().types)); }

void CsvTrajectory::write_opening(const TextSink& sink) const {
    sink(header() + '\n');
    write_record(sink, 0);
}

void CsvTrajectory::write_record(const TextSink& sink, double /*seconds*/) const {
    const Table table = subject().state.table(RowOrder::slots, subject().types);
    for (const ComponentColumns& component : table.components()) {
        if (!contains(subject().types, component.type)) {
            throw Error(
                fmt::format("{} has appeared by step {}, and the trajectory has no column for it: list it in the "
                            "model's `types`",
                            component.name(), subject().steps));
        }
    }
    write_csv_rows(table, fmt::format("{},", subject().steps), subject().threads(), sink);
}

} // namespace shoal::harness
