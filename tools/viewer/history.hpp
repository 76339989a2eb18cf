#pragma once

#include "viewer/messages.hpp"

#include <shoal/harness/model.hpp>

#include <mutex>

namespace shoal::harness {

/// The statistics of a whole run in bounded memory: when it is full, every other row goes. One thread may add to it
/// while others read.
class History {
public:
    /// The names must be those of the first row.
    void add(std::uint64_t step, const Statistics& statistics);
    /// The page shows it in place of further rows.
    void fail(const std::string& cause);

    /// The rows from `first` on, for a page that has `known` of them from that `epoch`. Each begins with its step.
    [[nodiscard]] ViewerJson news(std::uint64_t epoch, std::uint64_t known) const;

private:
    mutable std::mutex mutex_;
    std::vector<std::string> names_;
    /// The last gives way to the next, unless it is `gap_` steps from the one before.
    std::vector<std::vector<double>> rows_;
    double gap_ = 1;
    /// Counts the times that rows have gone.
    std::uint64_t epoch_ = 0;
    std::string error_;
};

} // namespace shoal::harness
