#include "model.hpp"

#include <shoal/kernel/dispatch.hpp>

SHOAL_SIMD_IMPORT(report, void(shoal::Simd));

void report_from(shoal::Simd simd) { report.on(simd)(simd); }
