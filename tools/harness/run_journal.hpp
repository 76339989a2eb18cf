#pragma once

// The finished runs of an ensemble, in a file beside its table. The first line says which ensemble it is, and each
// other is one run, as JSON. A line that a kill has torn is cut off, and its run is run again.

#include "formats/text/output_file.hpp"
#include "snapshot/files.hpp"

#include <shoal/harness/ensemble.hpp>

#include <map>

namespace shoal::harness {

/// One run's part of the table.
struct RunTable {
    std::string header;
    std::string rows;
};

class RunJournal {
public:
    /// Fills in the results that it holds. Throws if it is another ensemble's. With an empty path it has no name, and
    /// lasts only as long as this object.
    RunJournal(std::string path, const std::string& ensemble, std::vector<RunResult>& results);
    RunJournal(const RunJournal&) = delete;
    RunJournal& operator=(const RunJournal&) = delete;
    /// Leaves no file that holds no run.
    ~RunJournal();

    void add(std::size_t run, const RunResult& result, const RunTable& table);
    /// Writes all runs in their order, under one header. A run's cells are empty in a column that only others have.
    void write_table(OutputFile& out) const;
    [[nodiscard]] bool is_empty() const noexcept { return lines_.empty(); }
    /// For when the table holds it all.
    void discard() noexcept { lines_.clear(); }

private:
    struct Line {
        std::uint64_t offset;
        std::size_t size;
    };

    void read_runs(const std::string& ensemble, std::vector<RunResult>& results);
    void each_table(const std::function<void(const RunTable&)>& visit) const;
    void append(const std::string& line);

    std::string path_;
    detail::Descriptor file_;
    std::uint64_t size_ = 0;
    std::map<std::size_t, Line> lines_;
};

} // namespace shoal::harness
