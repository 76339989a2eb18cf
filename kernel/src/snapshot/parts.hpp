#pragma once

// The values that a serialiser takes apart. Each part says what it is, so a serialiser that has changed gets an error
// and never another part's bytes.

#include "byte_streams.hpp"

#include <shoal/kernel/detail/type_info.hpp>

#include <set>

namespace shoal::detail {

/// The names of saved fields that the program no longer has.
using LostFields = std::set<std::string>;

/// Fills `count` places from numbers of the saved type. Throws if one doesn't fit exactly.
void read_numbers(ByteReader& in, FieldType saved, FieldType type, std::byte* to, std::size_t count);

void write_parts(ByteWriter& out, const TypeInfo& type, void* value);
void read_parts(ByteReader& in, const TypeInfo& type, void* value, LostFields& lost);

} // namespace shoal::detail
