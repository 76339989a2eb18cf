#pragma once

#include "manifest.hpp"

namespace shoal::detail {

/// For each saved type, the world's type of that name. It adds the run-time types that the world lacks, and turns on
/// the saved ticks. Throws, listing them all, if C++ types are missing.
[[nodiscard]] std::vector<TypeId> match_types(Storage& storage, const Manifest& manifest,
                                              const SnapshotMigration& migration);

} // namespace shoal::detail
