#pragma once

// Finding what a saved member or number is in the program that loads it.

#include "byte_streams.hpp"

#include <shoal/kernel/snapshot.hpp>

namespace shoal::detail {

/// The one of `members` that a saved member of `type` is loaded into, or null if the migration says that it is gone.
/// What it says of a member also holds for the fields inside that. Throws if nothing says what became of the member.
[[nodiscard]] const SchemaMember* match_member(const SnapshotMigration& migration, std::string_view type,
                                               std::string_view saved, std::span<const SchemaMember> members);

/// The same for all of a type's saved members.
[[nodiscard]] std::vector<const SchemaMember*> match_members(const SnapshotMigration& migration, std::string_view type,
                                                             std::span<const std::string> saved,
                                                             std::span<const SchemaMember> members);

/// The type of the member that a saved number is loaded into. Throws if that is no number.
[[nodiscard]] FieldType number_type_of(const SchemaMember& member);

/// Stores a number that was saved as another type, or the same. Throws if it doesn't fit exactly.
void convert_number(FieldType saved, std::uint64_t bits, FieldType type, void* to);
/// Fills `count` places from numbers of the saved type.
void read_numbers(ByteReader& in, FieldType saved, FieldType type, void* to, std::size_t count);

} // namespace shoal::detail
