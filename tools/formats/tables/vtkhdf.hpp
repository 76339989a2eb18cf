#pragma once

// VTKHDF, in its version 1.0, which every VTK from 9.1 on reads. A file holds one data set.

#include "formats/tables/grid_bands.hpp"
#include "formats/tables/scene.hpp"
#include "formats/text/output_file.hpp"

namespace shoal::harness {

/// An unstructured grid with a point for each entity.
void write_vtkhdf(const Scene& scene, OutputFile& out);
/// Image data with a point at the centre of each cell.
void write_vtkhdf(GridBands bands, OutputFile& out);

/// The path of a grid's file, beside that of the entities: `run.Heat.vtkhdf`.
[[nodiscard]] std::string path_for_grid(const std::string& path, const std::string& grid);

} // namespace shoal::harness
