#pragma once

// A file to which a run adds a record of text lines every so many steps. A checkpoint holds a digest of the lines so
// far. By that a resumed run knows its own file, and the place at which to cut off what was written after the
// checkpoint. The cut is the only repair, so a kill in the middle of it does no harm.

#include "command/output_file.hpp"
#include "command/simulation.hpp"

#include <fstream>
#include <functional>

namespace shoal::command {

/// Takes a line without its line break.
using LineSink = std::function<void(std::string_view)>;

class RecordFile {
public:
    RecordFile(const RecordFile&) = delete;
    RecordFile& operator=(const RecordFile&) = delete;
    virtual ~RecordFile() = default;

    /// Finds where a resumed run goes on in the file, and changes nothing. Throws if it is another run's.
    void examine();
    /// Cuts the file at that place, or starts a new one.
    void start();

    /// Whether the present step has a record that the file lacks.
    [[nodiscard]] bool is_due() const noexcept;
    void add_record(double seconds);

    /// Waits for the disk, so that no checkpoint is ahead of the file, and adds the note that `examine` needs.
    void prepare_checkpoint(SnapshotNotes& notes);
    /// From now on a failure doesn't bring back the file that this one replaced.
    void commit() { file_.commit(); }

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
    RecordFile(std::string name, const std::string& path, Simulation& simulation, std::uint64_t steps_per_record);

    [[nodiscard]] Simulation& simulation() const noexcept { return simulation_; }

private:
    /// Writes the first lines of a file that begins at the present step.
    virtual void write_opening(const LineSink& sink) const = 0;
    virtual void write_record(const LineSink& sink, double seconds) const = 0;
    /// The part of a line that differs between two runs of one simulation.
    [[nodiscard]] virtual std::string_view timing_in(std::string_view line) const { return line.substr(line.size()); }
    /// When the checkpoint has no note on the file, finds the lines up to the present step from their contents, if it
    /// can.
    [[nodiscard]] virtual std::optional<Prefix> recognise() const { return std::nullopt; }
    /// The lines that `reader` has read match this run. Returns whether the later ones show that the file is another's.
    [[nodiscard]] virtual bool goes_on_differently(Reader& /*reader*/) const { return false; }

    void extend(Prefix& prefix, std::string_view line) const;
    /// If the file starts with the expected lines, resumes after them and returns true.
    bool adopt(const Prefix& expected, std::uint64_t step);
    void append(const std::function<void(const LineSink&)>& write);

    std::string name_;
    OutputFile file_;
    Simulation& simulation_;
    std::uint64_t steps_per_record_;
    Prefix written_;
    std::uint64_t last_step_ = 0;
};

} // namespace shoal::command
