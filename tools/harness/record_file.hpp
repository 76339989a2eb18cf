#pragma once

// A file to which a run adds a record of text lines every so many steps. A checkpoint holds a digest of the lines so
// far. By that a resumed run knows its own file, and the place at which to cut off what was written after the
// checkpoint. The cut is the only repair, so a kill in the middle of it does no harm.

#include "formats/tables/text_tables.hpp"
#include "formats/text/output_file.hpp"
#include "harness/series.hpp"
#include "harness/subject.hpp"

#include <fstream>
#include <functional>

namespace shoal::harness {

class RecordFile : public Series {
public:
    void examine() final;
    void start() final;
    [[nodiscard]] bool is_due() const noexcept final;
    void add_record(double seconds) final;
    void prepare_checkpoint(SnapshotNotes& notes) final;
    void commit() final { file_.commit(); }

protected:
    /// The first lines of a file.
    struct Prefix {
        std::uint64_t lines = 0;
        std::uint64_t checksum = 0;
        std::uint64_t bytes = 0;
    };

    /// Reads the old file's whole lines.
    class Reader {
    public:
        explicit Reader(const RecordFile& owner) : owner_(owner), file_(owner.file_.path(), std::ios::binary) {}

        [[nodiscard]] bool next();
        [[nodiscard]] const std::string& line() const noexcept { return line_; }
        [[nodiscard]] const Prefix& prefix() const noexcept { return prefix_; }

    private:
        const RecordFile& owner_;
        std::ifstream file_;
        std::string line_;
        Prefix prefix_;
    };

    /// `name` names both the file's flag and its note in a checkpoint.
    RecordFile(std::string name, const std::string& path, Subject& subject, std::uint64_t steps_per_record);

    [[nodiscard]] Subject& subject() const noexcept { return subject_; }
    void hide_unfinished_records() noexcept { file_.hide_until_flushed(); }

private:
    /// Writes the first lines of a file that begins at the present step.
    virtual void write_opening(const TextSink& sink) const = 0;
    virtual void write_record(const TextSink& sink, double seconds) const = 0;
    /// The first line of a file whose records all have the same columns, or nothing.
    [[nodiscard]] virtual std::string header() const { return {}; }
    /// The part of a line that differs between two runs of one simulation.
    [[nodiscard]] virtual std::string_view timing_in(std::string_view line) const { return line.substr(line.size()); }
    /// When the checkpoint has no note on the file, finds the lines up to the present step from their contents, if it
    /// can.
    [[nodiscard]] virtual std::optional<Prefix> recognise() const { return std::nullopt; }
    /// The lines that `reader` has read match this run. Returns whether the later ones show that the file is another's.
    [[nodiscard]] virtual bool goes_on_differently(Reader& /*reader*/) const { return false; }

    void extend(Prefix& prefix, std::string_view line) const;
    void extend_by_lines(Prefix& prefix, std::string_view lines) const;
    void require_header() const;
    /// If the file starts with the expected lines, resumes after them and returns true.
    bool adopt(const Prefix& expected, std::uint64_t step);
    void append(const std::function<void(const TextSink&)>& write);

    std::string name_;
    OutputFile file_;
    Subject& subject_;
    std::uint64_t steps_per_record_;
    Prefix written_;
    std::uint64_t last_step_ = 0;
};

} // namespace shoal::harness
