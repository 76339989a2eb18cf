#pragma once

#include <shoal/harness/model.hpp>
#include <shoal/kernel/simd.hpp>

namespace shoal::harness {

/// The whole of a `main`. Returns the exit status: 0, 1 if the run failed, 2 for a bad flag, or 128 plus the number of
/// the signal that stopped it.
[[nodiscard]] int run(int argc, char** argv, const Model& model, Simd compiled_for = compiled_simd);

/// The same for a model that is compiled for several instruction sets, among which `--simd` then chooses.
[[nodiscard]] int run(int argc, char** argv, Model (*version)(Simd));

} // namespace shoal::harness
