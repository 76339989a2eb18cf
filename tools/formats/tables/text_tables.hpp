#pragma once

// A table as CSV or as extended XYZ. Chunks of rows are spelled out on all threads, and passed on in their order.

#include "formats/tables/scene.hpp"

namespace shoal::harness {

/// Takes whole lines, each with its line break.
using TextSink = std::function<void(std::string_view)>;

/// Without its line break.
[[nodiscard]] std::string csv_header(std::span<const ComponentColumns> components);
/// Each row starts with `prefix`.
void write_csv_rows(const Table& table, std::string_view prefix, std::size_t threads, const TextSink& sink);

/// `keys` go at the end of the frame's second line.
void write_xyz_frame(Scene& scene, std::string_view keys, std::size_t threads, const TextSink& sink);

} // namespace shoal::harness
