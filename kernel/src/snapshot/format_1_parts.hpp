#pragma once

// Format 1 had no schemas. Each part of a value with a serialiser, or of a container, began with a mark of its kind.

#include "member_matching.hpp"

namespace shoal::detail {

void read_format_1_parts(ByteReader& in, const Schema& schema, void* value, const SnapshotMigration& migration);
void skip_format_1_parts(ByteReader& in);

} // namespace shoal::detail
