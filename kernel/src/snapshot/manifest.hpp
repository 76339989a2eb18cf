#pragma once

// The first part of a snapshot's contents, which describes the rest.

#include "byte_streams.hpp"

#include <shoal/kernel/snapshot.hpp>

namespace shoal::detail {

/// How a type's values lie in the file. Only format 1 has `marked_parts`, or the `bytes` of a C++ type.
enum class Encoding : std::uint8_t { tag, fields, bytes, marked_parts, described };

[[nodiscard]] Encoding encoding_of(const TypeInfo& type) noexcept;

/// A type's place in the manifest.
using TypeNumber = std::uint32_t;

struct Manifest {
    struct TypeTraits {
        Encoding encoding;
        bool is_runtime;
        Detect stamped;
    };

    SnapshotInfo info;
    /// One for each of `info.types`.
    std::vector<TypeTraits> traits;
    std::map<std::string, Simd> schedules;
};

void write_manifest(ByteWriter& out, const Manifest& manifest);
[[nodiscard]] Manifest read_manifest(ByteReader& in);

/// Runs `work`, and puts "can't ACTION PATH: " before the message of its `Error`.
void naming_file(const char* action, const std::string& path, FunctionRef<void()> work);

} // namespace shoal::detail
