#include "harness/run_outputs.hpp"

#include "formats/tables/picture.hpp"

namespace shoal::harness {
namespace {

template <std::constructible_from<std::string> File>
std::optional<File> open_if_named(const std::optional<std::string>& path) {
    return path ? std::optional<File>(std::in_place, *path) : std::nullopt;
}

void write_whole(OutputFile& file, const std::string& contents) {
    file.write(contents);
    file.sync();
}

} // namespace

RunOutputs::RunOutputs(const RunOptions& options, const Simulation& simulation)
    : options_(options), simulation_(simulation), dot_(open_if_named<OutputFile>(options.dot)),
      trace_(open_if_named<OutputFile>(options.trace)), picture_(open_if_named<OutputFile>(options.picture)),
      export_(open_if_named<Export>(options.export_to)) {
    if (picture_ || export_) { // A mistake in the view must not show only at the end.
        const Subject& subject = simulation.subject;
        const Table table = subject.state.table(RowOrder::storage, subject.types);
        const Scene scene(table, subject.model.view);
        check_ground(table.world(), subject.model.view);
    }
}

void RunOutputs::write(const Profile& profile, const NoteSink& note) {
    const Subject& subject = simulation_.subject;
    if (dot_) {
        write_whole(*dot_, simulation_.plan().dot());
    }
    if (trace_) {
        write_whole(*trace_, profile.trace());
        if (!profile.is_trace_whole()) {
            note("the trace holds only the first million pieces of work");
        }
    }
    if (picture_) {
        const Table table = subject.state.table(RowOrder::storage, subject.types);
        Scene scene(table, subject.model.view);
        write_whole(*picture_, draw_png(scene));
    }
    if (export_) {
        const std::vector<std::string> left_out = export_->write(subject.as_export());
        if (!left_out.empty()) {
            note(left_out_note(options_.export_to.value_or(""), left_out));
        }
    }
}

void RunOutputs::commit() {
    for (std::optional<OutputFile>* file : {&dot_, &trace_, &picture_}) {
        if (*file) {
            (*file)->commit();
        }
    }
    if (export_) {
        export_->commit();
    }
}

} // namespace shoal::harness
