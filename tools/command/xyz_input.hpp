#pragma once

#include <shoal/harness/model.hpp>
#include <shoal/kernel/simd.hpp>

namespace shoal::harness::command {

/// Has a model of molecular dynamics start from an XYZ file, unless the name says CSV.
void add_xyz_input(Model& model, Simd simd);

} // namespace shoal::harness::command
