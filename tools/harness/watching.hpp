#pragma once

#include "harness/statistics.hpp"
#include "viewer/watched.hpp"

namespace shoal::harness {

/// A subject as the viewer sees it, with nowhere to save yet. Both must outlive the result.
[[nodiscard]] Watched as_watched(const Subject& subject, const StatisticsSource& statistics);

} // namespace shoal::harness
