#pragma once

#include "harness/series.hpp"
#include "harness/subject.hpp"

namespace shoal::harness {

/// `--trajectory` in VTKHDF. An HDF5 file that is added to in place doesn't survive a kill, so each frame is a file of
/// its own, `run_000010.vtkhdf`, and `run.vtkhdf.series` lists them for ParaView. Each grid has such a series too.
class FrameFiles final : public Series {
public:
    FrameFiles(std::string path, Subject& subject, std::uint64_t steps_per_frame);

    void examine() override;
    void start() override;
    [[nodiscard]] bool is_due() const noexcept override;
    void add_record(double seconds) override;
    void prepare_checkpoint(SnapshotNotes& notes) override;
    void commit() override {}

private:
    /// That of the entities, and then those of the grids.
    [[nodiscard]] std::vector<std::string> series_paths() const;
    void write_lists() const;

    std::string path_;
    Subject& subject_;
    std::uint64_t steps_per_frame_;
    /// The hash of the first frame's world, by which a resumed run knows its own list.
    std::string origin_;
    std::vector<std::uint64_t> frames_;
    /// Those in the old list that this run doesn't keep.
    std::vector<std::uint64_t> stale_frames_;
};

} // namespace shoal::harness
