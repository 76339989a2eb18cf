#pragma once

#include <shoal/kernel/snapshot.hpp>

namespace shoal::harness {

/// What a run adds a record to every so many steps, and carries on after a resume.
class Series {
public:
    Series() = default;
    Series(const Series&) = delete;
    Series& operator=(const Series&) = delete;
    virtual ~Series() = default;

    /// Finds where a resumed run goes on, and changes nothing. Throws if what is there is another run's.
    virtual void examine() = 0;
    /// Cuts it at that place, or starts anew.
    virtual void start() = 0;

    /// Whether the present step has a record that it lacks.
    [[nodiscard]] virtual bool is_due() const noexcept = 0;
    virtual void add_record(double seconds) = 0;

    /// Waits for the disk, so that no checkpoint is ahead of it, and adds the note that `examine` needs.
    virtual void prepare_checkpoint(SnapshotNotes& notes) = 0;
    /// From now on a failure doesn't bring back what it replaced.
    virtual void commit() = 0;
};

} // namespace shoal::harness
